#pragma once

#include "core/inventory/inventory.h"

#include <QWidget>

class QTreeWidget;

namespace headroom {

class ValueBox;

// The machines to rent or buy, each with the plan's verdict and a price that the user may replace.
class CatalogPage : public QWidget {
    Q_OBJECT

public:
    explicit CatalogPage(const Plan& plan);

    void showPrices(const QMap<QString, double>& ownPrices);
    std::optional<Hardware> selectedHardware() const;

Q_SIGNALS:
    void selectionChanged();
    void activated();
    void priceEntered(const QString& offer, const QString& text); // empty for the catalog's own

private:
    const Offer* selectedOffer() const;
    void showSelectedPrice();
    void filter(const QString& text);

    QMap<QString, double> m_ownPrices;
    QTreeWidget* m_list;
    ValueBox* m_price;
};

} // namespace headroom
