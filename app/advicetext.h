#pragma once

#include "core/advice/search.h"

// Fixes and found plans for a terminal.
namespace headroom {

// A numbered list: each fix with its memory, its time and the --set options that make it.
QString fixesText(const std::vector<Fix>& fixes, const Plan& before);

QString searchText(const SearchResult& result, const Plan& before);

} // namespace headroom
