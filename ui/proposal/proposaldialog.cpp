#include "ui/proposal/proposaldialog.h"

namespace headroom {

class ProposalDialog::Editor {};

ProposalDialog::ProposalDialog(const Plan& /*plan*/, QWidget* parent)
    : QDialog(parent)
{
}
ProposalDialog::~ProposalDialog() = default;

} // namespace headroom
