#pragma once

#include "core/plan/finding.h"
#include "core/plan/sections.h"

namespace headroom {

// Fills each missing version: the newest known or, where others are given, the one current when the latest of
// those came out.
void pinVersions(SoftwareSection<Stated>& software);
// The same with those current in a month, given as yymm.
void pinVersionsAt(SoftwareSection<Stated>& software, int month);

// A note for each version that is newer than Headroom knows.
void noteNewerVersions(const SoftwareSection<Filled>& software, Findings& findings);

} // namespace headroom
