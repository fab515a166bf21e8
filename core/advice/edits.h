#pragma once

#include "core/plan/plan.h"
#include "core/plan/run.h"

#include <initializer_list>
#include <string_view>

// Small changes to a plan that keep its other keys in agreement.
namespace headroom {

// Leaves a key unstated where its default will do.
template <class T>
void stateIfChanged(std::optional<T>& field, T wanted, T byDefault)
{
    if (field.value_or(byDefault) != wanted)
        field = wanted;
}

inline Count gpusIn(const Hardware& hardware)
{
    return hardware.gpusPerNode.value_or(1) * hardware.nodes.value_or(1);
}

// Shares a global batch out among the plan's replicas, rounding up, in micro-batches no larger than the plan's.
void spreadBatch(Plan& plan, Count globalBatch);

// The micro-batches that divide a replica's batch, in ascending order.
std::vector<Count> microBatchSizes(const Run& run);

// The plan with one of those, and the accumulation that keeps the run's global batch.
Plan withMicroBatch(Plan plan, const Run& run, Count size);

// Two ways of giving the run's length would disagree as soon as the batch or the sequence changed.
void keepOneLength(WorkloadSection<Stated>& workload);

// Sets a key of ds_config's zero_optimization.
void setZeroKey(Plan& plan, const char* key, const Json& value);

// Takes dotted keys out of a free-form object.
void eraseKeys(JsonObject& object, std::initializer_list<std::string_view> keys);

// Takes ds_config's batch sizes out, which would contradict the plan's once those change.
void eraseDeepSpeedBatch(Plan& plan);

} // namespace headroom
