#include "ui/inventory/catalogpage.h"

#include "core/base/format.h"
#include "core/base/tr.h"
#include "ui/inventory/machinelist.h"
#include "ui/style/theme.h"
#include "ui/widgets/parts.h"
#include "ui/widgets/valuebox.h"

#include <QBoxLayout>
#include <QLabel>
#include <QTreeWidget>

namespace headroom {

CatalogPage::CatalogPage(const Plan& plan)
    : m_list(machineList(
          "catalog", {Tr::tr("Machine"), Tr::tr("Hardware"), Tr::tr("This plan"), Tr::tr("Price"), Tr::tr("Source")}))
    , m_price(new ValueBox)
{
    for (const Offer& offer : machineCatalog()) {
        auto* row = new QTreeWidgetItem(m_list);
        showMachineRow(*row, {offer.name, hardwareOf(offer)}, plan);
        row->setForeground(PriceSourceColumn, theme().muted);
    }
    auto* search = new QLineEdit;
    search->setObjectName("filter");
    search->setPlaceholderText(Tr::tr("Filter by provider or GPU"));
    search->setClearButtonEnabled(true);
    m_price->setObjectName("price");
    m_price->setEnabled(false);
    QLabel* caption = plainLabel(Tr::tr("My price for the selected one ($)"));
    caption->setBuddy(m_price);

    auto* top = new QHBoxLayout;
    top->addWidget(search, 3);
    top->addStretch(1);
    top->addWidget(caption);
    top->addWidget(m_price, 1);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(0, 10, 0, 0);
    layout->addLayout(top);
    layout->addWidget(m_list);

    connect(search, &QLineEdit::textChanged, this, &CatalogPage::filter);
    connect(m_list, &QTreeWidget::currentItemChanged, this, &CatalogPage::showSelectedPrice);
    connect(m_list, &QTreeWidget::currentItemChanged, this, &CatalogPage::selectionChanged);
    connect(m_list, &QTreeWidget::itemActivated, this, &CatalogPage::activated);
    connect(m_price, &ValueBox::abandoned, this, &CatalogPage::showSelectedPrice);
    connect(m_price, &ValueBox::entered, this, [this](const QString& text) {
        if (const Offer* offer = selectedOffer())
            Q_EMIT priceEntered(offer->name, text);
    });
}

void CatalogPage::showPrices(const QMap<QString, double>& ownPrices)
{
    m_ownPrices = ownPrices;
    for (int at = 0; const Offer& offer : machineCatalog()) {
        QTreeWidgetItem* row = m_list->topLevelItem(at++);
        const QString price = formatDollars(ownPrices.value(offer.name, offer.price));
        row->setText(PriceColumn, offer.isRented() ? Tr::tr("%1 an hour").arg(price) : price);
        row->setText(PriceSourceColumn,
                     ownPrices.contains(offer.name) ? Tr::tr("our own price") : describePriceSource(offer));
    }
}

std::optional<Hardware> CatalogPage::selectedHardware() const
{
    const Offer* offer = selectedOffer();
    if (!offer)
        return std::nullopt;
    Hardware hardware = hardwareOf(*offer);
    if (offer->isRented())
        hardware.pricePerHour = m_ownPrices.value(offer->name, offer->price);
    return hardware;
}

const Offer* CatalogPage::selectedOffer() const
{
    const int at = m_list->currentIndex().row();
    return at < 0 ? nullptr : &machineCatalog().at(at);
}

void CatalogPage::showSelectedPrice()
{
    const Offer* offer = selectedOffer();
    m_price->setEnabled(offer != nullptr);
    if (!offer)
        return;
    const double own = m_ownPrices.value(offer->name);
    m_price->setPlaceholderText(QString::number(offer->price));
    m_price->showValue(own > 0 ? QString::number(own, 'g', 10) : QString());
}

void CatalogPage::filter(const QString& text)
{
    for (int at = 0; at < m_list->topLevelItemCount(); ++at) {
        QTreeWidgetItem* row = m_list->topLevelItem(at);
        row->setHidden(!(row->text(NameColumn) + row->text(HardwareColumn)).contains(text, Qt::CaseInsensitive));
    }
}

} // namespace headroom
