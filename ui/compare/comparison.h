#pragma once

#include "ui/document/plandocument.h"

namespace headroom {

struct ComparedRow {
    QString title;
    QStringList cells; // one for each plan
    bool isSetting = false;
};

// The verdict, the memory, the time and the cost, each against the first plan's; then every setting that differs.
std::vector<ComparedRow> comparePlans(const std::vector<AssessmentPtr>& plans);

} // namespace headroom
