#pragma once

#include "core/plan/run.h"

namespace headroom {

inline constexpr Bytes fp32Size{4};
inline constexpr Bytes halfSize{2};
inline constexpr Bytes maskSize{1};

constexpr Bytes sizeOf(DType type)
{
    return type == DType::Fp32 ? fp32Size : halfSize;
}

// How the matrices of the Linear modules are held. The default is plain floats.
struct WeightFormat {
    Bytes packed; // of one weight
    Bytes scales; // for each weight. They are outside the parameter, so sharding leaves them whole.
    bool shardable = true; // it can be stored as floats, which FSDP and ZeRO-3 need
    bool quantizesInput = false; // the product runs in integers, where other formats first unpack the matrix
    double unpackLaunches = 0; // operations around each product

    constexpr bool isQuantized() const { return packed.count > 0; }
    constexpr Bytes size() const { return packed + scales; }
};

constexpr WeightFormat weightFormatOf(const TrainingSection<Filled>& training)
{
    switch (training.weights) {
    case DType::Nf4: // bitsandbytes quantize_4bit: an fp32 scale for each 64 weights, or a byte with double
                     // quantisation
        return {.packed = Bytes{0.5},
                .scales = Bytes{training.doubleQuant ? 1.0 / 64 + 4.0 / (64 * 256) : 4.0 / 64},
                .unpackLaunches = training.doubleQuant ? 8.0 : 5.0};
    case DType::Int8: // bitsandbytes MatMul8bitLt
        return {.packed = Bytes{1}, .shardable = false, .quantizesInput = true, .unpackLaunches = 22};
    default: return {};
    }
}

// What from_pretrained is asked for. Beside quantised matrices, that is the type of everything else.
constexpr DType loadedType(const TrainingSection<Filled>& training)
{
    return isQuantized(training.weights) ? training.precision : training.weights;
}

} // namespace headroom
