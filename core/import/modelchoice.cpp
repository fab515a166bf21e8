#include "core/base/text.h"
#include "core/base/tr.h"
#include "core/import/plaintext.h"
#include "core/import/readers.h"
#include "core/model/catalog.h"

namespace headroom {
namespace {

constexpr FindingType countNamesOtherModel{
    "model_from_count", Severity::Note, "model",
    QT_TRANSLATE_NOOP("headroom::Tr",
                      "The name suggests %1, but the log counts the parameters of %2, so the plan uses that.")};

// Normalizes a name: "Llama2_7B-hf" and "llama-2-7b-hf" both become " llama 2 7 b hf ".
QString nameTokens(const QString& name)
{
    static const QRegularExpression point(R"((?<=\d)_+(?=\d[-_]))"); // Qwen2_5-7B
    static const QRegularExpression token(R"([a-z]+|\d+(?:\.\d+)?|[,;\n])");
    QString tokens = " ";
    for (const auto& match : token.globalMatch(name.toLower().replace(point, ".")))
        tokens += match.captured() + ' ';
    return tokens;
}

// Pairs of (spelling, catalog model). Each name is listed with and without words such as "instruct" and "hf".
const std::vector<std::pair<QString, QString>>& modelSpellings()
{
    static const auto spellings = [] {
        static const QRegularExpression release(" (?:hf|instruct|chat|it|pt|base|deduped|meta)(?= )");
        std::vector<std::pair<QString, QString>> all;
        const auto add = [&](const QString& spelling, const QString& model) {
            const QString tokens = nameTokens(spelling.section('/', -1));
            all.emplace_back(tokens, model);
            all.emplace_back(QString(tokens).remove(release), model);
        };
        for (const ModelEntry& entry : modelCatalog()) {
            for (const QString& name : QStringList{entry.name} + entry.aliases)
                add(name, entry.name);
            for (const QString& variant : entry.variants)
                add(variant, variant);
        }
        const Json relatives = jsonResource(":/model-relatives.json");
        for (const auto& [model, names] : relatives.items()) {
            for (const Json& name : names)
                add(name.get<QString>(), QString::fromStdString(model));
        }
        return all;
    }();
    return spellings;
}

// The first model that the text names. If several spellings match at that position, the longest wins.
ModelPtr modelNamedIn(const QString& text)
{
    // A size or a modality after the name means another model: "phi-4-multimodal" is not "phi-4".
    static const QRegularExpression otherModel(R"((?:[\d.]+ [bm] |vl |vision |multimodal |tokenizer ))");
    const QString tokens = nameTokens(text);
    const std::pair<QString, QString>* best = nullptr;
    qsizetype bestAt = tokens.size();
    for (const auto& spelling : modelSpellings()) {
        const qsizetype at = QStringView(tokens).left(bestAt + spelling.first.size()).indexOf(spelling.first);
        if (at < 0 || matchAt(otherModel, tokens, at + spelling.first.size()).hasMatch())
            continue;
        if (!best || at < bestAt || spelling.first.size() > best->first.size()) {
            best = &spelling;
            bestAt = at;
        }
    }
    return best ? catalogModel(best->second) : nullptr;
}

// Matches a path from its last part backwards, because parent folders may be named after anything.
ModelPtr modelAtPath(const QString& path)
{
    const QStringList parts = QString(path).replace('\\', '/').split('/', Qt::SkipEmptyParts);
    static const auto bare =
        textPattern(R"(\A(?:[\d.]+b\b.*|snapshots|[\da-f]{40}|checkpoint.*|hf.*|final|merged|models?|main)\z)");
    for (qsizetype last = parts.size() - 1; last >= 0; --last) {
        if (ModelPtr model = modelNamedIn(parts.mid(last).join('-')))
            return model;
        if (!parts[last].contains(bare))
            break;
    }
    return nullptr;
}

// The parameter count that older PEFT prints for a 4-bit model: it counts bytes, so each matrix counts half.
Count countWithPackedMatrices(const Shape& shape)
{
    Count count = shape.parameters();
    for (const LayerKind& kind : shape.kinds) {
        for (const Matrix& matrix : kind.matrices)
            count -= kind.count * matrix.weights() / 2;
    }
    return count;
}

double distanceToCount(const Shape& shape, Count count)
{
    const auto from = [&](Count known) {
        return std::abs(static_cast<double>(count) / static_cast<double>(known) - 1);
    };
    return std::min(from(shape.parameters()), from(countWithPackedMatrices(shape)));
}

ModelPtr modelWithCount(Count count)
{
    static const auto shapes = [] {
        std::vector<Shape> all;
        for (const ModelEntry& entry : modelCatalog())
            all.push_back(modelFromConfig(entry.config.json()).value().shape);
        return all;
    }();
    constexpr double tolerance = 1e-4; // allows for ZeRO's padding and a few added tokens
    const auto distance = [&](const Shape& shape) { return distanceToCount(shape, count); };
    const auto nearest = std::ranges::min_element(shapes, {}, distance);
    return distance(*nearest) < tolerance ? catalogModel(modelCatalog()[nearest - shapes.begin()].name) : nullptr;
}

} // namespace

void chooseModel(Facts& facts)
{
    const QString written = facts.modelName.value.value_or(QString());
    const bool given = facts.modelName.precedence >= Precedence::Code && !written.isEmpty();
    if (!facts.model || (facts.hasPlan && given && catalogModel(written))) {
        static const QRegularExpression hubName(R"(\A(?:\w[\w.-]*/)?\w[\w.-]*\z)");
        const ModelPtr exact = written.contains(hubName) ? catalogModel(written) : nullptr;
        constexpr qsizetype longestProse = 32 << 10;
        ModelPtr model = exact ? exact : modelAtPath(written.right(1024));
        // If the path names a model that the catalog lacks, ignore the prose: it may mention others for comparison.
        static const auto namesSize = textPattern(R"([a-z].*\d[bm]\b)");
        if (!model && !written.section('/', -1, -1, QString::SectionSkipEmpty).contains(namesSize))
            model = modelNamedIn(facts.prose.left(longestProse));
        for (const Count count : facts.parameterCounts) {
            if (model && distanceToCount(model->shape, count) < 0.01)
                break;
            if (const ModelPtr counted = modelWithCount(count)) {
                if (model)
                    facts.note({&countNamesOtherModel, {shortName(*model), shortName(*counted)}});
                model = counted;
                break;
            }
        }
        facts.model = model;
        facts.modelIsAssumed = model && model != exact;
    }
    if (given && (!facts.model || facts.model->name != written))
        facts.plan.put("model_id", written, facts.modelName.precedence);

    static const auto prequantized = textPattern(R"(\b(GPTQ|AWQ|AQLM|HQQ)\b)");
    if (const auto match = prequantized.match(written); match.hasMatch())
        facts.notModelled(match.captured().toUpper());
    if (written.contains("bnb-4bit"))
        facts.plan.put("training.weights", "nf4", Precedence::Observed);
}

} // namespace headroom
