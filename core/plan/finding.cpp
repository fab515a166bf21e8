#include "core/plan/finding.h"

#include "core/base/format.h"
#include "core/base/suggest.h"
#include "core/base/tr.h"

namespace headroom {
namespace {

struct ArgumentText {
    bool translates;

    QString operator()(Phrase phrase) const { return translates ? Tr::tr(phrase.text) : phrase.text; }
    QString operator()(std::monostate /*none*/) const { return {}; }
    QString operator()(Count count) const { return formatCount(count); }
    QString operator()(double number) const { return formatNumber(number, std::abs(number) < 10 ? 1 : 0); }
    QString operator()(Bytes bytes) const { return formatBytes(bytes); }
    QString operator()(Seconds time) const { return formatDuration(time); }
    QString operator()(Version version) const { return toString(version); }
    QString operator()(const char* word) const { return word; }
    QString operator()(const QString& text) const { return text; }

    QString operator()(const Misspelling& misspelling) const
    {
        QStringList names;
        for (const std::string_view name : *misspelling.known)
            names << QString::fromLatin1(name.data(), std::ssize(name));
        return didYouMean(misspelling.word, names);
    }
};

// One pass, so that a "%2" in users' text stays text.
QString worded(const QString& pattern, const Finding& finding, bool translates)
{
    QString text;
    for (qsizetype at = 0; at < pattern.size(); ++at) {
        const int number = pattern[at] == '%' && at + 1 < pattern.size() ? pattern[at + 1].digitValue() : 0;
        if (number >= 1 && number <= std::ssize(finding.arguments)) {
            text += std::visit(ArgumentText{translates}, finding.arguments.at(number - 1));
            ++at;
        } else {
            text += pattern[at];
        }
    }
    return text;
}

} // namespace

bool hasRoomFor(const FindingType& type, const Findings& findings)
{
    constexpr int maxOfAKind = 10;
    return std::ranges::count(findings, &type, &Finding::type) < maxOfAKind;
}

QString message(const Finding& finding)
{
    return worded(Tr::tr(finding.type->text), finding, true);
}

QString englishMessage(const Finding& finding)
{
    return worded(finding.type->text, finding, false);
}

const char* nameOf(Severity severity)
{
    return severity == Severity::Error ? "error" : severity == Severity::Warning ? "warning" : "note";
}

} // namespace headroom
