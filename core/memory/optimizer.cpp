#include "core/memory/optimizer.h"

namespace headroom {
namespace {

using Layout = Stepped::Layout;

// bitsandbytes Optimizer2State.init_state: two bytes, and two fp32 scales for each block of 256.
constexpr Bytes eightBitState{2 + 8.0 / 256};
constexpr double smallestEightBitTensor = 4096;
constexpr double smallestPagedTensor = 1e5;

struct Tally {
    double elements = 0;
    Bytes bytes;
    Bytes matrixBytes; // the Trainer's group with weight decay
    Bytes largest;
    double largestElements = 0;
    double factors = 0; // Adafactor's rows and columns
    double keptInFp32 = 0; // by an 8-bit optimizer
    double pageable = 0;
    Bytes largestEach = fp32Size; // an element of the largest tensor
};

Tally tally(const Replay& replay, const Stepped& stepped)
{
    const Census& census = replay.census;
    if (stepped.layout == Layout::Flat) {
        const double elements = census.all.trainable() / stepped.shards;
        const double piece = std::min(elements, stepped.largestPiece);
        return {.elements = elements,
                .bytes = stepped.each * elements,
                .matrixBytes = stepped.each * elements,
                .largest = stepped.each * piece,
                .largestElements = piece,
                .factors = elements,
                .pageable = elements,
                .largestEach = stepped.each};
    }
    Tally sum;
    const bool exemptsEmbeddings =
        replay.run.software.trainer == Trainer::Transformers && replay.behaviour.embeddingStateStaysFp32();
    for (const TensorGroup& group : census.trainable) {
        const Bytes each = stepped.layout == Layout::Shards ? stepped.each
            : group.adapter                                 ? census.sizes.adapter
                                                            : census.sizes.weight;
        const double one = group.elements() / stepped.shards;
        const double all = one * group.count;
        sum.elements += all;
        sum.bytes += each * all;
        sum.matrixBytes += group.columns > 1 ? each * all : Bytes{};
        sum.largestEach = one > sum.largestElements ? each : sum.largestEach;
        sum.largest = std::max(sum.largest, each * one);
        sum.largestElements = std::max(sum.largestElements, one);
        sum.factors += (group.rows / stepped.shards + (group.columns > 1 ? group.columns : 0)) * group.count;
        sum.keptInFp32 += one < smallestEightBitTensor || (group.embedding && exemptsEmbeddings) ? all : 0;
        sum.pageable += one >= smallestPagedTensor ? all : 0;
    }
    return sum;
}

// torch _default_to_fused_or_foreach
Optimizer kernelThatRuns(const Replay& replay, const Stepped& stepped)
{
    const Behaviour& behaviour = replay.behaviour;
    const bool flatParameters = replay.run.strategy.engine == Engine::Fsdp;
    // The Trainer steps a mix of plain tensors and DTensors one at a time.
    const auto& strategy = replay.run.strategy;
    const bool mixesTensors = strategy.engine == Engine::Ddp && strategy.tensorParallel * strategy.expertParallel > 1;
    if (mixesTensors && (replay.run.stepper == Optimizer::AdamW || replay.run.stepper == Optimizer::AdamWFused))
        return Optimizer::AdamWLoop;
    const bool foreach =
        behaviour.hasForeachAdam() && !stepped.onHost && (!flatParameters || behaviour.foreachTakesFlatParameters());
    return replay.run.stepper == Optimizer::AdamW && !foreach ? Optimizer::AdamWLoop : replay.run.stepper;
}

} // namespace

OptimizerCost optimizerCost(const Replay& replay, const Stepped& stepped)
{
    const Tally sum = tally(replay, stepped);
    const Bytes eightBit = eightBitState * (sum.elements - sum.keptInFp32) + fp32Size * 2 * sum.keptInFp32;
    const double pagedShare = sum.elements > 0 ? sum.pageable / sum.elements : 0;
    // The tensor stepped before the largest leaves a temporary behind. A tied embedding comes first of all.
    const bool largestFirst = sum.largest == sum.bytes || replay.census.sharedWithHead > 0;
    const double previous =
        largestFirst ? 0 : std::min(sum.largestElements, replay.census.largestMatrix / stepped.shards);
    const auto paged = [&](Bytes state) { return OptimizerCost{state * (1 - pagedShare), state * pagedShare}; };
    switch (kernelThatRuns(replay, stepped)) {
    case Optimizer::AdamW: { // _multi_tensor_adam takes the square root of a whole group
        const double copies = replay.behaviour.foreachCopiesTwice() ? 2 : 1;
        return {sum.bytes * 2, {}, sum.matrixBytes * copies, sum.largest * copies};
    }
    case Optimizer::AdamWLoop: { // _single_tensor_adam: sqrt and its quotient, beside the last tensor's
        return {sum.bytes * 2, {}, sum.largest * 2 + sum.largestEach * previous, sum.largest * 2};
    }
    case Optimizer::Adafactor: { // transformers Adafactor.step works on fp32 copies of 16-bit weights and gradients
        const Bytes temporaries = fp32Size * (sum.largestElements * (sum.largestEach == fp32Size ? 2 : 4) + previous);
        return {fp32Size * sum.factors, {}, temporaries, temporaries};
    }
    case Optimizer::AdamWFused: return {sum.bytes * 2};
    case Optimizer::AdamW8bit: return {eightBit};
    case Optimizer::PagedAdamW: return paged(fp32Size * 2 * sum.elements);
    case Optimizer::PagedAdamW8bit: return paged(eightBit);
    case Optimizer::SgdMomentum: return {sum.bytes};
    case Optimizer::Lion: return {fp32Size * sum.elements};
    case Optimizer::Sgd: break;
    }
    return {};
}

void holdOptimizerState(Replay& replay, Account& account, const OptimizerCost& cost, double elements)
{
    account.hold(Item::OptimizerState, elements, elements > 0 ? cost.state / elements : Bytes{});
    replay.notes.paged = cost.paged;
}

} // namespace headroom
