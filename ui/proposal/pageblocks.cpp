
#include "ui/proposal/paper.h"
#include "ui/style/theme.h"

#include <QPainter>
#include <QTextLayout>

#include <numeric>

namespace headroom {
namespace {

constexpr double bodyPoints = 9;
constexpr double smallPoints = 7.5;
constexpr double cellPadding = 45;

// Positioned, wrapped paragraphs that make up one PageBlock.
class TextSheet {
public:
    // Returns the bottom of the text.
    double add(const QString& text, const QFont& font, const QColor& color, const QRectF& area,
               Qt::Alignment alignment = Qt::AlignLeft)
    {
        auto layout = std::make_shared<QTextLayout>(QString(text).replace('\n', QChar::LineSeparator), font);
        QTextOption option(alignment);
        option.setWrapMode(QTextOption::WrapAtWordBoundaryOrAnywhere);
        option.setUseDesignMetrics(true);
        layout->setTextOption(option);
        double top = area.top();
        layout->beginLayout();
        for (QTextLine line = layout->createLine(); line.isValid(); line = layout->createLine()) {
            line.setLineWidth(area.width());
            // By the baseline, since a fallback font may be taller.
            line.setPosition({area.left(), top + font.pixelSize() * 1.02 - line.ascent()});
            top += font.pixelSize() * 1.38;
        }
        layout->endLayout();
        m_texts.emplace_back(std::move(layout), color);
        m_bottom = std::max(m_bottom, top);
        return top;
    }

    void fill(const QRectF& area, const QColor& color)
    {
        m_fills.emplace_back(area, color);
        m_bottom = std::max(m_bottom, area.bottom());
    }

    double bottom() const { return m_bottom; }

    PageBlock pageBlock(double gap, bool keepsWithNext = false) const
    {
        const auto paint = [sheet = *this](QPainter& painter) {
            for (const auto& [area, color] : sheet.m_fills)
                painter.fillRect(area, color);
            for (const auto& [layout, color] : sheet.m_texts) {
                painter.setPen(color);
                layout->draw(&painter, {});
            }
        };
        return {gap, m_bottom, paint, keepsWithNext};
    }

private:
    std::vector<std::pair<std::shared_ptr<QTextLayout>, QColor>> m_texts;
    std::vector<std::pair<QRectF, QColor>> m_fills;
    double m_bottom = 0;
};

class BlockCutter {
public:
    explicit BlockCutter(double width)
        : m_width(width)
    {
    }

    std::vector<PageBlock> pageBlocks;

    void operator()(const block::Title& title)
    {
        TextSheet sheet;
        sheet.add(title.byline, paperFont(8.5), m_theme.muted, {m_width * 0.35, 0, m_width * 0.65, 0}, Qt::AlignRight);
        sheet.add(title.kicker, paperFont(8.5, QFont::Bold), m_theme.accent, {0, 0, m_width * 0.35, 0});
        sheet.add(title.text, paperFont(title.text.size() > 44 ? 14 : 18, QFont::Bold), m_theme.text,
                  across(sheet.bottom() + 40));
        sheet.fill({0, sheet.bottom() + 50, m_width, 6}, m_theme.border);
        pageBlocks.push_back(sheet.pageBlock(0));
    }

    void operator()(const block::Heading& heading) { addText(heading.text, paperFont(11, QFont::Bold), 170, true); }

    void operator()(const block::Paragraph& paragraph)
    {
        addText(paragraph.text, paperFont(paragraph.isNote ? smallPoints : bodyPoints),
                pageBlocks.size() == 1 || paragraph.isNote ? 110 : 50, paragraph.text.endsWith(':'));
    }

    void operator()(const block::Bullets& bullets)
    {
        constexpr double indent = 130;
        const bool isBrief = bullets.items.join(QString()).size() < 600;
        for (const QString& item : bullets.items) {
            TextSheet sheet;
            sheet.add(QStringLiteral("•"), paperFont(bodyPoints), m_theme.muted, {10, 0, indent, 0});
            sheet.add(item, paperFont(bodyPoints), m_theme.text, {indent, 0, m_width - indent, 0});
            // Neither the first nor the last item stands alone on a page.
            const qsizetype at = &item - bullets.items.constData();
            const qsizetype after = bullets.items.size() - at - 1;
            pageBlocks.push_back(sheet.pageBlock(at == 0 ? 50 : 28, after > 0 && (at == 0 || after == 1 || isBrief)));
        }
    }

    void operator()(const block::Decision& decision)
    {
        constexpr double inset = 170;
        const double inner = m_width - 2 * inset;
        TextSheet sheet;
        double top = sheet.add(decision.label, paperFont(8), m_theme.muted, {inset, 120, inner, 0});
        top = sheet.add(decision.sentence, paperFont(13, QFont::Bold), m_theme.text, {inset, top, inner, 0});
        top = sheet.add(decision.detail, paperFont(8.5), m_theme.text, {inset, top + 20, inner, 0}) + 110;
        double left = inset;
        for (const auto& [label, value, remark] : decision.figures) {
            const double column = inner / static_cast<double>(decision.figures.size());
            double y = sheet.add(label, paperFont(8), m_theme.muted, {left, top, column - 40, 0});
            y = sheet.add(value, paperFont(value.size() > 12 ? 13 : 17, QFont::Bold), m_theme.text,
                          {left, y, column - 40, 0});
            sheet.add(remark, paperFont(8), m_theme.muted, {left, y, column - 40, 0});
            left += column;
        }
        const double height = sheet.bottom() + 120;
        sheet.fill({0, 0, m_width, height}, m_theme.panel);
        sheet.fill({0, 0, 36, height},
                   decision.figures.empty() ? m_theme.verdicts[Verdict::Fails].strong : m_theme.accent);
        pageBlocks.push_back(sheet.pageBlock(130));
    }

    void operator()(const block::Table& table)
    {
        QStringList titles;
        for (const auto& column : table.columns)
            titles << column.title;
        const std::size_t header = pageBlocks.size();
        pageBlocks.push_back(tableRow(table, titles, true, false).pageBlock(20, true));
        // A short table stays whole, and a long one leaves no row alone.
        constexpr std::size_t shortTable = 12;
        const std::size_t count = table.rows.size();
        for (std::size_t at = 0; at < count; ++at) {
            const bool keeps = at + 1 < count && (count <= shortTable || at == 0 || at + 2 == count);
            pageBlocks.push_back(
                tableRow(table, table.rows[at], false, at == 0 && table.stressesFirst).pageBlock(0, keeps));
            pageBlocks.back().header = header;
        }
    }

    void operator()(const block::Chart& chart)
    {
        pageBlocks.push_back(chartBlock(chart, m_width));
        pageBlocks.back().keepsWithNext = true;
        addText(chart.caption, paperFont(smallPoints), 40, false, m_theme.muted);
    }

    void operator()(const block::Bars& bars)
    {
        const bool followsHeading = std::exchange(pageBlocks.back().keepsWithNext, true);
        addText(bars.title, paperFont(bodyPoints), followsHeading ? 50 : 150, true, m_theme.accent);
        pageBlocks.push_back(barsBlock(bars.estimate, m_width));
    }

    void operator()(const block::Code& code)
    {
        constexpr qsizetype longestLine = 1500;
        constexpr qsizetype minLines = 20; // on either side of a page break
        pageBlocks.back().keepsWithNext =
            !std::exchange(m_hasCode, true); // the first file stays with what introduces it
        addText(code.name, paperFont(8, QFont::Bold), 110, true);
        QFont font = paperFont(7);
        font.setFamilies({"DejaVu Sans Mono", "Menlo", "Consolas", "monospace"});
        QStringList lines;
        for (const QString& line : code.text.split('\n')) {
            for (qsizetype at = 0; at == 0 || at < line.size(); at += longestLine)
                lines << line.mid(at, longestLine);
        }
        for (qsizetype at = 0; at < lines.size(); ++at) {
            const bool isLast = at + 1 == lines.size();
            TextSheet sheet;
            sheet.add(lines[at], font, m_theme.text, {110, 0, m_width - 110, 0});
            sheet.fill({0, 0, 14, sheet.bottom()}, m_theme.border);
            pageBlocks.push_back(
                sheet.pageBlock(at == 0 ? 40 : 0, !isLast && (at < minLines || lines.size() - at <= minLines)));
        }
    }

    void operator()(const block::Signatures& signatures)
    {
        TextSheet sheet;
        const double column = (m_width + 200) / static_cast<double>(std::max<qsizetype>(1, signatures.labels.size()));
        double left = 0;
        for (const QString& label : signatures.labels) {
            sheet.fill({left, 0, column - 200, 5}, m_theme.muted);
            sheet.add(label, paperFont(smallPoints), m_theme.muted, {left, 25, column - 200, 0});
            left += column;
        }
        pageBlocks.push_back(sheet.pageBlock(260));
        pageBlocks.back().endsPage = true;
    }

private:
    QRectF across(double top) const { return {0, top, m_width, 0}; }

    void addText(const QString& text, const QFont& font, double gap, bool keepsWithNext, const QColor& color = {})
    {
        TextSheet sheet;
        sheet.add(text, font, color.isValid() ? color : m_theme.text, across(0));
        pageBlocks.push_back(sheet.pageBlock(gap, keepsWithNext));
    }

    TextSheet tableRow(const block::Table& table, const QStringList& cells, bool isHeader, bool stressed) const
    {
        const double shares = std::accumulate(table.columns.begin(), table.columns.end(), 0.0,
                                              [](double sum, const auto& column) { return sum + column.share; });
        TextSheet sheet;
        double left = 0;
        for (qsizetype at = 0; at < cells.size(); ++at) {
            const auto& column = table.columns[at];
            const double width = m_width * column.share / shares;
            const auto alignment = column.figures ? Qt::AlignRight : Qt::AlignLeft;
            QRectF area(left + cellPadding, 32, width - 2 * cellPadding, 0);
            const QString first = cells[at].section('\n', 0, 0);
            QFont font = paperFont(isHeader ? smallPoints : 8.5, stressed ? QFont::Bold : QFont::Normal);
            // A figure or a single word shrinks rather than break.
            const bool isWhole = column.figures || !first.contains(' ');
            while (isWhole && font.pixelSize() > 60 && QFontMetricsF(font).horizontalAdvance(first) > area.width() - 4)
                font.setPixelSize(font.pixelSize() - 2);
            area.moveTop(sheet.add(first, font, isHeader ? m_theme.muted : m_theme.text, area, alignment));
            if (const QString rest = cells[at].section('\n', 1); !rest.isEmpty())
                sheet.add(rest, paperFont(smallPoints), m_theme.muted, area, alignment);
            left += width;
        }
        const double height = sheet.bottom() + 32;
        if (stressed)
            sheet.fill({0, 0, m_width, height}, m_theme.panel);
        sheet.fill({0, height, m_width, isHeader ? 7.0 : 4.0}, isHeader ? m_theme.muted : m_theme.border);
        return sheet;
    }

    double m_width;
    bool m_hasCode = false;
    const Theme& m_theme = lightTheme();
};

} // namespace

std::vector<PageBlock> pageBlocksOf(const Document& document, double width)
{
    BlockCutter cutter(width);
    for (const DocumentBlock& part : document.blocks)
        std::visit(cutter, part);
    return std::move(cutter.pageBlocks);
}

} // namespace headroom
