#include "core/memory/replay.h"

#include "core/memory/host.h"

namespace headroom {
namespace {

using Place = Visit::Place;

// torch parseChosenWorkspaceSize
Bytes cublasWorkspace(const Replay& replay)
{
    if (!replay.behaviour.countsCublasWorkspace())
        return {};
    return replay.run.hardware.gpu.computeCapability >= 9 ? MiB * 32 : KiB * 8320;
}

// Forward and backward of the heaviest micro-batch: with accumulation, one that is not the first.
class Passes {
public:
    Passes(Replay& replay, EngineReplay& engine)
        : m_replay(replay)
        , m_run(replay.run)
        , m_census(replay.census)
        , m_route(m_run.shape().route)
        , m_engine(engine)
        , m_gpu(replay.ledger.gpu)
        , m_batch(trainingBatch(m_run))
        , m_head(headCost(m_run, m_census.sizes, m_batch, m_run.training.loss))
        , m_shared(sharedCost(m_run, m_census.sizes, m_batch))
        , m_hidden(hiddenStates(replay))
    {
        for (std::size_t kind = 0; kind < m_run.shape().kinds.size(); ++kind)
            m_layers[kind] = layerCost(m_run, m_census.sizes, m_batch, kind, true);
        // Under frozen embeddings the first layer keeps less. Checkpointing makes their output require a gradient.
        const bool startsFrozen =
            m_census.embedding.trainable() == 0 && m_run.training.checkpointing == Checkpointing::None;
        m_firstLayer = startsFrozen ? layerCost(m_run, m_census.sizes, m_batch, m_route.front().kind, false)
                                    : m_layers[m_route.front().kind];
    }

    void forward()
    {
        m_gpu.hold(Item::BatchTensors, m_shared.inForward + m_shared.untilBackwardEnds);
        m_engine.enterForward({Place::Embedding, m_census.embedding});
        for (std::size_t index = 0; index < m_route.size(); ++index) {
            const Visit visit = visitAt(index);
            const LayerCost& cost = costAt(index);
            m_engine.enterForward(visit);
            if (visit.layers == 1)
                m_gpu.flash(Item::WorkingSet, 1, cost.forwardPeak);
            keep(cost, visit.layers);
            m_gpu.add(Item::ForwardOnly, cost.keptInForward * visit.layers);
        }
        m_replay.ledger.host.hold(Item::SavedActivations, m_layersKept, pinnedSize(m_layers[0].offloaded));

        m_gpu.hold(Item::BatchTensors, m_shared.untilBackwardEnds);
        m_engine.enterForward({Place::Head, m_census.head});
        holdHead(m_head.profile.forwardPeak);
        m_gpu.instant();
        holdHead(m_head.profile.kept);
        m_engine.endForward(m_head.returnedLogits);
        m_gpu.release(Item::ForwardOnly);
        if (runsReference(m_run))
            runReference();
    }

    void backward()
    {
        const bool piles = m_engine.pilesGradients();
        // Autograd sums in place, unless the first gradient is a view, as an uncast matrix product's is.
        const Sizes& sizes = m_census.sizes;
        const Bytes tied =
            sizes.matmul(sizes.weight) == sizes.weight ? sizes.weight * m_census.sharedWithHead : Bytes{};
        m_gpu.hold(Item::ReturnedLogits, m_run.software.keepsLogits ? m_head.returnedLogits : Bytes{});
        const Visit head{Place::Head, m_census.head};
        m_engine.enterBackward(head);
        holdHead(m_head.profile.piling.activations);
        m_gpu.flash(Item::NewGradients, 1, m_head.profile.piling.gradients);
        m_gpu.release(Item::Logits);
        m_gpu.hold(Item::TiedGradient, m_census.sharedWithHead, m_census.sizes.weight);
        m_gpu.hold(Item::WorkingSet, m_hidden);
        m_engine.leaveBackward(head);

        for (std::size_t index = m_route.size(); index-- > 0;) {
            const Visit visit = visitAt(index);
            const LayerCost& cost = costAt(index);
            keep(cost, -visit.layers);
            m_engine.enterBackward(visit);
            if (visit.layers == 1) {
                const Widest& widest = piles ? cost.piling : cost.draining;
                m_gpu.hold(Item::WorkingSet, widest.activations);
                m_gpu.flash(Item::NewGradients, 1, widest.gradients);
                m_gpu.hold(Item::WorkingSet, m_hidden);
            }
            if (cost.leftByRecomputation.count > 0)
                m_gpu.add(Item::RecomputedLeftovers, cost.leftByRecomputation * visit.layers);
            m_engine.leaveBackward(visit);
        }

        // embedding_dense_backward makes a whole gradient; a tied one is then summed into a third.
        const Visit embedding{Place::Embedding, m_census.embedding};
        m_engine.enterBackward(embedding);
        m_gpu.flash(Item::NewGradients, 1, m_census.trainableBytes(m_census.embedding));
        m_gpu.release(Item::WorkingSet);
        m_gpu.flash(Item::NewGradients, 1, m_census.trainableBytes(m_census.embedding) + tied);
        m_gpu.release(Item::TiedGradient);
        m_gpu.release(Item::BatchTensors);
        m_gpu.release(Item::SavedActivations);
        m_engine.leaveBackward(embedding);
    }

    void noteTemporaries(ReplayNotes& notes) const
    {
        const LayerCost& layer = m_layers[m_route.back().kind];
        const Bytes inLayer = layer.draining.total();
        const Bytes inHead = m_head.profile.piling.total();
        notes.largestTemporary = std::max(inLayer, inHead);
        notes.secondTemporary = std::min(inLayer, inHead);
    }

private:
    // TRL DPOTrainer._compute_loss runs the reference after the policy, whose activations stay.
    void runReference()
    {
        m_gpu.hold(Item::ReferenceGathered, copiesReference(m_run) ? m_engine.gatheredReference() : Bytes{});
        Bytes widest = m_head.profile.peakWithoutSaving;
        // TRL wraps an FSDP reference itself, so nothing widens its logits. It copies them once, to shift them.
        if (m_run.isFsdp() && copiesReference(m_run) && m_head.returnedLogits.count > 0)
            widest = std::min(widest, m_head.hiddenStates + m_head.returnedLogits * 2);
        for (const LayerCost& layer : m_layers)
            widest = std::max(widest, layer.peakWithoutSaving + m_hidden);
        m_gpu.flash(Item::ReferencePass, 1, widest);
        m_gpu.release(Item::ReferenceGathered);
    }

    Visit visitAt(std::size_t index) const
    {
        const Stretch& stretch = m_route[index];
        return {Place::Layer, m_census.layers[stretch.kind], static_cast<double>(stretch.layers), index == 0,
                index + 1 == m_route.size()};
    }

    const LayerCost& costAt(std::size_t index) const
    {
        return index == 0 ? m_firstLayer : m_layers[m_route[index].kind];
    }

    void keep(const LayerCost& cost, double layers)
    {
        m_layersKept += layers;
        m_kept += cost.kept * layers;
        m_gpu.hold(Item::SavedActivations, m_layersKept, m_layersKept > 0 ? m_kept / m_layersKept : Bytes{});
    }

    void holdHead(Bytes total)
    {
        const Bytes hidden = std::min(total, m_head.hiddenStates);
        const double logits = m_batch.tokens() * static_cast<double>(m_run.shape().vocabulary);
        m_gpu.hold(Item::WorkingSet, hidden);
        m_gpu.hold(Item::Logits, logits, (total - hidden) / logits);
    }

    Replay& m_replay;
    const Run& m_run;
    const Census& m_census;
    const std::vector<Stretch>& m_route;
    EngineReplay& m_engine;
    Account& m_gpu;
    Batch m_batch;
    HeadCost m_head;
    SharedCost m_shared;
    Bytes m_hidden;
    std::array<LayerCost, mostLayerKinds> m_layers;
    LayerCost m_firstLayer;
    double m_layersKept = 0;
    Bytes m_kept;
};

// Trainer.prediction_step: nothing is saved, and the logits are whole whatever the training loss is.
void evaluate(Replay& replay, EngineReplay& engine)
{
    const Run& run = replay.run;
    const Sizes& sizes = replay.census.sizes;
    Account& gpu = replay.ledger.gpu;
    Batch batch = trainingBatch(run);
    batch.sequences *= static_cast<double>(run.workload.evalBatch) / static_cast<double>(run.training.microBatch);
    engine.enterEvaluation();
    if (sizes.autocast && sizes.weight != sizes.precision)
        gpu.hold(Item::ForwardOnly,
                 replay.census.all.trainable() - replay.census.embedding.trainable() + replay.census.sharedWithHead,
                 sizes.precision);
    const SharedCost shared = sharedCost(run, sizes, batch);
    gpu.hold(Item::BatchTensors, shared.inForward + shared.untilBackwardEnds);
    for (std::size_t kind = 0; kind < run.shape().kinds.size(); ++kind)
        gpu.flash(Item::WorkingSet, 1, layerCost(run, sizes, batch, kind, false).peakWithoutSaving);
    gpu.release(Item::BatchTensors);
    const double logits = batch.tokens() * static_cast<double>(run.shape().vocabulary);
    gpu.flash(Item::Logits, logits, headCost(run, sizes, batch, Loss::Standard).profile.peakWithoutSaving / logits);
    for (const Item item : {Item::ForwardOnly, Item::GatheredWeights, Item::GatheredRoot})
        gpu.release(item);
}

} // namespace

EngineReplay::EngineReplay(Replay& replay)
    : m_replay(replay)
    , m_run(replay.run)
    , m_census(replay.census)
    , m_behaviour(replay.behaviour)
    , m_gpu(replay.ledger.gpu)
    , m_host(replay.ledger.host)
{
}

void EngineReplay::holdWholeModel()
{
    const Sizes& sizes = m_census.sizes;
    m_gpu.hold(Item::Weights, m_census.all.whole, sizes.weight);
    m_gpu.hold(Item::FrozenWeights, m_census.all.frozen, sizes.weight);
    m_gpu.hold(Item::QuantisedWeights, m_census.all.quantised, sizes.quantised);
    m_gpu.hold(Item::Adapters, m_census.all.adapters, sizes.adapter);
}

Bytes EngineReplay::referenceWeights() const
{
    return m_census.bytes(m_census.all) - m_census.sizes.adapter * m_census.all.adapters;
}

Bytes hiddenStates(const Replay& replay)
{
    return replay.census.sizes.stream * trainingBatch(replay.run).tokens()
        * static_cast<double>(replay.run.shape().hidden);
}

Batch trainingBatch(const Run& run)
{
    return {sequencesPerMicroBatch(run),
            static_cast<double>(run.training.seqLen) / static_cast<double>(run.strategy.sequenceParallel)};
}

void replayPhases(Replay& replay, EngineReplay& engine)
{
    Ledger& ledger = replay.ledger;
    startProcesses(replay);
    engine.load();

    ledger.enter(Phase::Init);
    connectProcesses(replay);
    engine.init();
    if (copiesReference(replay.run))
        ledger.gpu.hold(Item::ReferenceModel, engine.referenceWeights());

    ledger.enter(Phase::Forward);
    startLoaders(replay);
    ledger.gpu.hold(Item::CublasWorkspace, 2, cublasWorkspace(replay)); // the forward and the autograd thread
    engine.beginTraining();
    Passes passes(replay, engine);
    passes.forward();

    ledger.enter(Phase::Backward);
    passes.backward();
    passes.noteTemporaries(replay.notes);

    ledger.enter(Phase::Step);
    engine.step();
    ledger.gpu.release(Item::ReturnedLogits);

    if (replay.run.workload.evalBatch > 0) {
        ledger.enter(Phase::Eval);
        evaluate(replay, engine);
    }
    if (replay.run.workload.save != Save::None) {
        ledger.enter(Phase::Save);
        engine.save();
    }
    ledger.close();
}

} // namespace headroom
