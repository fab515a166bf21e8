#pragma once

#include "core/plan/sections.h"

namespace headroom {

// What changed between versions, in one place. Each line names the code that changed.
struct Behaviour {
    explicit constexpr Behaviour(const SoftwareSection<Filled>& software)
        : m_torch(software.torch)
        , m_transformers(software.transformers)
        , m_accelerate(software.accelerate)
        , m_deepspeed(software.deepspeed)
    {
    }

    // torch: adam._multi_tensor_adam; _default_to_fused_or_foreach; CUDA_MODULE_LOADING; the math SDPA kernel
    constexpr bool hasForeachAdam() const { return m_torch >= Version{2, 0}; }
    constexpr bool foreachCopiesTwice() const { return m_torch < Version{2, 1}; }
    constexpr bool foreachTakesFlatParameters() const { return m_torch >= Version{2, 1}; }
    constexpr bool loadsKernelsLazily() const { return m_torch >= Version{1, 13}; }
    constexpr bool mathAttentionUpcasts() const { return m_torch >= Version{2, 5}; }
    constexpr bool hasExpandableSegments() const { return m_torch >= Version{2, 1}; }
    constexpr bool roundsPinnedBuffers() const { return m_torch >= Version{1, 11}; }
    constexpr bool countsCublasWorkspace() const { return m_torch >= Version{2, 0}; }

    // transformers: load_state_dict; check_support_param_buffer_assignment; _move_missing_keys_from_meta_to_device
    constexpr bool mapsCheckpoints() const { return m_transformers >= Version{4, 37} && m_torch >= Version{2, 1}; }
    constexpr bool keepsWeightsMapped() const { return m_transformers >= Version{4, 43} && m_torch >= Version{2, 1}; }
    constexpr bool zeroFillsOtherRanks() const { return m_transformers >= Version{5, 4}; }
    // ForCausalLMLoss; gradient_checkpointing_enable; create_causal_mask; the Trainer's training loop and
    // create_optimizer
    constexpr bool upcastsLogits(Version familySince) const { return m_transformers >= familySince; }
    constexpr bool returnsFp32Logits() const { return m_transformers < Version{4, 46}; }
    constexpr bool copiesShiftedLogits() const { return m_transformers < Version{4, 49}; }
    constexpr bool reentrantCheckpoints() const { return m_transformers < Version{5, 0}; }
    constexpr bool makesAdditiveMasks() const { return m_transformers < Version{5, 0}; }
    constexpr bool widensQuantizedNorms() const { return within(m_transformers, {4, 36}, {5, 0}); }
    constexpr bool solvesDeltaRule() const { return m_transformers >= Version{5, 17}; }
    constexpr bool fusesExperts() const { return m_transformers >= Version{5, 0}; }
    constexpr bool rmsNormCopiesInput() const { return m_transformers >= Version{4, 31}; }
    constexpr bool trainerSyncsEachBatch() const
    {
        return m_accelerate >= Version{0, 28} && !within(m_transformers, {4, 46}, {5, 2});
    }
    constexpr bool embeddingStateStaysFp32() const { return !within(m_transformers, {4, 32}, {4, 52}); }
    constexpr bool gathersFrozenWeights() const { return m_transformers < Version{5, 0}; }
    constexpr bool writesOneLargeFile() const { return m_transformers >= Version{5, 0}; }
    constexpr bool savesFrozenWeights() const
    {
        return m_transformers < Version{4, 37} && m_deepspeed >= Version{0, 9, 1};
    }

    // accelerate: prepare_model; fsdp2_prepare_model, whose cast does nothing in 1.13; no_sync
    constexpr bool fsdp1Upcasts() const { return m_accelerate >= Version{0, 30}; }
    constexpr bool fsdp2Upcasts() const { return !within(m_accelerate, {1, 13}, {1, 14}); }
    constexpr bool fsdp2UpcastsFrozen() const { return m_accelerate < Version{1, 13}; }
    constexpr bool fsdp2SplitsRoot() const { return m_accelerate >= Version{1, 14}; }
    constexpr bool fsdp2HonoursNoSync() const { return m_accelerate >= Version{1, 11}; }

    // DeepSpeed: initialize_optimizer_states; _do_optimizer_sanity_check; DeepSpeedZeroOptimizer's __init__ and step
    constexpr bool makesMomentsAtInit() const { return m_deepspeed < Version{0, 13, 2}; }
    constexpr bool stage0ShardsBf16() const { return m_deepspeed < Version{0, 17, 6}; }
    constexpr bool flattensOnGpu() const { return m_deepspeed >= Version{0, 18, 7}; }
    constexpr bool alwaysPinsGradients() const { return m_deepspeed < Version{0, 10, 1}; }
    constexpr bool alwaysPinsMaster() const { return within(m_deepspeed, {0, 14, 1}, {0, 18, 3}); }
    constexpr bool mayPinMaster() const { return m_deepspeed >= Version{0, 14, 1}; }
    constexpr bool copiesMasterThroughGpu() const { return within(m_deepspeed, {0, 14, 1}, {0, 17}); }
    constexpr bool stagesWeightsOnHost() const { return m_deepspeed >= Version{0, 17}; }
    constexpr bool clonesPartitionOnGpu() const { return m_deepspeed >= Version{0, 18, 3}; }
    constexpr bool makesBucketsLazily() const { return m_deepspeed >= Version{0, 18, 3}; }
    constexpr bool checksOverflowInFp32() const { return m_deepspeed >= Version{0, 17}; }
    constexpr bool doublesPartitionBuffer() const { return m_deepspeed < Version{0, 17}; }
    constexpr bool castsAfterZeroInit() const { return m_deepspeed < Version{0, 19, 2}; }
    constexpr bool freesGatheredWithoutInit() const { return m_deepspeed >= Version{0, 19, 4}; }

private:
    static constexpr bool within(Version version, Version from, Version before)
    {
        return version >= from && version < before;
    }

    Version m_torch;
    Version m_transformers;
    Version m_accelerate;
    Version m_deepspeed;
};

} // namespace headroom
