#include "core/memory/modules.h"
#include "core/model/family.h"

namespace headroom {
namespace {

// The DecoderLayer.forward of each kind of block.
Tensor decoderLayer(LayerBlocks& blocks, const Tensor& input)
{
    const Shape& shape = blocks.shape;
    const auto dropped = [&](const Tensor& x) { return shape.residualDropout ? blocks.dropout(x) : x; };
    const auto attention = [&](const Tensor& x) { return dropped(selfAttention(blocks, x)); };
    const auto mlp = [&](const Tensor& x) {
        return dropped(blocks.kind.routed ? mixtureOfExperts(blocks, x) : denseMlp(blocks, x));
    };

    if (shape.block == Block::Parallel || shape.block == Block::ParallelTwoNorms) {
        Tensor normed = blocks.norm(input);
        const Tensor attended = attention(normed);
        if (shape.block == Block::ParallelTwoNorms)
            normed = blocks.norm(input);
        return blocks.add(input, blocks.add(attended, mlp(normed)));
    }
    const auto branch = [&](const Tensor& residual, const auto& module) {
        Tensor x = shape.block == Block::PostNorm ? residual : blocks.norm(residual);
        x = module(x);
        if (shape.block != Block::PreNorm)
            x = blocks.norm(x);
        return blocks.add(residual, x);
    };
    return branch(branch(input, attention), mlp);
}

// torch.utils.checkpoint: forward keeps the input, and backward runs the layer again beside the output's gradient.
void applyCheckpointing(LayerCost& cost, const Profile& profile, const LayerBlocks& blocks, Bytes input)
{
    const Checkpointing checkpointing = blocks.run.training.checkpointing;
    const bool reentrant = blocks.behaviour.reentrantCheckpoints();
    // A selective policy also keeps the attention's output, and every other matrix product.
    const Bytes selected = checkpointing == Checkpointing::Selective
        ? std::min(profile.kept - input, input + blocks.matmulOutputs / 2)
        : Bytes{};
    cost.kept = input + selected;
    if (checkpointing == Checkpointing::Offload)
        std::swap(cost.kept, cost.offloaded);
    cost.keptInForward = blocks.cachedCopies;
    cost.forwardPeak = profile.peakWithoutSaving + blocks.cachedCopies + selected;
    const Widest recomputing{(reentrant ? profile.forwardPeak : profile.recomputePeak) + input, {}};
    for (Widest* widest : {&cost.piling, &cost.draining}) {
        widest->activations += reentrant ? input * 2 : Bytes{}; // the recomputed output, and the caller's gradient
        *widest = widest->total() > recomputing.total() ? *widest : recomputing;
    }
}

} // namespace

LayerCost layerCost(const Run& run, const Sizes& sizes, Batch batch, std::size_t kind, bool inputNeedsGradient,
                    SavedTensors* listing)
{
    const bool checkpointed = run.training.checkpointing != Checkpointing::None;
    Tape tape(listing);
    LayerBlocks blocks(tape, run, sizes, batch, kind);
    Tensor input =
        tape.input(batch.tokens() * static_cast<double>(run.shape().hidden), sizes.stream, inputNeedsGradient);
    const Bytes inputBytes = input.bytes();
    Tensor output = decoderLayer(blocks, input);
    blocks.attentionWeights = {};
    if (!checkpointed)
        input = {};
    const Profile profile = tape.finish(std::move(output));
    LayerCost cost{
        profile.kept,    {}, profile.keptInForward, profile.forwardPeak, profile.peakWithoutSaving, profile.piling,
        profile.draining};
    if (checkpointed)
        applyCheckpointing(cost, profile, blocks, inputBytes);
    return cost;
}

// masking_utils.create_causal_mask: one mask for each kind of attention; a checkpoint holds on to its arguments.
SharedCost sharedCost(const Run& run, const Sizes& sizes, Batch batch)
{
    const Shape& shape = run.shape();
    const double pairs = batch.length * static_cast<double>(run.training.seqLen);
    std::array<Bytes, 2> masks{};
    for (const LayerKind& kind : shape.kinds) {
        if (needsMask(run, kind)) {
            const bool additive =
                run.training.attention == Attention::Eager || Behaviour(run.software).reentrantCheckpoints();
            masks[kind.sliding ? 1 : 0] =
                (additive ? sizes.weight : maskSize) * pairs * (additive || run.training.padded ? batch.sequences : 1);
        }
    }
    const Bytes tokenIds = Bytes{8} * 3 * batch.tokens() * static_cast<double>(run.training.gradAccum);
    const Bytes rotary = shape.positions == Positions::Rotary
        ? sizes.weight * 2 * batch.length * static_cast<double>(shape.rotarySize)
        : Bytes{};
    const bool embeddingTrains =
        !run.isLora() || run.adapters.trainsEmbedding || run.training.checkpointing != Checkpointing::None;
    const Bytes dropout = shape.embeddingDropout && embeddingTrains
        ? maskSize * batch.tokens() * static_cast<double>(shape.hidden)
        : Bytes{};
    const Bytes always = tokenIds + rotary + dropout;
    if (run.training.checkpointing == Checkpointing::None)
        return {masks[0] + masks[1], always};
    return {{}, always + masks[0] + masks[1]};
}

} // namespace headroom
