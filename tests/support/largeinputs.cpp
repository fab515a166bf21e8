#include "tests/support/largeinputs.h"

namespace headroom::testing {
namespace {

// `pattern` so many times, with another word for each "@".
QByteArray numbered(const QByteArray& pattern, Count count, const char* separator = "")
{
    QByteArray text;
    for (Count index = 0; index < count; ++index)
        text += (index > 0 ? separator : "") + QByteArray(pattern).replace("@", QByteArray::number(index, 36));
    return text;
}

QByteArray planHolding(const QByteArray& members, const QByteArray& model = R"("Llama-2-7b-hf")")
{
    return R"({"model": )" + model + R"(, "hardware": {"gpu": "A100-SXM4-40GB", "gpus_per_node": 2})" + members + '}';
}

QByteArray planOfModel(Count layers, const QByteArray& members)
{
    return planHolding({},
                       R"({"model_type": "qwen3_moe", "vocab_size": 1000, "hidden_size": 64, "intermediate_size": 64,)"
                       R"("num_attention_heads": 4, "num_experts": 4, "num_experts_per_tok": 2, "num_hidden_layers": )"
                           + QByteArray::number(layers) + ',' + members + '}');
}

// JSON that no rule of a plan limits.
QByteArray inventoryHolding(const QByteArray& findings)
{
    return R"({"machines": [], "findings": )" + findings + '}';
}

QByteArray aliasLevels(Count levels)
{
    QByteArray text = "per_device_train_batch_size: 2\nbf16: true\nl0: &l0 [a, b]\n";
    for (Count level = 1; level <= levels; ++level)
        text += QStringLiteral("l%1: &l%1 [*l%2, *l%2]\n").arg(level).arg(level - 1).toUtf8();
    return text;
}

const QByteArray trainerYaml = "per_device_train_batch_size: 2\nbf16: true\n";
const QByteArray oneNode = "node slots=8\n";
constexpr Count sixteenMib = 16 << 20;

const LargeInput inputs[] = {
    {"a plan's bytes", "estimate", ".json", [](Count n) { return planHolding({}).leftJustified(n); }, sixteenMib,
     sixteenMib + 1, "larger than the limit of 16 MiB"},
    {"a batch's line", "estimate --batch", ".jsonl", [](Count n) { return planHolding({}).leftJustified(n); },
     sixteenMib, sixteenMib + 1, "line 1: larger than the limit of 16 MiB"},
    {"JSON levels", "inventory", ".json",
     [](Count n) { return inventoryHolding(QByteArray(n - 1, '[') + QByteArray(n - 1, ']')); }, 64, 8'000'000,
     "more than 64 levels"},
    {"JSON keys", "inventory", ".json",
     [](Count n) { return inventoryHolding('{' + numbered(R"("key@":0)", n, ",") + '}'); }, 4096, 4097,
     "more than 4,096 keys"},
    {"JSON values, in the widest objects", "inventory", ".json",
     [](Count n) {
         const QByteArray object = '{' + numbered(R"("key@":0)", 3999, ",") + '}';
         return inventoryHolding('[' + numbered(object, n / 4000, ",") + ']');
     },
     999'000, 1'000'000, "more than 1,000,000 values"},
    {"a name", "search", ".json",
     [](Count n) -> QByteArray { return planHolding(R"(, "name": ")" + QByteArray(n, 'a') + '"'); }, 4096, 4097,
     "name: longer than the limit of 4 KiB"},
    {"LoRA targets", "proposal", ".json",
     [](Count n) {
         return planHolding(R"(, "training": {"method": "lora", "lora": {"targets": ["q_proj", )"
                            + numbered(R"("@")", n - 1, ",") + "]}}");
     },
     1024, 1025, "training.lora.targets: it has more than 1,024 values"},
    {"arguments in one string", "export --format launch", ".json",
     [](Count n) { return planHolding(R"(, "launch": {"args": ")" + numbered("--@ ", n) + "\"}"); }, 1024, 1025,
     "launch.args: it has more than 1,024 values"},
    {"unknown DeepSpeed keys", "proposal", ".json",
     [](Count n) {
         return planHolding(R"(, "strategy": {"zero_stage": 2, "deepspeed": {)" + numbered(R"("unknown_@":0)", n, ",")
                            + "}}");
     },
     1024, 1025, "strategy.deepspeed: it has more than 1,024 values"},
    {"a model's layers, each listed", "search", ".json",
     [](Count n) { return planOfModel(n, R"("mlp_only_layers": [)" + numbered("-1", n, ",") + ']'); }, 4096, 4097,
     "num_hidden_layers: 4097 is not a whole number from 1 to 4,096"},
    {"a model config's values", "search", ".json",
     [](Count n) { return planOfModel(2, R"("labels": [)" + numbered("0", n - 9, ",") + ']'); }, 100'000, 100'001,
     "model: it has more than 100,000 values"},
    {"YAML characters", "import", ".yaml", [](Count n) { return trainerYaml.leftJustified(n, '#'); }, 262'144, 262'145,
     "262,144 characters at most"},
    {"YAML levels", "import", ".yaml",
     [](Count n) -> QByteArray { return trainerYaml + "a: " + QByteArray(n, '[') + QByteArray(n, ']'); }, 64, 100'000,
     "64 levels"},
    {"YAML aliases that double", "import", ".yaml", aliasLevels, 10, 60, "more than 20,000 values"},
    {"an inventory's lines", "inventory", ".txt",
     [](Count n) -> QByteArray { return oneNode + numbered("key_@: a value\n", n - 1); }, 500'000, 500'001,
     "more than 500,000 lines"},
    {"an inventory's commands", "inventory", ".txt",
     [](Count n) -> QByteArray { return oneNode + numbered("$ ls\n@\n", n); }, 249'000, 1'500'000,
     "more than 500,000 lines"},
    {"Slurm nodes", "inventory", ".txt", [](Count n) { return numbered("NodeName=n@ Gres=gpu:t4:1\n", n); }, 50'000,
     400'000, "more than 50,000 nodes"},
    {"a Slurm range", "inventory", ".txt",
     [](Count n) -> QByteArray { return "NodeName=n[1-" + QByteArray::number(n) + "] Gres=gpu:t4:1"; }, 50'000,
     999'999'999, "more than 50,000 nodes"},
    {"kinds of machine", "inventory", ".csv",
     [](Count n) -> QByteArray { return "name,gpu\n" + numbered("a,card @\n", n); }, 2000, 50'000,
     "more than 2,000 kinds"},
    {"a sheet's cells", "inventory", ".csv",
     [](Count n) -> QByteArray { return "name,gpu\n" + numbered("a,T4" + QByteArray(998, ',') + '\n', n / 1000); },
     2'000'000, 16'000'000, "more than 2,000,000 values"},
    {"a GPU query's cells", "inventory", ".csv",
     [](Count n) -> QByteArray { return numbered("Tesla T4" + QByteArray(",1").repeated(100) + '\n', n / 100); },
     2'000'000, 7'000'000, "more than 2,000,000 values"},
};

} // namespace

std::span<const LargeInput> largeInputs()
{
    return inputs;
}

} // namespace headroom::testing
