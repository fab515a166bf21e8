#pragma once

#include <QString>

// Which currency a sheet's words and signs name. Headroom's prices are in US dollars.
namespace headroom {

enum class Currency { Unnamed, Dollars, Other };

// For a price or its title.
Currency currencyOfPrice(const QString& text);

// For a heading or a note, where a word such as "CAD" or "try" seldom means money.
bool remarkNamesOtherCurrency(const QString& text);

// Whether the text speaks of prices at all.
bool speaksOfPrices(const QString& text);

// Lower-case text without the words and signs of any currency.
QString withoutCurrency(QString text);

} // namespace headroom
