#include "core/plan/run.h"

#include "core/model/family.h"

namespace headroom {

bool hasSdpa(const Run& run)
{
    const auto& since = run.shape().family->sdpaSince;
    return since && run.software.transformers >= *since && run.software.torch >= Version{2, 1, 1};
}

// transformers masking_utils._ignore_causal_mask_sdpa
bool needsMask(const Run& run, const LayerKind& kind)
{
    // Both kinds of sequence parallelism drop the mask.
    if (run.training.attention == Attention::Flash || kind.linear || run.strategy.sequenceParallel > 1)
        return false;
    return run.training.attention == Attention::Eager || run.training.padded || run.training.packing
        || (kind.sliding && run.training.seqLen >= run.shape().slidingWindow);
}

// transformers sdpa_attention.use_gqa_in_sdpa
bool keepsHeadsGrouped(const Run& run, const LayerKind& kind)
{
    if (run.training.attention != Attention::Sdpa)
        return run.training.attention == Attention::Flash;
    return run.software.torch >= Version{2, 5} && run.software.transformers >= Version{4, 54} && kind.headSize <= 256
        && !needsMask(run, kind);
}

// torch sdp_utils.cpp select_sdp_backend
AttentionKernel attentionKernel(const Run& run, const LayerKind& kind)
{
    switch (run.training.attention) {
    case Attention::Eager: return AttentionKernel::Eager;
    case Attention::Flash: return AttentionKernel::Flash;
    case Attention::Efficient: return AttentionKernel::Efficient;
    case Attention::Sdpa: break;
    }
    const Shape& shape = run.shape();
    if (shape.family->broadcastsOneKeyHead && shape.kvHeads == 1 && shape.heads > 1)
        return AttentionKernel::Math;
    const bool upcast = run.training.kbitUpcast && !run.training.autocast;
    if (run.hardware.gpu.computeCapability >= 8 && run.training.precision != DType::Fp32 && !upcast
        && kind.headSize <= 256 && kind.headSize == kind.valueHeadSize && !needsMask(run, kind))
        return AttentionKernel::Flash;
    const bool grouped = kind.kvHeads != shape.heads && keepsHeadsGrouped(run, kind);
    return grouped ? AttentionKernel::Math : AttentionKernel::Efficient;
}

bool stacksExperts(const Run& run)
{
    return run.software.transformers >= Version{5, 0} || run.shape().family->mixture == Mixture::EveryExpert;
}

bool isLinearModule(const Run& run, Role role)
{
    const bool withExperts = isExpert(role) || (role == Role::Router && run.shape().family->mixture == Mixture::Routed);
    return !withExperts || !stacksExperts(run);
}

Count towerAdapterWeights(const Run& run)
{
    const auto& matrices = run.shape().towers.matrices;
    Count widths = 0;
    for (std::size_t index = 0; index < matrices.size(); ++index)
        widths += run.adapters.towers[index] ? matrices[index].copies * (matrices[index].in + matrices[index].out) : 0;
    return widths * run.training.lora.rank;
}

ParameterCounts countParameters(const Run& run)
{
    const Shape& shape = run.shape();
    const Count base = shape.parameters();
    if (!run.isLora())
        return {base, base};

    const Adapters& adapters = run.adapters;
    const Count rank = run.training.lora.rank;
    Count added = towerAdapterWeights(run) + (adapters.onLayerInputs ? rank * (shape.hidden + shape.layerInputs()) : 0);
    for (std::size_t index = 0; index < shape.kinds.size(); ++index) {
        const LayerKind& kind = shape.kinds[index];
        for (const Matrix& matrix : kind.matrices)
            added += adapters.on(index, matrix.role) ? kind.count * matrix.copies * rank * (matrix.in + matrix.out) : 0;
        added += adapters.trainsNorms ? kind.count * kind.vectors : 0;
    }
    const Count outerAdapter = rank * (shape.vocabulary + shape.embeddingWidth);
    added += (adapters.onEmbedding ? outerAdapter : 0) + (adapters.onHead ? outerAdapter : 0);
    // PEFT's modules_to_save trains a copy, and keeps the original.
    added += adapters.trainsEmbedding ? shape.embeddingWeights() : 0;
    added += adapters.trainsHead ? shape.embeddingWeights() + (shape.headBias ? shape.vocabulary : 0) : 0;
    added += adapters.trainsPositions ? shape.positionRows * shape.hidden : 0;
    added += adapters.trainsNorms ? shape.outerNorms * shape.normSize(shape.hidden) : 0;
    return {base + added, added};
}

} // namespace headroom
