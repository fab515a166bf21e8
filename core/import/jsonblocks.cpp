#include "core/base/jsonreader.h"
#include "core/base/tr.h"
#include "core/import/plaintext.h"
#include "core/import/readers.h"

namespace headroom {
namespace {

constexpr qsizetype longestBlock = 64 << 10;

constexpr FindingType brokenConfig{
    "unreadable_config", Severity::Warning, "strategy.deepspeed",
    QT_TRANSLATE_NOOP("headroom::Tr",
                      "Part of a config cannot be read (%1), so only its whole entries count. Paste it in full.")};
constexpr FindingType unreadableBlock{"unreadable_config", Severity::Warning, nullptr,
                                      QT_TRANSLATE_NOOP("headroom::Tr", "A config in the text is left out: %1")};

qsizetype endOfLiteral(QStringView text, qsizetype quote)
{
    qsizetype at = quote + 1;
    while (at < text.size() && text[at] != text[quote] && text[at] != '\n')
        at += text[at] == '\\' ? 2 : 1;
    return std::min(at + 1, text.size());
}

// The position just after the bracket that closes the one at `start`, or -1.
qsizetype endOfBrackets(QStringView text, qsizetype start)
{
    int depth = 0;
    for (qsizetype at = start; at < std::min(text.size(), start + longestBlock); ++at) {
        const QChar c = text[at];
        if (c == '"' || (c == '\'' && !text[at - 1].isLetter()))
            at = endOfLiteral(text, at) - 1;
        else if (c == '{' || c == '[')
            ++depth;
        else if ((c == '}' || c == ']') && --depth == 0)
            return at + 1;
    }
    return -1;
}

// Converts Python's quotes and constants to JSON's. Any other bare word is taken for a variable.
QString pythonAsJson(const QString& text, Variables variables)
{
    static const QRegularExpression token(
        R"re("(?:[^"\\\n]|\\.)*+"|(?://|#)[^\n]*+|'(?<single>(?:[^'\\\n]|\\.)*+)'|(?<![\w.])(?<word>[A-Za-z_][\w.]*+|<[^<>\n]{0,200}>))re");
    static const QHash<QString, QString> constants{{"true", "true"}, {"false", "false"}, {"none", "null"}};
    QString json;
    qsizetype from = 0;
    for (const auto& match : token.globalMatch(text)) {
        json += QStringView(text).sliced(from, match.capturedStart() - from);
        if (match.hasCaptured("single"))
            json += '"' + match.captured("single").replace("\\'", "'").replace('"', "\\\"") + '"';
        else
            json += match.hasCaptured("word")
                ? constants.value(match.captured().toLower(),
                                  variables == Variables::AsNull ? "null" : match.captured())
                : match.captured();
        from = match.capturedEnd();
    }
    return json + text.sliced(from);
}

// Reads "key": value entries from `at` until one is broken. A truncated nested object keeps its complete entries.
Json readEntries(const QString& text, qsizetype& at, bool& damaged, int depth = 0)
{
    static const QRegularExpression key(R"re((?:[\s,]|\.\.\.|(?://|#)[^\n]*+)*+"([\w.-]{1,80})"\s*:\s*)re");
    static const QRegularExpression scalar(R"re("(?:[^"\\\n]|\\.)*+"|[\w.+-]{1,80}+(?=\s*[,}\n"#/]|\s*\z))re");
    static const QRegularExpression close(R"((?:[\s,]|\.\.\.|(?://|#)[^\n]*+)*+\})");
    constexpr int deepest = 4;
    constexpr std::size_t maxEntries = 256;
    Json entries = Json::object();
    for (auto match = matchAt(key, text, at); match.hasMatch() && entries.size() < maxEntries;
         match = matchAt(key, text, at)) {
        const qsizetype start = match.capturedEnd();
        const std::string name = match.captured(1).toStdString();
        const QChar first = start < text.size() ? text[start] : QChar();
        if (first == '{' && depth < deepest) {
            at = start + 1;
            entries[name] = readEntries(text, at, damaged, depth + 1);
            const auto end = matchAt(close, text, at);
            damaged = damaged || !end.hasMatch();
            at = std::max(at, end.capturedEnd());
            continue;
        }
        const qsizetype end = first == '[' ? endOfBrackets(text, start) : matchAt(scalar, text, start).capturedEnd();
        const auto value = end > 0 ? parseLiteral(text.sliced(start, end - start)) : fail(QString());
        at = std::max(start, end);
        if (!value) {
            damaged = true;
            break;
        }
        entries[name] = *value;
    }
    return entries;
}

} // namespace

Result<Json> parseLiteral(const QString& text, Variables variables)
{
    auto json = parseJsonAsIs(text);
    if (json)
        return json;
    auto python = parseJsonAsIs(pythonAsJson(text, variables));
    return python ? python : json;
}

void readJsonBlocks(QString& text, Facts& facts)
{
    static const QRegularExpression start(
        R"re((?<yaml>\b(?:deepspeed|fsdp)_config[:=] ?\{'(?!train_|zero_opt|fp16|bf16))|\{(?=(?:\s|(?://|#)[^\n]*+)*+["'][\w$]))re"
        R"re(|(?<entry>"(?:zero_optimization|train_(?:micro_)?batch_size\w*|[fb][pf]16|offload_(?:optimizer|param)|stage|per_device_train_batch_size|model_name_or_path)"\s*:))re");
    const QString original = text;
    qsizetype budget = 16 * original.size() + longestBlock; // limits the rescanning of brackets that never close
    for (qsizetype at = 0; budget > 0;) {
        const auto match = matchFrom(start, original, at);
        if (!match.hasMatch())
            break;
        at = match.capturedEnd();
        if (match.hasCaptured("yaml"))
            continue;
        const qsizetype from = match.capturedStart();
        const bool braced = !match.hasCaptured("entry");
        qsizetype end = braced ? endOfBrackets(original, from) : -1;
        budget -= end > 0 ? end - from : braced ? std::min(longestBlock, original.size() - from) : 0;
        auto block =
            end > 0 ? parseLiteral(original.sliced(from, end - from)) : fail(Tr::tr("a bracket is not closed"));
        if (!block) {
            bool damaged = braced;
            end = braced ? from + 1 : from;
            Json entries = readEntries(original, end, damaged);
            if (!entries.contains("zero_optimization")
                && (entries.contains("offload_optimizer") || entries.contains("offload_param")))
                entries = {{"zero_optimization", entries}};
            if (damaged && isDeepSpeedConfig(entries))
                facts.note({&brokenConfig, {block.error().message}});
            block = std::move(entries);
        }
        const auto known = readDocument(*block, {}, facts);
        if (!known)
            facts.note({&unreadableBlock, {known.error().message}});
        if (!known || *known) {
            blankOut(text, from, end);
            at = std::max(at, end);
        }
    }
}

} // namespace headroom
