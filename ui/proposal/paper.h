#pragma once

#include "core/proposal/document.h"

#include <QFont>
#include <QRectF>

#include <functional>

class QPagedPaintDevice;
class QPainter;

// The proposal on paper. Lengths are in tenths of a point, and fonts are sized in the same unit, so that a page is
// laid out alike on any device.
namespace headroom {

inline constexpr double paperDpi = 720;

QFont paperFont(double points, QFont::Weight weight = QFont::Normal);

// A block as wide as the text, which is never split between pages.
struct PageBlock {
    double gap = 0; // above it, except at the top of a page
    double height = 0;
    std::function<void(QPainter&)> paint; // with the origin at its top left
    bool keepsWithNext = false;
    bool endsPage = false; // it sits at the foot of its page
    std::optional<std::size_t> header; // the block to repeat above it at the top of a page
};

std::vector<PageBlock> pageBlocksOf(const Document& document, double width);

struct PlacedBlock {
    std::size_t index = 0;
    double top = 0;
};

using Page = std::vector<PlacedBlock>;
std::vector<Page> paginate(const std::vector<PageBlock>& pageBlocks, double height);

// On the device's page size. False if the device cannot be painted on.
bool printDocument(const Document& document, QPagedPaintDevice& device);

// The pictures, which the HTML has too.
PageBlock chartBlock(const block::Chart& chart, double width);
PageBlock barsBlock(const Estimate& estimate, double width);

} // namespace headroom
