#include "ui/proposal/paper.h"

#include "core/base/tr.h"
#include "ui/style/theme.h"

#include <QPagedPaintDevice>
#include <QPainter>

namespace headroom {
namespace {

constexpr QMarginsF pageMargins(560, 520, 560, 640);

// The height of a block plus the blocks that must follow it on the same page.
double heightWithFollowers(const std::vector<PageBlock>& pageBlocks, std::size_t index)
{
    double height = pageBlocks[index].height;
    for (; pageBlocks[index].keepsWithNext && index + 1 < pageBlocks.size(); ++index)
        height += pageBlocks[index + 1].gap + pageBlocks[index + 1].height;
    return height;
}

void paintFooter(QPainter& painter, const QRectF& line, const QString& title, const QString& number)
{
    painter.setFont(paperFont(7));
    painter.setPen(lightTheme().muted);
    painter.drawText(line, Qt::AlignRight, number);
    painter.drawText(line, Qt::AlignLeft,
                     QFontMetricsF(painter.font()).elidedText(title, Qt::ElideRight, line.width() * 0.6));
}

} // namespace

QFont paperFont(double points, QFont::Weight weight)
{
    QFont font(QStringList{"Inter", "Segoe UI", "Helvetica Neue", "Noto Sans", "DejaVu Sans"});
    font.setStyleHint(QFont::SansSerif, QFont::PreferNoShaping); // with ligatures, a search for "config" fails
    font.setHintingPreference(QFont::PreferNoHinting);
    font.setPixelSize(qRound(points * 10));
    font.setWeight(weight);
    return font;
}

std::vector<Page> paginate(const std::vector<PageBlock>& pageBlocks, double height)
{
    std::vector<Page> pages(1);
    double used = 0;
    for (std::size_t index = 0; index < pageBlocks.size(); ++index) {
        const PageBlock& pageBlock = pageBlocks[index];
        const bool follows = index > 0 && pageBlocks[index - 1].keepsWithNext;
        const double needed = pageBlock.gap + (follows ? pageBlock.height : heightWithFollowers(pageBlocks, index));
        if (pageBlock.endsPage && used + needed > height) {
            used = height; // a line to sign on is not worth a page of its own
            continue;
        }
        if (used > 0 && used + needed > height) {
            pages.emplace_back();
            used = 0;
            if (pageBlock.header) {
                pages.back().push_back({*pageBlock.header, 0});
                used = pageBlocks[*pageBlock.header].height;
            }
        }
        const double top = pageBlock.endsPage ? height - pageBlock.height : used > 0 ? used + pageBlock.gap : 0;
        pages.back().push_back({index, top});
        used = top + pageBlock.height;
    }
    return pages;
}

bool printDocument(const Document& document, QPagedPaintDevice& device)
{
    QPageLayout layout = device.pageLayout();
    layout.setMode(QPageLayout::FullPageMode);
    layout.setMargins({});
    device.setPageLayout(layout);
    const QRectF sheet(QPointF(), layout.fullRect(QPageLayout::Point).size() * 10);
    const QRectF body = sheet.marginsRemoved(pageMargins);
    const auto pageBlocks = pageBlocksOf(document, body.width());
    const auto pages = paginate(pageBlocks, body.height());

    QPainter painter;
    if (!painter.begin(&device))
        return false;
    painter.setRenderHint(QPainter::Antialiasing);
    painter.scale(device.logicalDpiX() / paperDpi, device.logicalDpiY() / paperDpi);
    const QPageRanges wanted = device.pageRanges();
    bool isFirst = true;
    for (int number = 1; number <= std::ssize(pages); ++number) {
        if (!wanted.isEmpty() && !wanted.contains(number))
            continue;
        if (!std::exchange(isFirst, false))
            device.newPage();
        for (const auto& [index, top] : pages[number - 1]) {
            painter.save();
            painter.translate(body.left(), body.top() + top);
            pageBlocks[index].paint(painter);
            painter.restore();
        }
        paintFooter(painter, {body.left(), body.bottom() + 220, body.width(), 150}, document.title,
                    Tr::tr("Estimated with Headroom · Page %1 of %2").arg(number).arg(pages.size()));
    }
    return painter.end();
}

} // namespace headroom
