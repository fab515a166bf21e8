#pragma once

#include "core/estimate/estimate.h"

// The fixed names of the estimate's JSON.
namespace headroom {

const char* jsonName(Verdict verdict);
const char* jsonName(Pool pool);
const char* jsonName(Phase phase);
const char* jsonName(Part part);
const char* jsonName(Bottleneck bottleneck);

Json toJson(const Finding& finding);

// Without "fixes", which advice adds.
Json toJson(const Estimate& estimate);

// What is alive at each pool's peak, with its arithmetic.
Json explanationJson(const Run& run, const Estimate& estimate);

} // namespace headroom
