#include "core/memory/habits.h"
#include "core/speed/transfers.h"

namespace headroom {
namespace {

// Moves the model's weights and gradients among the GPUs that hold the same part of it.
class StateExchange {
public:
    StateExchange(const Run& run, const MicroBatch& batch, const Calibration& calibration)
        : m_ring(ringOf(run, calibration, shardingGroup(run), run.modelParallel()))
    {
        const ModelLoad& model = batch.model;
        const double elsewhere = expertsElsewhere(run);
        m_weights = model.weights - model.expertWeights * elsewhere;
        m_gradients = gradientSize(run) * (model.trainable - model.trainableExperts * elsewhere);
    }

    Bytes gradients() const { return m_gradients; }
    void gather(TimeParts& parts, double times, double calls) const { add(parts, m_weights, times, calls); }
    // Once for a reduce-scatter or a gather of what is trained, twice for an all-reduce.
    void reduce(TimeParts& parts, double times, double calls) const { add(parts, m_gradients, times, calls); }

private:
    void add(TimeParts& parts, Bytes bytes, double times, double calls) const
    {
        parts[m_ring.link] += m_ring.pass(bytes, calls) * times;
    }

    Ring m_ring;
    Bytes m_weights;
    Bytes m_gradients;
};

// A reference model's weights are gathered for its forward pass too.
double extraGathers(const Run& run)
{
    return runsReference(run) ? 1 : 0;
}

void addZeroCollectives(Transfers& transfers, const Run& run, const MicroBatch& batch, const StateExchange& exchange)
{
    const DeepSpeedOptions& options = run.deepspeed;
    const auto batches = static_cast<double>(run.training.gradAccum);
    const double buckets = std::clamp(batch.model.trainable / std::max(1.0, static_cast<double>(options.reduceBucket)),
                                      1.0, std::max(1.0, batch.model.trainableTensors));
    TimeParts& each = options.overlapComm ? transfers.eachBatch : transfers.serial;
    const double times = options.overlapComm ? 1 : batches;
    if (run.isZero3()) {
        exchange.gather(each, times * (2 + extraGathers(run)), batch.model.modules);
        exchange.reduce(each, times, buckets);
        return;
    }
    // DeepSpeedZeroOptimizer.average_tensor all-reduces each bucket: stage 2 in every backward, stage 1 in the last.
    if (run.strategy.zeroStage == 2)
        exchange.reduce(each, 2 * times, buckets);
    else
        exchange.reduce(options.overlapComm && run.strategy.zeroStage == 1 ? transfers.lastBackward : transfers.serial,
                        2, buckets);
    if (run.strategy.zeroStage > 0)
        exchange.reduce(transfers.serial, 1, 1);
}

void addTorchCollectives(Transfers& transfers, const Run& run, const StateExchange& exchange,
                         const Calibration& calibration)
{
    const Sharding sharding = run.strategy.sharding;
    const auto units = static_cast<double>(run.shape().layers + 1);
    // One unit must be gathered before any of it runs, and is reduced after all of it has.
    const bool whole = run.isFsdp() && !run.fsdp.wrapsLayers;
    const double times = whole ? static_cast<double>(run.training.gradAccum) : 1;
    const bool once = defersReduction(run) || run.training.gradAccum == 1;
    TimeParts& gathers = whole ? transfers.serial : transfers.eachBatch;
    TimeParts& reductions = whole ? transfers.serial
        : defersReduction(run)    ? transfers.lastBackward
                                  : transfers.eachBatch;
    exchange.reduce(reductions, (once ? 1 : times) * (sharding == Sharding::NoShard ? 2 : 1), units);
    if (sharding == Sharding::NoShard)
        return;
    exchange.gather(gathers, times * ((sharding == Sharding::ShardGradOp || whole ? 1 : 2) + extraGathers(run)), units);
    if (sharding == Sharding::HybridShard) {
        const Count local = run.hardware.gpusPerNode;
        const Ring across = ringOf(run, calibration, run.hardware.nodes, local);
        const Bytes shard = exchange.gradients() / static_cast<double>(shardingGroup(run));
        reductions[across.link] += across.pass(shard, units) * 2 * (once ? 1 : times);
    }
}

// Every pass through a layer waits for these.
void addActivationExchanges(Transfers& transfers, const Run& run, const MicroBatch& batch,
                            const Calibration& calibration)
{
    const auto& strategy = run.strategy;
    const Shape& shape = run.shape();
    const Bytes perWidth = sizeOf(run.training.precision) * batch.tokens;
    const double passes = static_cast<double>(shape.layers * run.training.gradAccum) * (batch.forwardPasses + 1);
    const auto add = [&](Count ranks, Count stride, Count width, double calls) {
        if (ranks == 1)
            return;
        const Ring ring = ringOf(run, calibration, ranks, stride);
        transfers.serial[ring.link] += ring.pass(perWidth * static_cast<double>(width), calls) * passes;
    };
    // An all-reduce after attention, and one after the MLP.
    add(strategy.tensorParallel, 1, 4 * shape.hidden, 4);
    // DeepSpeed sends tokens to their experts and back; transformers all-reduces the experts' outputs.
    add(strategy.expertParallel, 1, 2 * (strategy.engine == Engine::Ddp ? 1 : shape.expertsPerToken) * shape.hidden, 2);
    // Ulysses turns queries, keys, values and outputs from sequence to head shards. Context parallelism gathers
    // everyone's keys and values.
    const Count keysAndValues = 2 * shape.kvHeads * shape.headSize;
    add(strategy.sequenceParallel, strategy.tensorParallel,
        run.isDeepSpeed() ? keysAndValues + 2 * shape.heads * shape.headSize
                          : keysAndValues * strategy.sequenceParallel,
        run.isDeepSpeed() ? 4 : 2);
}

} // namespace

void addCollectives(Transfers& transfers, const Run& run, const MicroBatch& batch, const Calibration& calibration)
{
    if (run.gpus() == 1)
        return;
    const StateExchange exchange(run, batch, calibration);
    if (run.isDeepSpeed())
        addZeroCollectives(transfers, run, batch, exchange);
    else
        addTorchCollectives(transfers, run, exchange, calibration);
    addActivationExchanges(transfers, run, batch, calibration);
}

} // namespace headroom
