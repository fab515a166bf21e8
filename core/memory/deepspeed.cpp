#include "core/memory/deepspeed.h"

#include "core/memory/host.h"

namespace headroom {
namespace {

// Stage 0: fp16/fused_optimizer.py and unfused_optimizer.py, or bf16_optimizer.py, which shards its state.
class Zero0Replay final : public DeepSpeedReplay {
public:
    Zero0Replay(Replay& replay, bool bf16Optimizer)
        : DeepSpeedReplay(replay, bf16Optimizer ? replay.ranks() : 1)
        , m_bf16Optimizer(bf16Optimizer)
        , m_hasMaster(m_each != fp32Size)
        , m_flat(bf16Optimizer || (m_hasMaster && m_options.namesOptimizer && m_run.stepper == Optimizer::AdamWFused))
        , m_optimizer(m_flat ? partitionCost(m_shard)
                             : optimizerCost(replay, {.layout = Stepped::Layout::Shards, .each = fp32Size}))
    {
    }

    // initialize_optimizer_states takes a step with zero gradients.
    void init() override
    {
        moveModelToGpu();
        if (!m_hasMaster)
            return;
        m_gpu.hold(Item::MasterWeights, m_shard, fp32Size);
        m_gpu.hold(Item::Fp32Gradients, m_trainable, fp32Size);
        holdOptimizerState(m_replay, m_gpu, m_optimizer, m_shard);
        m_gpu.hold(Item::Gradients, m_flat ? 0 : m_trainable, m_each);
        m_gpu.flash(Item::StepTemporaries, 1, m_optimizer.temporaries);
        m_gpu.release(Item::Gradients);
        if (!m_bf16Optimizer)
            m_gpu.release(Item::Fp32Gradients);
    }

    void beginTraining() override
    {
        holdOptimizerState(m_replay, m_gpu, m_optimizer, m_shard);
        m_made = m_replay.accumulates() ? m_trainable : 0;
        m_gpu.hold(Item::Gradients, m_made, m_each);
    }

    bool pilesGradients() const override { return !m_replay.accumulates(); }

    // engine.buffered_allreduce_fallback flattens up to 5e8 elements at a time.
    void leaveBackward(const Visit& visit) override
    {
        m_made = std::min(m_trainable, m_made + visit.unit.trainable() * visit.layers);
        m_gpu.hold(Item::Gradients, m_made, m_each);
        if (visit.place == Visit::Place::Embedding)
            m_gpu.flash(Item::ReduceCopy,
                        std::min(m_trainable, static_cast<double>(m_options.reduceBucket) + m_census.largestTrainable),
                        m_bf16Optimizer ? fp32Size : m_each);
    }

    // The fused wrapper casts each gradient, and then flattens the casts.
    void step() override
    {
        if (m_hasMaster && !m_bf16Optimizer) {
            m_gpu.hold(Item::Fp32Gradients, m_trainable, fp32Size);
            m_gpu.flash(Item::Scratch, m_flat ? m_trainable : 0, fp32Size);
        }
        m_gpu.flash(Item::StepTemporaries, 1, m_optimizer.temporaries);
        m_gpu.release(Item::Gradients);
        if (!m_bf16Optimizer)
            m_gpu.release(Item::Fp32Gradients);
    }

private:
    bool m_bf16Optimizer;
    bool m_hasMaster;
    bool m_flat;
    OptimizerCost m_optimizer;
    double m_made = 0;
};

// AutoEP's experts are partitioned only among the GPUs that hold the same ones, so on average there are fewer shards.
double shardsBesideExperts(const Replay& replay, double shards)
{
    const auto group = static_cast<double>(replay.run.strategy.expertParallel);
    if (group == 1 || replay.run.isLora())
        return shards;
    const double local = replay.census.all.trainable();
    const double experts = expertWeights(replay.run.shape()) / group;
    return std::max(1.0, shards * local / (local + experts * (group - 1)));
}

} // namespace

DeepSpeedReplay::DeepSpeedReplay(Replay& replay, double shards)
    : EngineReplay(replay)
    , m_options(m_run.deepspeed)
    , m_each(m_census.sizes.precision)
    , m_reducedSize(m_run.strategy.sequenceParallel > 1 ? fp32Size : m_each)
    , m_trainable(m_census.all.trainable())
    , m_shards(shardsBesideExperts(replay, shards))
    , m_shard(m_trainable / m_shards)
{
}

void DeepSpeedReplay::load()
{
    loadEverywhere(m_replay);
    if (m_census.all.quantised > 0)
        holdWholeModel();
}

void DeepSpeedReplay::moveModelToGpu()
{
    holdWholeModel();
    m_gpu.instant();
    dropLoadedModel(m_replay);
}

void DeepSpeedReplay::holdOnHost(Item item, double count, Bytes each, bool pinned, double buffers)
{
    m_host.hold(item, count, each);
    if (pinned && count > 0 && m_behaviour.roundsPinnedBuffers())
        m_host.add(Item::PinnedRounding, pinnedSize(each * count / buffers) * buffers - each * count);
}

OptimizerCost DeepSpeedReplay::partitionCost(double piece) const
{
    return optimizerCost(m_replay, {Stepped::Layout::Flat, m_shards, fp32Size, piece, m_run.optimizerOnHost()});
}

// engine.save_checkpoint, beside the Trainer's own weights. Below stage 3, every rank copies the weights to the host.
void DeepSpeedReplay::save()
{
    const Bytes model = m_census.bytes(m_census.all);
    const Bytes trained = m_each * m_trainable;
    const bool gathers = !m_run.isZero3() || m_options.gatherOnSave;
    if (!m_run.isZero3()) {
        m_host.hold(Item::SavedWeights, model);
    } else if (gathers) { // _zero3_consolidated_16bit_state_dict
        m_host.holdOnce(Item::SavedWeights, 1, m_behaviour.gathersFrozenWeights() ? model : trained);
        m_gpu.flash(Item::GatheredWeights, m_census.largest, m_each);
    }
    if (m_run.workload.save == Save::Full && !m_run.optimizerOnHost()) { // torch.save copies one storage at a time
        m_host.instant();
        m_host.release(Item::SavedWeights);
        m_host.hold(Item::SavedState,
                    m_run.isZero3() ? std::min(m_shard, static_cast<double>(m_options.subGroupSize)) : m_shard,
                    fp32Size);
    }
    const OptimizerCost cost = partitionCost(m_shard);
    const Bytes frozen = m_behaviour.savesFrozenWeights() && m_run.strategy.zeroStage >= 2 ? model - trained : Bytes{};
    const Bytes state =
        fp32Size * m_trainable + (cost.state + cost.paged) * m_shards + frozen + (m_run.isZero3() ? Bytes{} : trained);
    writeCheckpoints(m_replay, gathers ? trained : m_run.workload.save == Save::Full ? Bytes{} : state, state);
}

// engine._do_optimizer_sanity_check
void replayZero0(Replay& replay)
{
    const Run& run = replay.run;
    Zero0Replay engine(replay,
                       run.training.precision == DType::Bf16
                           && (run.strategy.zeroStage == 1 || replay.behaviour.stage0ShardsBf16()));
    replayPhases(replay, engine);
}

} // namespace headroom
