#include "ui/search/searchdialog.h"

namespace headroom {

SearchDialog::SearchDialog(Plan plan, QWidget* parent)
    : QDialog(parent)
    , m_plan(std::move(plan))
{
}

} // namespace headroom
