#include "tests/memory/accuracyplot.h"

namespace headroom::testing {
namespace {

constexpr double side = 340;
constexpr int doublings = 8; // from 1 to 256 GiB

double along(double bytes)
{
    return side * std::log2(bytes / GiB.count) / doublings;
}

QString svgText(double x, double y, const char* anchor, const QString& text, const char* more = "")
{
    return QStringLiteral(R"(<text x="%1" y="%2" text-anchor="%3" %4>%5</text>)").arg(x).arg(y).arg(anchor, more, text)
        + '\n';
}

// The shape tells the engines apart too, for readers who cannot tell the colours.
QString marker(const Run& run, double x, double y)
{
    const char* shape = run.isDeepSpeed() ? R"(<path d="M0 -4L4 3H-4Z" fill="#d55e00")"
        : run.isFsdp()                    ? R"(<path d="M-3 -3H3V3H-3Z" fill="#009e73")"
                                          : R"(<circle r="3.2" fill="#0072b2")";
    return QStringLiteral(R"svg(%1 opacity=".65" transform="translate(%2 %3)"/>)svg")
               .arg(shape)
               .arg(x, 0, 'f', 1)
               .arg(y, 0, 'f', 1)
        + '\n';
}

template <class Point>
QString panel(double left, const QString& title, const std::vector<const Evidence*>& rows, Point point)
{
    QString svg = QStringLiteral(R"svg(<g transform="translate(%1 36)">)svg").arg(left)
        + svgText(0, -12, "start", title, R"(font-weight="bold")");
    for (int step = 0; step <= doublings; ++step) {
        const double at = side * step / doublings;
        svg += QStringLiteral(R"(<path d="M%1 0V%2M0 %1H%2" stroke="#e3e5e8"/>)").arg(at).arg(side);
        svg += svgText(at, side + 16, "middle", QString::number(1 << step))
            + svgText(-6, side - at + 4, "end", QString::number(1 << step));
    }
    svg += QStringLiteral(R"(<path d="M0 %1L%1 0" stroke="#666"/>)").arg(side);
    svg += svgText(side / 2, side + 34, "middle", "measured, GiB")
        + svgText(-side / 2, -34, "middle", "estimated, GiB", R"svg(transform="rotate(-90)")svg");
    for (const Evidence* row : rows) {
        if (const auto [measured, estimated] = point(*row); measured > 0)
            svg += marker(row->run, along(measured), side - along(estimated.count));
    }
    return svg + "</g>\n";
}

} // namespace

QByteArray accuracyPlot(const std::vector<const Evidence*>& rows)
{
    QString svg =
        R"(<svg xmlns="http://www.w3.org/2000/svg" width="840" height="424" font-family="sans-serif" font-size="12" fill="#222"><rect width="840" height="424" fill="#fff"/>)";
    svg += panel(56, "Allocated bytes", rows, [](const Evidence& row) {
        return std::pair{row.observed("gpu_allocated_bytes"), row.estimate.usage(Pool::Gpu).peak().total};
    });
    svg += panel(476, "Reserved or device bytes", rows, [](const Evidence& row) {
        const DeviceUsage& gpu = row.estimate.memory.gpu;
        const double device = row.observed("gpu_device_bytes");
        return device > 0 ? std::pair{device, gpu.device} : std::pair{row.observed("gpu_reserved_bytes"), gpu.reserved};
    });
    double y = 56;
    for (const auto& [engine, name] :
         {std::pair{Engine::Ddp, "one GPU or DDP"}, {Engine::DeepSpeed, "DeepSpeed"}, {Engine::Fsdp, "FSDP"}}) {
        Run run;
        run.strategy.engine = engine;
        svg += marker(run, 72, y - 4) + svgText(82, y, "start", name);
        y += 18;
    }
    return (svg + "</svg>\n").toUtf8();
}

} // namespace headroom::testing
