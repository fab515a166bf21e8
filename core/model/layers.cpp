#include "core/model/layers.h"

#include "core/base/json.h"
#include "core/base/tr.h"
#include "core/model/family.h"

namespace headroom {
namespace {

class LayerBuilder {
public:
    LayerBuilder(const Shape& shape, const ConfigReader& config, LayerKind& kind)
        : m_shape(shape)
        , m_family(*shape.family)
        , m_names(m_family.modules)
        , m_config(config)
        , m_kind(kind)
    {
    }

    void build()
    {
        const Block block = m_shape.block;
        addNorms(block == Block::Sandwich ? 4 : block == Block::Parallel ? 1 : 2, m_shape.hidden);
        if (m_kind.linear)
            addDeltaRule();
        else
            addSoftmaxAttention();
        if (!m_kind.routed || m_family.mixture == Mixture::BesideMlp)
            addMlp();
        if (m_kind.routed)
            addExperts();
        if (m_shape.layerInputWidth > 0) {
            add(Role::LayerInputGate, "per_layer_input_gate", m_shape.hidden, m_shape.layerInputWidth, false);
            add(Role::LayerInputProjection, "per_layer_projection", m_shape.layerInputWidth, m_shape.hidden, false);
            addNorms(1, m_shape.hidden);
        }
    }

private:
    bool hasBias(const char* rule) const
    {
        return rule && (rule == std::string_view("always") || m_config.flagOr({rule}, false));
    }

    void addVector(Count size)
    {
        m_kind.vectors += size;
        ++m_kind.vectorTensors;
    }

    void addNorms(int count, Count width)
    {
        for (Count vector = 0; vector < count * m_shape.normSize(1); ++vector)
            addVector(width);
    }

    void add(Role role, const QString& path, Count in, Count out, bool bias, Count copies = 1)
    {
        m_kind.matrices.push_back({role, path, in, out, bias, copies});
    }

    void addAttention(Role role, const char* name, Count in, Count out, bool bias)
    {
        add(role, QString(m_names.attention) + '.' + name, in, out, bias);
    }

    void addSoftmaxAttention()
    {
        if (m_family.latentAttention)
            addLatentProjections();
        else
            addProjections();
        addAttention(Role::Output, m_names.output, m_shape.heads * m_kind.valueHeadSize, m_shape.hidden,
                     hasBias(m_family.biases.output));
        if (m_family.softmax == Softmax::WithSinks)
            addVector(m_shape.heads);
    }

    void addProjections()
    {
        const Count queries = m_shape.heads * m_kind.headSize;
        const Count keys = m_kind.kvHeads * m_kind.headSize;
        const bool bias = hasBias(m_family.biases.qkv);
        if (m_names.fusedQkv) {
            addAttention(Role::Qkv, m_names.fusedQkv, m_shape.hidden, queries + 2 * keys, bias);
        } else {
            addAttention(Role::Query, "q_proj", m_shape.hidden, m_family.gatesAttention ? 2 * queries : queries, bias);
            if (!m_kind.sharesKeys)
                addAttention(Role::Key, "k_proj", m_shape.hidden, keys, bias);
            if (!m_kind.sharesKeys && !m_kind.valuesAreKeys)
                addAttention(Role::Value, "v_proj", m_shape.hidden, keys, bias);
        }
        if (m_shape.qkNorm == QkNorm::PerHead || m_shape.qkNorm == QkNorm::Whole) {
            const bool whole = m_shape.qkNorm == QkNorm::Whole;
            addNorms(1, whole ? queries : m_kind.headSize);
            addNorms(m_kind.sharesKeys ? 0 : 1, whole ? keys : m_kind.headSize);
        }
    }

    void addDeltaRule()
    {
        const DeltaRuleShape& delta = m_shape.deltaRule;
        const Count hidden = m_shape.hidden;
        if (m_family.fusesDeltaProjections) {
            add(Role::Qkv, "linear_attn.in_proj_qkvz", hidden, delta.mixedWidth() + delta.valueWidth(), false);
            add(Role::Beta, "linear_attn.in_proj_ba", hidden, 2 * delta.valueHeads, false);
        } else {
            add(Role::Qkv, "linear_attn.in_proj_qkv", hidden, delta.mixedWidth(), false);
            add(Role::OutputGate, "linear_attn.in_proj_z", hidden, delta.valueWidth(), false);
            add(Role::Beta, "linear_attn.in_proj_b", hidden, delta.valueHeads, false);
            add(Role::Decay, "linear_attn.in_proj_a", hidden, delta.valueHeads, false);
        }
        add(Role::Output, "linear_attn.out_proj", delta.valueWidth(), hidden, false);
        addVector(delta.mixedWidth() * delta.convolution);
        addVector(delta.valueHeads); // dt_bias
        addVector(delta.valueHeads); // A_log
        addNorms(1, delta.valueSize);
    }

    void addLatentProjections()
    {
        const bool bias = hasBias(m_family.biases.qkv);
        const Count queries = m_shape.heads * m_shape.headSize;
        if (const Count rank = m_config.sizeOr({"q_lora_rank"}, 0)) {
            addAttention(Role::QueryDown, "q_a_proj", m_shape.hidden, rank, bias);
            addNorms(1, rank);
            addAttention(Role::Query, "q_b_proj", rank, queries, false);
        } else {
            addAttention(Role::Query, "q_proj", m_shape.hidden, queries, false);
        }
        const Count rank = m_config.size({"kv_lora_rank"});
        addAttention(Role::KvDown, "kv_a_proj_with_mqa", m_shape.hidden, rank + m_shape.rotarySize, bias);
        addNorms(1, rank);
        addAttention(Role::KvUp, "kv_b_proj", rank,
                     m_shape.heads * (m_shape.headSize - m_shape.rotarySize + m_shape.valueHeadSize), false);
    }

    void addMlp()
    {
        const bool bias = hasBias(m_family.biases.mlp);
        const bool doubled = m_kind.sharesKeys && m_config.flagOr({"use_double_wide_mlp"}, false);
        const Count width = m_shape.intermediate * (doubled ? 2 : 1);
        if (m_family.mlp == Mlp::Gated)
            add(Role::Gate, m_names.gate, m_shape.hidden, width, bias);
        add(Role::Up, m_names.up, m_shape.hidden, m_family.mlp == Mlp::FusedGated ? 2 * width : width, bias);
        add(Role::Down, m_names.down, width, m_shape.hidden, bias);
    }

    void addExperts()
    {
        const bool bias = hasBias(m_family.biases.mlp);
        const Count hidden = m_shape.hidden;
        const Count width =
            m_config.sizeOr({"moe_intermediate_size"}, m_config.sizeOr({"intermediate_size"}, m_shape.intermediate));
        const QString experts = "mlp.experts.0.";
        add(Role::Router, m_names.router, hidden, m_shape.experts, bias);
        add(Role::ExpertGate, experts + m_names.expert[0], hidden, width, bias, m_shape.experts);
        add(Role::ExpertUp, experts + m_names.expert[1], hidden, width, bias, m_shape.experts);
        add(Role::ExpertDown, experts + m_names.expert[2], width, hidden, bias, m_shape.experts);

        if (m_family.mixture == Mixture::BesideMlp) {
            addNorms(3, hidden);
            addVector(hidden); // the router's scales
            addVector(m_shape.experts);
        }

        const Count shared =
            m_config.sizeOr({"shared_expert_intermediate_size"}, width * m_config.sizeOr({"n_shared_experts"}, 0, 64));
        if (!m_names.sharedExpert || shared == 0)
            return;
        const QString prefix = m_names.sharedExpert;
        add(Role::Gate, prefix + ".gate_proj", hidden, shared, bias);
        add(Role::Up, prefix + ".up_proj", hidden, shared, bias);
        add(Role::Down, prefix + ".down_proj", shared, hidden, bias);
        if (m_family.gatedSharedExpert)
            add(Role::SharedExpertGate, "mlp.shared_expert_gate", hidden, 1, false);
    }

    const Shape& m_shape;
    const Family& m_family;
    const ModuleNames& m_names;
    const ConfigReader& m_config;
    LayerKind& m_kind;
};

bool layerSlides(const Shape& shape, const ConfigReader& config, Count layer)
{
    if (shape.slidingWindow == 0)
        return false;
    if (const Json& type = config.forLayer("layer_types", layer); !type.is_null())
        return type == "sliding_attention";
    switch (shape.family->sliding) {
    case SlidingLayers::None: return false;
    case SlidingLayers::All: return true;
    case SlidingLayers::AllButEveryNth:
        return (layer + 1) % config.size({"sliding_window_pattern", "_sliding_window_pattern"}) != 0;
    case SlidingLayers::FromMaxWindowLayers:
        return config.flagOr({"use_sliding_window"}, false) && layer >= config.sizeOr({"max_window_layers"}, 0);
    }
    return false;
}

bool layerRoutes(const Shape& shape, const ConfigReader& config, Count layer)
{

    return shape.experts > 0 && layer >= config.sizeOr({"first_k_dense_replace"}, 0)
        && (layer + 1) % config.sizeOr({"decoder_sparse_step"}, 1) == 0 && !config.listsLayer("mlp_only_layers", layer);
}

} // namespace

void buildLayers(Shape& shape, const ConfigReader& config)
{
    for (Count layer = 0; layer < shape.layers; ++layer) {
        LayerTraits wanted{.sliding = layerSlides(shape, config, layer),
                           .routed = layerRoutes(shape, config, layer),
                           .kvHeads = shape.kvHeads,
                           .headSize = shape.headSize,
                           .valueHeadSize = shape.valueHeadSize};
        if (shape.family->adjustLayer)
            shape.family->adjustLayer(wanted, shape, config, layer);
        auto kind = std::ranges::find_if(shape.kinds, [&](const LayerTraits& traits) { return traits == wanted; });
        if (kind == shape.kinds.end() && shape.kinds.size() == maxLayerKinds) {
            config.refuse("layer_types", Tr::tr("Headroom follows at most %1 kinds of layer.").arg(maxLayerKinds));
            return;
        }
        if (kind == shape.kinds.end()) {
            kind = shape.kinds.insert(kind, LayerKind{wanted});
            LayerBuilder(shape, config, *kind).build();
        }
        ++kind->count;
        shape.kindOfLayer.push_back(kind - shape.kinds.begin());
    }
    shape.layerSpans = layerSpansOf(shape.kindOfLayer);

    // In doubles, as the point is to stop before whole numbers overflow.
    constexpr double maxParameters = 1e14;
    double parameters = 0;
    for (const LayerKind& kind : shape.kinds) {
        for (const Matrix& m : kind.matrices)
            parameters +=
                static_cast<double>(m.in) * static_cast<double>(m.out) * static_cast<double>(m.copies * kind.count);
    }
    if (parameters > maxParameters)
        config.refuse("hidden_size", Tr::tr("these sizes give more than 10^14 parameters."));
}

} // namespace headroom
