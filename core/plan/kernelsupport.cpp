#include "core/plan/kernelsupport.h"

#include "core/model/family.h"

namespace headroom {
namespace {

constexpr FindingType noLigerKernels{
    "liger_unsupported", Severity::Warning, "training.liger",
    QT_TRANSLATE_NOOP("headroom::Tr",
                      "Liger has no kernels for %1, so the run is estimated and exported without them.")};
constexpr FindingType noFusedLoss{
    "liger_unsupported", Severity::Warning, "training.loss",
    QT_TRANSLATE_NOOP("headroom::Tr",
                      "Liger has no fused loss for %1, so the run is estimated and exported with the standard one. "
                      "The chunked loss saves much of the same memory.")};
constexpr FindingType familyCannotPack{
    "packing_unsupported", Severity::Warning, "training.packing",
    QT_TRANSLATE_NOOP("headroom::Tr",
                      "In %1, packed samples would see one another, so each gets a row of its own. Use a larger "
                      "micro-batch instead.")};
constexpr FindingType packsInNewerRelease{
    "packing_unsupported", Severity::Warning, "training.packing",
    QT_TRANSLATE_NOOP("headroom::Tr",
                      "Keeping packed samples apart needs transformers %1 for this model, so each gets a row of its "
                      "own. Upgrade to pack them.")};
constexpr FindingType runCannotPack{
    "packing_unsupported", Severity::Warning, "training.packing",
    QT_TRANSLATE_NOOP("headroom::Tr", "Samples cannot be packed with %1, so each gets a row of its own.")};

void dropLiger(Run& run)
{
    auto& training = run.training;
    const Family& family = *run.shape().family;
    if (training.liger && family.liger == LigerSupport::None) {
        training.liger = false;
        run.findings.append({&noLigerKernels, {family.type}});
    }
    // Under DPO the fused loss is TRL's own.
    if (training.loss == Loss::Fused && training.objective != Objective::Dpo && family.liger != LigerSupport::Full) {
        training.loss = Loss::Standard;
        run.findings.append({&noFusedLoss, {family.type}});
    }
}

std::optional<Finding> packingObstacle(const Run& run)
{
    const Family& family = *run.shape().family;
    if (run.training.objective == Objective::Dpo)
        return Finding{&runCannotPack, {"training.objective=dpo"}};
    if (run.strategy.sequenceParallel > 1) // both kinds drop the mask that parts the samples
        return Finding{&runCannotPack, {"strategy.sequence_parallel"}};
    if (!family.packsSince)
        return Finding{&familyCannotPack, {family.type}};
    if (run.software.transformers < *family.packsSince)
        return Finding{&packsInNewerRelease, {*family.packsSince}};
    return std::nullopt;
}

} // namespace

void dropUnsupportedKernels(Run& run)
{
    if (run.software.trainer == Trainer::Other) // it brings its own model code
        return;
    dropLiger(run);
    if (const auto obstacle = run.training.packing ? packingObstacle(run) : std::nullopt) {
        run.training.packing = false;
        run.findings.append(*obstacle);
    }
}

} // namespace headroom
