#include "core/inventory/currency.h"

#include <QRegularExpression>

namespace headroom {
namespace {

QRegularExpression moneyPattern(const QString& pattern)
{
    return QRegularExpression(pattern, QRegularExpression::CaseInsensitiveOption);
}

const QRegularExpression& usDollars()
{
    static const auto form =
        moneyPattern(R"((?<![a-z])(?:us ?\$|usd|(?:us[ -])?dollars?)(?![a-z])|\$|美[元金刀]|米ドル)");
    return form;
}

// Signs and words that always mean a currency other than US dollars.
const QString& foreignSigns()
{
    static const QString signs = QStringLiteral(
        R"((?!\$)\p{Sc}|(?<![a-z])(?:[acrs]|au|ca|hk|mx|nt|nz|sg)\$|(?:人民[币幣]|[欧歐日港韩韓澳加][元圆圓币幣]|新?[台臺][币幣]|英[镑鎊])元?)"
        R"(|(?<!\p{Han})[万萬千]?[元円원]|руб|(?<![a-z])(?:euros?|eur|gbp|chf|cny|rmb|jpy|inr|krw|yuan|yen|rupees?|sterling)"
        R"(|(?:canadian|australian|singapore|hong kong|taiwan|new zealand) dollars?)(?![a-z]))");
    return signs;
}

const QRegularExpression& foreignMoney()
{
    static const auto form = moneyPattern(
        foreignSigns()
        + QStringLiteral(
            R"(|(?<!美)[元円]|(?<![a-z])(?:aed|ars|aud|brl|cad|clp|czk|dkk|egp|hkd|huf|idr|ils|mxn|myr|nok|ntd|nzd)"
            R"(|php|pkr|pln|ron|rub|sar|sek|sgd|thb|try|twd|uah|vnd|zar|pounds?|francs?|franken|won|kr|rs|fr|zł|kč)(?![a-z]))"));
    return form;
}

} // namespace

Currency currencyOfPrice(const QString& text)
{
    return text.contains(foreignMoney()) ? Currency::Other
        : text.contains(usDollars())     ? Currency::Dollars
                                         : Currency::Unnamed;
}

bool remarkNamesOtherCurrency(const QString& text)
{
    static const auto signs = moneyPattern(foreignSigns());
    const bool isOneWord = text.size() <= 3; // as in a column of units
    return text.contains(isOneWord || speaksOfPrices(text) ? foreignMoney() : signs);
}

bool speaksOfPrices(const QString& text)
{
    static const auto words =
        moneyPattern(R"(\b(?:price|pricing|cost|rates?\b|currency|amounts|preis|kosten|prix|precio)|价|價|[币幣])");
    return text.contains(words);
}

QString withoutCurrency(QString text)
{
    return text.remove(foreignMoney()).remove(usDollars());
}

} // namespace headroom
