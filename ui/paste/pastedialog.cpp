#include "ui/paste/pastedialog.h"

namespace headroom {

PasteDialog::PasteDialog(const Plan& /*current*/, QWidget* parent)
    : QDialog(parent)
{
}

PasteDialog::~PasteDialog() = default;

void PasteDialog::setText(const QString& /*text*/) {}

void PasteDialog::openFiles(const QStringList& /*paths*/) {}

} // namespace headroom
