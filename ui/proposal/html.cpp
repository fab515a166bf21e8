#include "ui/proposal/formats.h"
#include "ui/proposal/paper.h"

#include <QBuffer>
#include <QPainter>
#include <QSvgGenerator>

namespace headroom {
namespace {

constexpr double pictureWidth = 4830;

QString htmlText(const QString& text)
{
    return text.toHtmlEscaped().replace('\n', "<br>");
}

QString element(const char* tag, const QString& html, const QString& style = {})
{
    return QStringLiteral("<%1%2>%3</%1>").arg(tag, style.isEmpty() ? QString() : " class=\"" + style + '"', html);
}

QString inlineSvg(const PageBlock& pageBlock, const QString& title)
{
    QBuffer buffer;
    QSvgGenerator generator;
    generator.setOutputDevice(&buffer);
    generator.setResolution(72); // so that a font's pixel is one unit
    generator.setViewBox(QRectF(0, 0, pictureWidth, pageBlock.height));
    QPainter painter(&generator);
    pageBlock.paint(painter);
    painter.end();
    const QString svg = QString::fromUtf8(buffer.data());
    return QStringLiteral(R"(<svg viewBox="0 0 %1 %2" role="img" aria-label="%3">)")
               .arg(QString::number(pictureWidth), QString::number(pageBlock.height), title.toHtmlEscaped())
        + svg.mid(svg.indexOf(u"<g "));
}

struct HtmlBlock {
    QString operator()(const block::Title& title) const
    {
        return element("header",
                       element("p", element("strong", htmlText(title.kicker)) + element("span", htmlText(title.byline)))
                           + element("h1", htmlText(title.text)));
    }
    QString operator()(const block::Heading& heading) const { return element("h2", htmlText(heading.text)); }
    QString operator()(const block::Paragraph& paragraph) const
    {
        return element("p", htmlText(paragraph.text), paragraph.isNote ? "note" : "");
    }
    QString operator()(const block::Bullets& bullets) const
    {
        QString items;
        for (const QString& item : bullets.items)
            items += element("li", htmlText(item)) + '\n';
        return element("ul", items);
    }
    QString operator()(const block::Decision& decision) const
    {
        QString figures;
        for (const auto& [label, value, remark] : decision.figures)
            figures += element("div",
                               element("small", htmlText(label)) + element("strong", htmlText(value))
                                   + element("small", htmlText(remark)));
        return element("section",
                       element("small", htmlText(decision.label)) + element("h2", htmlText(decision.sentence))
                           + element("p", htmlText(decision.detail)) + element("div", figures, "figures"),
                       "decision");
    }
    QString operator()(const block::Table& table) const
    {
        const auto styleOf = [&](qsizetype at) { return table.columns[at].figures ? "figure" : ""; };
        QString head;
        for (qsizetype at = 0; at < std::ssize(table.columns); ++at)
            head += element("th", htmlText(table.columns[at].title), styleOf(at));
        QString body;
        for (const QStringList& row : table.rows) {
            QString cells;
            for (qsizetype at = 0; at < row.size(); ++at) {
                const QString rest = row[at].section('\n', 1);
                cells += element("td",
                                 htmlText(row[at].section('\n', 0, 0))
                                     + (rest.isEmpty() ? QString() : element("small", htmlText(rest))),
                                 styleOf(at));
            }
            body += element("tr", cells, body.isEmpty() && table.stressesFirst ? "stressed" : "") + '\n';
        }
        return element("table", element("thead", element("tr", head)) + '\n' + element("tbody", body));
    }
    QString operator()(const block::Chart& chart) const
    {
        return element("figure",
                       inlineSvg(chartBlock(chart, pictureWidth), chart.costAxis)
                           + element("figcaption", htmlText(chart.caption), "note"));
    }
    QString operator()(const block::Bars& bars) const
    {
        return element("figure",
                       element("figcaption", htmlText(bars.title))
                           + inlineSvg(barsBlock(bars.estimate, pictureWidth), bars.title));
    }
    QString operator()(const block::Code& code) const
    {
        return element("h3", htmlText(code.name)) + element("pre", code.text.toHtmlEscaped());
    }
    QString operator()(const block::Signatures& signatures) const
    {
        QString lines;
        for (const QString& label : signatures.labels)
            lines += element("small", htmlText(label));
        return element("div", lines, "signatures");
    }
};

} // namespace

QString toHtml(const Document& document)
{
    QStringList parts{"<!DOCTYPE html>\n<html>\n<head>\n<meta charset=\"utf-8\">",
                      R"(<meta name="viewport" content="width=device-width, initial-scale=1">)",
                      element("title", htmlText(document.title)),
                      element("style", QString::fromUtf8(resource(":/proposal.css"))), "</head>\n<body>"};
    for (const DocumentBlock& part : document.blocks)
        parts << std::visit(HtmlBlock{}, part);
    return parts.join('\n') + "\n</body>\n</html>\n";
}

} // namespace headroom
