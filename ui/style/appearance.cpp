#include "ui/style/appearance.h"

#include "ui/style/flatstyle.h"
#include "ui/style/theme.h"

#include <QApplication>
#include <QToolTip>

namespace headroom {
namespace {

QPalette themePalette(const Theme& colors)
{
    QPalette palette(colors.field, colors.panel);
    for (const auto role : {QPalette::WindowText, QPalette::Text, QPalette::ButtonText, QPalette::ToolTipText}) {
        palette.setColor(role, colors.text);
        palette.setColor(QPalette::Disabled, role, colors.muted.lighter(colors.dark ? 75 : 140));
    }
    palette.setColor(QPalette::Base, colors.page);
    palette.setColor(QPalette::AlternateBase, colors.panel);
    palette.setColor(QPalette::ToolTipBase, colors.field);
    palette.setColor(QPalette::PlaceholderText, colors.muted);
    palette.setColor(QPalette::Mid, colors.border);
    palette.setColor(QPalette::Highlight, colors.accent);
    palette.setColor(QPalette::HighlightedText, colors.onAccent);
    palette.setColor(QPalette::Link, colors.accent);
    return palette;
}

} // namespace

std::optional<Appearance> appearanceNamed(const QString& name)
{
    for (const Appearance appearance : {Appearance::System, Appearance::Light, Appearance::Dark}) {
        if (name == nameOf(appearance))
            return appearance;
    }
    return std::nullopt;
}

void applyAppearance(Appearance appearance)
{
    static const bool systemIsDark = theme().dark; // asked before our palette hides the system's
    if (!dynamic_cast<FlatStyle*>(QApplication::style()))
        QApplication::setStyle(new FlatStyle);
    const bool dark = appearance == Appearance::System ? systemIsDark : appearance == Appearance::Dark;
    const QPalette palette = themePalette(dark ? darkTheme() : lightTheme());
    QApplication::setPalette(palette);
    QToolTip::setPalette(palette);
}

} // namespace headroom
