#include "core/resolve/swapbuffers.h"

#include "core/step/parametercounts.h"

namespace headroom {
namespace {

// Each matrix of the layer that has the most.
Count tensorsInLayer(const Run& run)
{
    Count most = 0;
    for (const LayerKind& kind : run.shape().kinds) {
        Count tensors = 0;
        for (const Matrix& matrix : kind.matrices)
            tensors += isExpert(matrix.role) && stacksExperts(run) ? 1 : matrix.copies;
        most = std::max(most, tensors);
    }
    return most;
}

} // namespace

// Recomputation holds a whole layer. The embedding, the head and one prefetched tensor may be held beside it.
Count swapBuffersNeeded(const Run& run)
{
    return tensorsInLayer(run) + 3;
}

bool runsOutOfSwapBuffers(const Run& run)
{
    const DeepSpeedOptions& options = run.deepspeed;
    const Shape& shape = run.shape();
    // Trained weights stay in RAM up to max_in_cpu.
    if (!run.isLora() && shape.parameters() / run.gpus() <= options.maxInCpu)
        return false;
    // The head is kept for backward, with the layers before it that lie within the reuse distance.
    const Count layerWeights = std::max<Count>(1, (shape.parameters() - shape.embeddingWeights()) / shape.layers);
    const double reused =
        static_cast<double>(options.maxReuseDistance) / 2 - static_cast<double>(shape.embeddingWeights());
    const double layers =
        std::clamp(reused / static_cast<double>(layerWeights), 0.0, static_cast<double>(shape.layers));
    const bool holdsLayer = run.isLora() && run.training.checkpointing != Checkpointing::None;
    if (holdsLayer && options.prefetchBucket > 0) // __prefetch_nvme_param_partitions gives a tensor a second buffer
        return true;
    return std::max(layers, holdsLayer ? 1.0 : 0.0) * static_cast<double>(tensorsInLayer(run))
        > static_cast<double>(options.parameterBuffers);
}

Count largestTensor(const Run& run)
{
    Count largest = run.shape().largestTable();
    for (const LayerKind& kind : run.shape().kinds) {
        for (const Matrix& matrix : kind.matrices) {
            const bool stacked = isExpert(matrix.role) && stacksExperts(run);
            // A stack holds the gates beside the up projections.
            largest = std::max(largest, stacked ? 2 * matrix.weights() : matrix.in * matrix.out);
        }
    }
    return largest;
}

} // namespace headroom
