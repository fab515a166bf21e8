#include "core/advice/edits.h"

#include "core/base/json.h"

namespace headroom {

void spreadBatch(Plan& plan, Count globalBatch)
{
    const auto& strategy = plan.strategy;
    const bool plain = strategy.engine ? strategy.engine == Engine::Ddp : !strategy.zeroStage && !strategy.sharding;
    const Count model =
        std::max(strategy.tensorParallel.value_or(1),
                 plain ? strategy.expertParallel.value_or(1) : 1); // as Run::modelParallel(), but for a plan
    const Count group = strategy.sequenceParallel.value_or(1) * model * strategy.pipelineParallel.value_or(1);
    const Count replicas = std::max<Count>(1, gpusIn(plan.hardware) / group);
    const Count share = (globalBatch + replicas - 1) / replicas;
    Count microBatch = std::min(share, plan.training.microBatch.value_or(1));
    while (share % microBatch != 0)
        --microBatch;
    stateIfChanged<Count>(plan.training.microBatch, microBatch, 1);
    stateIfChanged<Count>(plan.training.gradAccum, share / microBatch, 1);
}

std::vector<Count> microBatchSizes(const Run& run)
{
    const Count share = run.training.microBatch * run.training.gradAccum;
    std::vector<Count> divisors;
    for (Count divisor = 1; divisor * divisor <= share; ++divisor) {
        if (share % divisor != 0)
            continue;
        divisors.push_back(divisor);
        if (divisor * divisor != share)
            divisors.push_back(share / divisor);
    }
    std::ranges::sort(divisors);
    return divisors;
}

Plan withMicroBatch(Plan plan, const Run& run, Count size)
{
    plan.training.microBatch = size;
    plan.training.gradAccum = run.training.microBatch * run.training.gradAccum / size;
    return plan;
}

void keepOneLength(WorkloadSection<Stated>& workload)
{
    if (workload.samples)
        workload.tokens.reset();
    if (workload.samples || workload.tokens)
        workload.steps.reset();
}

void setZeroKey(Plan& plan, const char* key, const Json& value)
{
    Json config = plan.strategy.deepspeed.json();
    config["zero_optimization"][key] = value;
    plan.strategy.deepspeed = JsonObject(std::move(config));
}

void eraseKeys(JsonObject& object, std::initializer_list<std::string_view> keys)
{
    Json config = object.json();
    for (const std::string_view key : keys)
        setJsonAt(config, key, {});
    object = JsonObject(std::move(config));
}

void eraseDeepSpeedBatch(Plan& plan)
{
    eraseKeys(plan.strategy.deepspeed,
              {"train_batch_size", "train_micro_batch_size_per_gpu", "gradient_accumulation_steps"});
}

} // namespace headroom
