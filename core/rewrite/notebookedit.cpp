#include "core/base/jsonreader.h"
#include "core/import/notebook.h"
#include "core/import/plaintext.h"
#include "core/rewrite/editors.h"

namespace headroom {
namespace {

// A cell's "source" for new code, laid out as the old one is. Lines that stay keep their spelling.
QString sourceText(const QString& old, const QString& code)
{
    static const QRegularExpression string(R"re("(?:[^"\\]|\\.)*+")re");
    const auto quote = [](const QString& text) { return QString::fromUtf8(compactJson(text)); };
    if (!old.startsWith('['))
        return quote(code);
    QHash<QString, QString> spellings;
    for (const auto& match : string.globalMatch(old))
        spellings[asText(parseJsonAsIs(match.captured()).value_or(Json()))] = match.captured();
    QStringList lines = code.split('\n');
    for (qsizetype index = 0; index + 1 < lines.size(); ++index)
        lines[index] += '\n';
    lines.removeAll(QString());
    for (QString& line : lines)
        line = spellings.value(line, quote(line));
    const QString opening = old.first(old.indexOf('"'));
    return opening + lines.join(opening.size() > 1 ? ',' + opening.sliced(1) : ", ")
        + old.sliced(old.lastIndexOf('"') + 1);
}

} // namespace

QString withCode(const QString& notebook, const QString& code)
{
    static const QRegularExpression source(
        R"re((?<!\\)"source"\s*:\s*("(?:[^"\\]|\\.)*+"|\[(?:[\s,]++|"(?:[^"\\]|\\.)*+")*+\]))re");
    const Json document = parseJsonAsIs(notebook).value_or(Json());
    if (!isNotebook(document))
        return notebook;
    const QStringList before = codeOf(document).split(cellBreak);
    const QStringList after = code.split(cellBreak);
    QString text = notebook;
    qsizetype at = 0;
    qsizetype index = 0;
    for (const Json& cell : document["cells"]) {
        // Metadata may have a "source" too.
        auto match = matchFrom(source, text, at);
        while (match.hasMatch() && parseJsonAsIs(match.captured(1)).value_or(Json()) != jsonAt(cell, "source"))
            match = matchFrom(source, text, match.capturedEnd());
        const bool isCode = jsonAt(cell, "cell_type") == "code";
        index += isCode ? 1 : 0;
        if (!match.hasMatch())
            continue;
        at = match.capturedEnd();
        if (isCode && before.size() == after.size() && before[index - 1] != after[index - 1]) {
            const QString written = sourceText(match.captured(1), after[index - 1]);
            at = match.capturedStart(1) + written.size();
            text.replace(match.capturedStart(1), match.capturedLength(1), written);
        }
    }
    return text;
}

} // namespace headroom
