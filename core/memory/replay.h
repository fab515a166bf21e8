#pragma once

#include "core/memory/ledger.h"
#include "core/memory/modules.h"

namespace headroom {

// One replay's state. The fullest rank is followed through a step late in the run, when all state exists.
struct Replay {
    const Run& run;
    const ParameterTally& tally;
    const Behaviour behaviour;
    Ledger& ledger;
    ReplayNotes& notes;
    std::optional<Seconds> duration;

    bool accumulates() const { return run.training.gradAccum > 1; }
    // GPUs that hold the same weights, and so can share them out.
    double ranks() const
    {
        return std::max(1.0, static_cast<double>(run.gpus()) / static_cast<double>(run.modelParallel()));
    }
};

// A module, or a stretch of like layers, on the way through the model.
struct ModuleVisit {
    enum class Place { Embedding, Layer, Head };

    Place place;
    const ModuleParameters& parameters;
    double layers = 1; // more than one: stepped over, so an engine changes its totals and notes no instant
    bool first = false; // of the layers
    bool last = false;
};

// What a way of spreading the run over GPUs allocates, phase by phase. The passes call it around each module.
class EngineReplay {
public:
    explicit EngineReplay(Replay& replay);
    EngineReplay(const EngineReplay&) = delete;
    EngineReplay& operator=(const EngineReplay&) = delete;
    virtual ~EngineReplay() = default;

    virtual void load() = 0;
    virtual void init() = 0;
    virtual void beginTraining() = 0; // what exists from the first step on, and gradients of earlier micro-batches
    virtual void enterForward(const ModuleVisit& /*visit*/) {}
    virtual void endForward(Bytes /*returnedLogits*/) {}
    virtual Bytes referenceWeights() const; // DPO's frozen copy, at rest
    virtual Bytes gatheredReference() const { return {}; } // and what more it takes while it runs
    virtual void enterBackward(const ModuleVisit& /*visit*/) {}
    virtual bool keepsNewGradients() const = 0; // a module's new gradients stay while the rest of it runs
    virtual void leaveBackward(const ModuleVisit& visit) = 0;
    virtual void step() = 0; // ends with the gradients gone
    virtual void enterEvaluation() {}
    virtual void save() = 0;

protected:
    // Weights that are whole on the GPU.
    void holdWholeModel();

    Replay& m_replay;
    const Run& m_run;
    const ParameterTally& m_tally;
    const Behaviour& m_behaviour;
    Account& m_gpu;
    Account& m_host;
};

// Each makes its engine and hands it to replayPhases().
void replayDdp(Replay& replay);
void replayZero0(Replay& replay);
void replayZero12(Replay& replay);
void replayZero3(Replay& replay);
void replayFsdp(Replay& replay);

void replayPhases(Replay& replay, EngineReplay& engine);

Batch trainingBatch(const Run& run);

// What one layer hands to the next.
Bytes hiddenStates(const Replay& replay);

} // namespace headroom
