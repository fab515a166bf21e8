#pragma once

#include "core/hardware/gpu.h"

namespace headroom {

// A cloud instance to rent, or a machine to buy.
struct Offer {
    QString name; // "AWS p5.48xlarge", "NVIDIA DGX B200"
    QString provider; // empty for a machine to buy
    QString instanceType;
    QString region;
    QString gpu; // its name in the GPU catalog
    Count gpus = 1;
    Count cores = 1;
    std::optional<CpuSimd> simd;
    Bytes ram;
    std::optional<Bytes> nvme;
    std::optional<double> networkGbitS;
    std::optional<GpuLink> link;
    std::optional<double> watts;
    double price = 0; // dollars: an hour on demand, or the purchase
    QString priceDate; // ISO 8601; empty where the list has none
    bool priceSuperseded = false; // the provider has published a newer list
    std::optional<double> spotPrice;
    QString spotDate;
    QStringList indicative; // the catalog's keys whose figures have no source that can be cited
    QString note;

    bool isRented() const { return !provider.isEmpty(); }
    bool priceIsIndicative() const { return indicative.contains(QLatin1String("usd")); }
};

const std::vector<Offer>& machineCatalog();
QStringList providers();

// By its name or its instance type, in any letter case.
Result<const Offer*> findOffer(const QString& name);

// The most RAM that a machine in the catalog has with this GPU, or with the nearest GPU that it has servers for.
Bytes maxRamWith(const Gpu& gpu, Count gpus);

// "list of 2026-07-20", "undated, indicative"
QString describePriceSource(const Offer& offer);

} // namespace headroom
