#include "core/memory/parametertally.h"

#include "core/model/family.h"

namespace headroom {
namespace {

// bitsandbytes quantize_4bit: half a byte, and a scale per block of 64, which double quantisation cuts to a byte.
Bytes quantizedSize(const TrainingSection<Filled>& training)
{
    if (training.weights == DType::Nf4)
        return Bytes{training.doubleQuant ? 0.5 + 1.0 / 64 + 4.0 / (64 * 256) : 0.5 + 4.0 / 64};
    return Bytes{training.weights == DType::Int8 ? 1.0 : 0.0};
}

ElementSizes elementSizesOf(const Run& run)
{
    const auto& training = run.training;
    ElementSizes sizes{.adapter = sizeOf(training.lora.dtype),
                       .quantized = quantizedSize(training),
                       .precision = sizeOf(training.precision),
                       .autocast = training.autocast};
    sizes.loaded = training.kbitUpcast ? fp32Size : sizeOf(loadedType(run));
    sizes.weight = sizes.loaded;
    // DeepSpeed engine._configure_distributed_model; FSDP's MixedPrecision.param_dtype
    if ((run.isDeepSpeed() && training.precision != DType::Fp32) || hasFsdpMixedPrecision(run)) {
        sizes.weight = sizes.precision;
        // A model that zero.Init built is not cast again, so adapters added later keep their type.
        if (!usesZeroInit(run) || training.objective == Objective::Dpo)
            sizes.adapter = sizes.precision;
    }
    // TRL peft_module_casting_to_bf16 leaves an unsharded 4-bit model's norms in fp32, and the hidden states follow.
    const bool wideNorms = training.weights == DType::Nf4 && training.precision == DType::Bf16 && training.autocast
        && run.strategy.engine == Engine::Ddp && run.software.trainer == Trainer::Transformers
        && Behaviour(run.software).widensQuantizedNorms();
    sizes.norm = wideNorms ? fp32Size : sizes.weight;
    sizes.residual = run.shape().family->normAfterEmbedding && training.autocast ? fp32Size : sizes.norm;
    return sizes;
}

class ParameterCounter {
public:
    ParameterCounter(const Run& run, ParameterTally& tally)
        : m_run(run)
        , m_shape(run.shape())
        , m_tally(tally)
        , m_rank(static_cast<double>(run.training.lora.rank))
    {
    }

    void countLayer(std::size_t index)
    {
        const LayerKind& kind = m_shape.kinds[index];
        const auto layers = static_cast<double>(kind.count);
        const bool fused = stacksExperts(m_run);
        ModuleParameters& unit = m_tally.layers[index];
        auto vectors = static_cast<double>(kind.vectors);
        for (const Matrix& matrix : kind.matrices) {
            const LocalMatrix local = localMatrix(m_run, matrix);
            const double weights = local.in * local.out * local.copies;
            // transformers 5 stacks the experts, and joins gate and up.
            const double perTensor =
                !fused || !isExpert(matrix.role) ? 1 : local.copies * (matrix.role == Role::ExpertDown ? 1 : 2);
            m_tally.largestMatrix = std::max(m_tally.largestMatrix, local.in * local.out * perTensor);
            vectors += matrix.bias ? local.out * local.copies : 0;
            if (!m_run.isLora())
                train(unit, {local.out * perTensor, local.in, layers * local.copies / perTensor, false, false}, layers);
            else
                (local.quantized ? unit.quantized : unit.frozen) += weights;
            if (m_run.adapters.on(index, matrix.role))
                adapt(unit, local.in, local.out, layers * local.copies, layers);
        }
        countVectors(unit, vectors, static_cast<double>(kind.vectors), layers);
        m_tally.all.add(unit, layers);
    }

    void countOuter()
    {
        const Adapters& adapters = m_run.adapters;
        const auto vocabulary = static_cast<double>(m_shape.vocabulary);
        const auto width = static_cast<double>(m_shape.embeddingWidth);
        const auto hidden = static_cast<double>(m_shape.hidden);
        const double headRows = vocabulary / static_cast<double>(m_shape.tied ? 1 : m_run.strategy.tensorParallel);
        ModuleParameters& embedding = m_tally.embedding;
        ModuleParameters& head = m_tally.head;
        countWhole(embedding, {vocabulary, width, 1, false, true}, adapters.trainsEmbedding);
        if (m_shape.positionRows > 0)
            countWhole(embedding, {static_cast<double>(m_shape.positionRows), hidden, 1, false, true},
                       adapters.trainsPositions);
        if (width != hidden)
            countWhole(embedding, {width, hidden, 2, false, false}, false);
        if (m_shape.layerInputWidth > 0)
            countLayerInputs();
        if (!m_shape.towers.matrices.empty())
            countTowers();
        if (!m_shape.tied)
            countWhole(head, {headRows, width, 1, false, false}, adapters.trainsHead);
        else if (adapters.trainsHead)
            train(head, {vocabulary, width, 1, false, false});
        else if (!m_run.isLora())
            m_tally.sharedWithHead = vocabulary * width;
        if (adapters.onEmbedding)
            adapt(embedding, vocabulary, width, 1, 1);
        if (adapters.onHead)
            adapt(head, width, vocabulary, 1, 1);
        countVectors(head, static_cast<double>(m_shape.outerVectors()),
                     static_cast<double>(m_shape.outerNorms * m_shape.normSize(m_shape.hidden)), 1);
        m_tally.all.add(embedding);
        m_tally.all.add(head);
        m_tally.largest = std::max(m_tally.largestMatrix, static_cast<double>(m_shape.largestTable()));
    }

private:
    void countLayerInputs()
    {
        const auto inputs = static_cast<double>(m_shape.layerInputs());
        const auto hidden = static_cast<double>(m_shape.hidden);
        ModuleParameters& embedding = m_tally.embedding;
        countWhole(embedding, {static_cast<double>(m_shape.layerInputVocabulary), inputs, 1, false, true}, false);
        countWhole(embedding, {inputs, hidden, 1, false, false}, false);
        if (m_run.adapters.onLayerInputs)
            adapt(embedding, hidden, inputs, 1, 1);
    }

    // They get no gradient, and so no state from torch's optimizers. DeepSpeed's flat partitions hold them regardless.
    void countTowers()
    {
        ModuleParameters& unit = m_tally.towers;
        for (const Matrix& matrix : m_shape.towers.matrices)
            unit.quantized += isQuantized(m_run.training.weights) ? static_cast<double>(matrix.weights()) : 0;
        const double plain = static_cast<double>(m_shape.towers.parameters()) - unit.quantized;
        const auto adapters = static_cast<double>(towerAdapterWeights(m_run));
        const double trainable = m_run.isLora() ? adapters : plain;
        const auto width = static_cast<double>(m_shape.towers.matrices.front().in);
        unit.frozen = m_run.isLora() ? plain : 0;
        if (!m_run.isDeepSpeed())
            unit.frozen += trainable * (m_run.isLora() ? m_tally.sizes.adapter / m_tally.sizes.weight : 1);
        else if (trainable > 0)
            train(unit, {m_rank, width, trainable / (m_rank * width), m_run.isLora(), false});
        m_tally.all.add(unit);
    }

    void train(ModuleParameters& unit, const TensorGroup& group, double layers = 1)
    {
        (group.adapter ? unit.adapters : unit.whole) += group.elements() * group.count / layers;
        m_tally.largestTrainable = std::max(m_tally.largestTrainable, group.elements());
        m_tally.trainable.append(group);
    }

    void adapt(ModuleParameters& unit, double in, double out, double count, double layers)
    {
        train(unit, {m_rank, in, count, true, false}, layers);
        train(unit, {out, m_rank, count, true, false}, layers);
    }

    // PEFT's modules_to_save trains a copy beside the frozen original.
    void countWhole(ModuleParameters& unit, const TensorGroup& group, bool alsoTrained)
    {
        unit.frozen += m_run.isLora() ? group.elements() * group.count : 0;
        if (!m_run.isLora() || alsoTrained)
            train(unit, group);
    }

    void countVectors(ModuleParameters& unit, double vectors, double norms, double layers)
    {
        const auto hidden = static_cast<double>(m_shape.hidden);
        const double trained = !m_run.isLora() ? vectors : m_run.adapters.trainsNorms ? norms : 0;
        unit.frozen += m_run.isLora() ? vectors : 0;
        if (trained > 0)
            train(unit, {hidden, 1, layers * trained / hidden, false, false}, layers);
    }

    const Run& m_run;
    const Shape& m_shape;
    ParameterTally& m_tally;
    double m_rank;
};

} // namespace

void ModuleParameters::add(const ModuleParameters& other, double times)
{
    frozen += other.frozen * times;
    quantized += other.quantized * times;
    whole += other.whole * times;
    adapters += other.adapters * times;
}

double expertWeights(const Shape& shape)
{
    double weights = 0;
    for (const LayerKind& kind : shape.kinds) {
        for (const Matrix& matrix : kind.matrices)
            weights += isExpert(matrix.role) ? static_cast<double>(matrix.weights() * kind.count) : 0;
    }
    return weights;
}

LocalMatrix localMatrix(const Run& run, const Matrix& matrix)
{
    // transformers replace_with_bnb_linear takes only Linear modules.
    LocalMatrix local{static_cast<double>(matrix.in), static_cast<double>(matrix.out),
                      static_cast<double>(matrix.copies),
                      isQuantized(run.training.weights) && isLinearModule(run, matrix.role)};
    if (run.strategy.expertParallel > 1 && isExpert(matrix.role)) {
        local.copies /= static_cast<double>(run.strategy.expertParallel);
    } else if (run.strategy.tensorParallel > 1) {
        // base_model_tp_plan: rowwise, left whole, or colwise
        const Role role = matrix.role;
        if (role == Role::Output || role == Role::Down || role == Role::ExpertDown)
            local.in /= static_cast<double>(run.strategy.tensorParallel);
        else if (role != Role::Router && role != Role::SharedExpertGate && role != Role::QueryDown
                 && role != Role::KvDown)
            local.out /= static_cast<double>(run.strategy.tensorParallel);
    }
    return local;
}

ParameterTally tallyParameters(const Run& run)
{
    ParameterTally tally;
    tally.sizes = elementSizesOf(run);
    ParameterCounter counter(run, tally);
    for (std::size_t index = 0; index < run.shape().kinds.size(); ++index)
        counter.countLayer(index);
    counter.countOuter();
    return tally;
}

} // namespace headroom
