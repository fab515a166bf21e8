#include "core/import/notebook.h"

#include "core/recipes/optionvalues.h"

namespace headroom {
namespace {

// Past this, a cell that writes a config is skipped: each is a copy of the whole code.
constexpr std::size_t maxParts = 16;

} // namespace

bool isNotebook(const Json& document)
{
    return jsonAt(document, "cells").is_array() && document.contains("nbformat");
}

QString codeOf(const Json& notebook)
{
    QStringList cells;
    for (const Json& cell : notebook["cells"]) {
        if (jsonAt(cell, "cell_type") != "code")
            continue;
        QString source;
        for (const Json& line : jsonAt(cell, "source"))
            source += asText(line);
        cells << source.remove(cellBreak[1]).replace("\r\n", "\n");
    }
    return cells.join(cellBreak);
}

std::vector<RecipePart> partsOfNotebook(const QString& code)
{
    static const QRegularExpression cellMagic(R"(\A\s*%%(\w+)[^\n]*?(\.\w+)?[ \t]*\n)");
    static const QRegularExpression lineMagic(R"(^[ \t]*(?:!(?!=)|%(?=\w)(?:env )?)\K(?:[^\n]*\\\n)*[^\n]*)",
                                              QRegularExpression::MultilineOption);
    QString blank = code;
    std::replace_if(blank.begin(), blank.end(), [](QChar c) { return c != '\n'; }, ' ');
    std::vector<RecipePart> parts{{Syntax::Shell, blank}, {Syntax::Python, blank}};
    const auto copy = [&](const QString& from, qsizetype start, qsizetype end, RecipePart& part) {
        std::copy(from.begin() + start, from.begin() + end, part.text.begin() + start);
    };
    qsizetype at = 0;
    for (const QString& cell : code.split(cellBreak)) {
        const auto magic = cellMagic.match(cell);
        const QString suffix = magic.captured(1) == "writefile" ? magic.captured(2) : magic.captured(1);
        const qsizetype body = at + magic.capturedLength();
        const qsizetype end = at + cell.size();
        if (suffix == "bash" || suffix == "sh" || suffix == ".sh") {
            copy(code, body, end, parts[0]);
        } else if (suffix == ".yaml" || suffix == ".yml" || suffix == ".json") {
            if (parts.size() < maxParts)
                copy(code, body, end, parts.emplace_back(suffix == ".json" ? Syntax::Json : Syntax::Yaml, blank));
        } else {
            copy(code, body, end, parts[1]);
            for (const auto& line : lineMagic.globalMatch(cell)) {
                const qsizetype start = at + line.capturedStart();
                copy(code, start, at + line.capturedEnd(), parts[0]);
                copy(blank, at + cell.lastIndexOf('\n', line.capturedStart() - 1) + 1, at + line.capturedEnd(),
                     parts[1]);
            }
        }
        at = end + cellBreak.size();
    }
    return parts;
}

QString withoutOutputs(Json notebook)
{
    for (Json& cell : notebook["cells"]) {
        if (cell.contains("outputs"))
            cell["outputs"] = Json::array();
        if (cell.contains("attachments"))
            cell.erase("attachments");
    }
    setJsonAt(notebook, "metadata.widgets", nullptr);
    return QString::fromStdString(notebook.dump(1)) + '\n';
}

} // namespace headroom
