#include "core/model/towers.h"

#include "core/base/json.h"

namespace headroom {
namespace {

// Limits that keep every product far from overflow.
constexpr Count widestTower = Count{1} << 17;
constexpr Count maxTowerParts = 1024;

void addLinear(Towers& towers, const QString& path, Count in, Count out, bool bias = false, Count layers = 1)
{
    towers.matrices.push_back({.path = path, .in = in, .out = out, .bias = bias, .copies = layers});
}

// Gemma4ClippableLinear holds the real module as `linear`.
void addClippable(Towers& towers, const QString& path, Count in, Count out, Count layers)
{
    addLinear(towers, path + ".linear", in, out, false, layers);
}

// Gemma4VisionModel, and its Gemma4MultimodalEmbedder
void addGemma4Vision(Shape& shape, const ConfigReader& config)
{
    Towers& towers = shape.towers;
    const Count hidden = config.sizeOr({"hidden_size"}, 768, widestTower);
    const Count inner = config.sizeOr({"intermediate_size"}, 3072, widestTower);
    const Count layers = config.sizeOr({"num_hidden_layers"}, 16, maxTowerParts);
    const Count head = config.sizeOr({"head_dim"}, 64, maxTowerParts);
    const Count queries = head * config.sizeOr({"num_attention_heads"}, 12, maxTowerParts);
    const Count keys = head * config.sizeOr({"num_key_value_heads"}, 12, maxTowerParts);
    const Count patch = config.sizeOr({"patch_size"}, 16, maxTowerParts);
    addLinear(towers, "patch_embedder.input_proj", 3 * patch * patch, hidden);
    addClippable(towers, "self_attn.q_proj", hidden, queries, layers);
    addClippable(towers, "self_attn.k_proj", hidden, keys, layers);
    addClippable(towers, "self_attn.v_proj", hidden, keys, layers);
    addClippable(towers, "self_attn.o_proj", queries, hidden, layers);
    addClippable(towers, "mlp.gate_proj", hidden, inner, layers);
    addClippable(towers, "mlp.up_proj", hidden, inner, layers);
    addClippable(towers, "mlp.down_proj", inner, hidden, layers);
    addLinear(towers, "embed_vision.embedding_projection", hidden, shape.hidden);
    towers.others += 2 * config.sizeOr({"position_embedding_size"}, 10'240) * hidden + layers * (4 * hidden + 2 * head);
}

// Gemma4AudioModel, and its Gemma4MultimodalEmbedder
void addGemma4Audio(Shape& shape, const ConfigReader& config)
{
    Towers& towers = shape.towers;
    const Count hidden = config.sizeOr({"hidden_size"}, 1024, widestTower);
    const Count layers = config.sizeOr({"num_hidden_layers"}, 12, maxTowerParts);
    const Count head = hidden / config.sizeOr({"num_attention_heads"}, 8, maxTowerParts);
    const Count output = config.sizeOr({"output_proj_dims"}, 1536, widestTower);
    const auto channels = [&](Count index, Count usual) {
        return std::clamp<Count>(wholeNumber(config.forLayer("subsampling_conv_channels", index)).value_or(usual), 1,
                                 widestTower);
    };
    const Count first = channels(0, 128);
    const Count second = channels(1, 32);
    addLinear(towers, "subsample_conv_projection.input_proj_linear", first / 4 * second, hidden);
    addClippable(towers, "ffw_layer_1", hidden, 4 * hidden, 2 * layers);
    addClippable(towers, "ffw_layer_2", 4 * hidden, hidden, 2 * layers);
    for (const char* name : {"self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj", "self_attn.post"})
        addClippable(towers, name, hidden, hidden, layers);
    addLinear(towers, "self_attn.relative_k_proj", hidden, hidden, false, layers);
    addClippable(towers, "lconv1d.linear_start", hidden, 2 * hidden, layers);
    addClippable(towers, "lconv1d.linear_end", hidden, hidden, layers);
    addLinear(towers, "audio_tower.output_proj", hidden, output, true);
    addLinear(towers, "embed_audio.embedding_projection", output, shape.hidden);
    // Two 3 x 3 convolutions with a norm each; in each layer nine norms, a depthwise convolution and per_dim_scale.
    const Count kernel = config.sizeOr({"conv_kernel_size"}, 5, maxTowerParts);
    towers.others += 9 * first * (1 + second) + first + second + layers * ((9 + kernel) * hidden + head);
}

} // namespace

// SiglipVisionModel and Gemma3MultiModalProjector
void readGemma3Towers(Shape& shape, const ConfigReader& config)
{
    const ConfigReader vision(config, "vision_config", config.value({"vision_config"}));
    Towers& towers = shape.towers;
    const Count hidden = vision.sizeOr({"hidden_size"}, 768, widestTower);
    const Count inner = vision.sizeOr({"intermediate_size"}, 3072, widestTower);
    const Count layers = vision.sizeOr({"num_hidden_layers"}, 12, maxTowerParts);
    const Count patch = vision.sizeOr({"patch_size"}, 16, maxTowerParts);
    const Count side = vision.sizeOr({"image_size"}, 224, widestTower) / patch;
    const Count pooling = vision.flagOr({"vision_use_head"}, true) ? 1 : 0;
    for (const char* name : {"self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"})
        addLinear(towers, name, hidden, hidden, true, layers);
    addLinear(towers, "self_attn.out_proj", hidden, hidden, true, layers + pooling);
    addLinear(towers, "mlp.fc1", hidden, inner, true, layers + pooling);
    addLinear(towers, "mlp.fc2", inner, hidden, true, layers + pooling);
    const Count embeddings = vision.sizeOr({"num_channels"}, 3, maxTowerParts) * patch * patch + 1 + side * side;
    const Count norms = 2 * (2 * layers + 1);
    const Count poolingHead = pooling * (3 * hidden + 6); // its probe, packed projections and norm
    const Count projector = shape.hidden + 1;
    towers.others = hidden * (embeddings + norms + poolingHead + projector);
}

void readGemma4Towers(Shape& shape, const ConfigReader& config)
{
    if (const Json& vision = config.value({"vision_config"}); !vision.is_null())
        addGemma4Vision(shape, ConfigReader(config, "vision_config", vision));
    if (const Json& audio = config.value({"audio_config"}); !audio.is_null())
        addGemma4Audio(shape, ConfigReader(config, "audio_config", audio));
}

} // namespace headroom
