#include "core/doctor/signatures.h"

#include "core/base/json.h"
#include "core/estimate/estimatejson.h"
#include "core/import/plaintext.h"

namespace headroom {
namespace {

constexpr qsizetype tracebackReach = 6000;

// A space in the pattern matches any run of whitespace, since pastes wrap lines and lose their breaks.
QRegularExpression signaturePattern(const Json& written)
{
    static const QRegularExpression space(R"(\(\?<[!=][^()]*\)|\[(?:\\.|[^\]])*\]|\\.|( \??))");
    const auto text = written.get<QString>();
    QString pattern;
    qsizetype from = 0;
    for (const auto& match : space.globalMatch(text)) {
        if (!match.hasCaptured(1))
            continue;
        pattern += text.sliced(from, match.capturedStart() - from)
            + (match.capturedLength() > 1 ? "\\s{0,200}" : "\\s{1,200}");
        from = match.capturedEnd();
    }
    return textPattern(pattern + text.sliced(from));
}

std::optional<Phase> phaseNamed(const Json& name)
{
    const auto found = std::ranges::find_if(allPhases, [&](Phase phase) { return name == jsonName(phase); });
    return found == allPhases.end() ? std::nullopt : std::optional(*found);
}

Signature readSignature(const Json& entry)
{
    const auto optionalPattern = [&](const char* key) {
        return entry.contains(key) ? std::optional(signaturePattern(entry[key])) : std::nullopt;
    };
    Signature signature{.id = entry.at("id").get<QString>(),
                        .cause = choiceNamed<Cause>(entry.at("cause").get<QString>()).value(),
                        .advice = entry.value("advice", QString()),
                        .when = entry.value("when", QString()),
                        .likely = entry.value("likely", false),
                        .inProse = jsonAt(entry, "in") == "prose",
                        .readsAllocator = jsonAt(entry, "reads") == "allocator",
                        .phase = phaseNamed(jsonAt(entry, "phase")),
                        .after = optionalPattern("after"),
                        .with = optionalPattern("with"),
                        .unless = optionalPattern("unless"),
                        .certainWith = optionalPattern("certain_with"),
                        .evidence = optionalPattern("evidence")};
    for (const Json& pattern : entry.at("match"))
        signature.match.push_back(signaturePattern(pattern));
    return signature;
}

using PhaseMarks = std::vector<std::pair<std::optional<Phase>, QRegularExpression>>;

struct SignatureFile {
    std::vector<Signature> signatures;
    PhaseMarks frames; // the outermost first: a backward pass runs forward code again
    PhaseMarks milestones;
};

const SignatureFile& signatureFile()
{
    static const auto file = [] {
        const Json json = jsonResource(":/signatures.json");
        SignatureFile read;
        for (const Json& entry : json.at("signatures"))
            read.signatures.push_back(readSignature(entry));
        for (const auto& [key, marks] : {std::pair{"frames", &read.frames}, {"milestones", &read.milestones}}) {
            for (const Json& mark : json.at(key))
                marks->emplace_back(phaseNamed(mark.at(0)), signaturePattern(mark.at(1)));
        }
        return read;
    }();
    return file;
}

qsizetype lastMatchIn(const QRegularExpression& pattern, const QString& text, qsizetype from, qsizetype to)
{
    const QString part = text.sliced(from, to - from).toUtf8(); // toUtf8() repairs a character split by the cut
    qsizetype last = -1;
    for (const auto& match : pattern.globalMatch(part))
        last = from + match.capturedStart();
    return last;
}

qsizetype tracebackStart(const QString& text, qsizetype position)
{
    const qsizetype from = std::max<qsizetype>(0, position - tracebackReach);
    const QStringView before = QStringView(text).sliced(from, position - from);
    if (const qsizetype header = before.lastIndexOf(u"Traceback (most"); header >= 0)
        return from + header;
    // Without a stack frame nearby, earlier text is the user's own code or words, so look back only a little.
    constexpr qsizetype lastLines = 300;
    return before.contains(u".py\", line") || before.contains(u"-packages/") ? from
                                                                             : std::max(from, position - lastLines);
}

// Finds the phase from the traceback's frames or, if a signal left none, from the log's last milestone.
std::optional<Phase> phaseOf(const Signature& signature, const QString& text, qsizetype position)
{
    for (const auto& [phase, frame] : signatureFile().frames) {
        if (lastMatchIn(frame, text, tracebackStart(text, position), position) >= 0)
            return phase;
    }
    if (signature.phase)
        return signature.phase;
    std::optional<Phase> reached;
    qsizetype latest = -1;
    for (const auto& [phase, milestone] : signatureFile().milestones) {
        if (const qsizetype at = lastMatchIn(milestone, text, 0, position); at > latest) {
            latest = at;
            reached = phase;
        }
    }
    return reached;
}

bool planHas(const QString& condition, const Plan& plan)
{
    const auto isOn = [](std::optional<Offload> offload) { return offload.value_or(Offload::None) != Offload::None; };
    if (condition == "offload")
        return isOn(plan.strategy.offloadOptimizer)
            || (isOn(plan.strategy.offloadParam) && plan.strategy.zeroStage.value_or(3) == 3);
    return condition != "fp16" || plan.training.precision == DType::Fp16;
}

std::optional<SignatureMatch> matchSignature(const Signature& signature, const QString& text)
{
    constexpr int maxTries = 64; // each rank prints the same error
    constexpr qsizetype maxQuotes = 3;
    const auto holds = [&](const QRegularExpression& pattern) { return matchFrom(pattern, text, 0).hasMatch(); };
    std::optional<SignatureMatch> matched;
    const auto quote = [&](qsizetype position) {
        if (const QString line = lineAround(text, position); !matched->evidence.contains(line))
            matched->evidence << line;
    };
    for (const QRegularExpression& pattern : signature.match) {
        auto match = matchFrom(pattern, text, 0);
        qsizetype context = -1;
        for (int tries = 0; signature.after && match.hasMatch();
             match = matchFrom(pattern, text, match.capturedEnd())) {
            context =
                lastMatchIn(*signature.after, text, tracebackStart(text, match.capturedStart()), match.capturedStart());
            if (context >= 0 || ++tries == maxTries)
                break;
        }
        if (!match.hasMatch() || (signature.after && context < 0))
            continue;
        if (!matched)
            matched = SignatureMatch{&signature, match.capturedStart()};
        if (context >= 0)
            quote(context);
        if (matched->evidence.size() < maxQuotes)
            quote(match.capturedStart());
    }
    if (!matched || (signature.unless && holds(*signature.unless)) || (signature.with && !holds(*signature.with)))
        return std::nullopt;
    matched->shown = signature.cause != Cause::Unknown
        && (!signature.likely || (signature.certainWith && holds(*signature.certainWith)));
    if (const auto more = signature.evidence ? matchFrom(*signature.evidence, text, 0) : QRegularExpressionMatch();
        more.hasMatch())
        quote(more.capturedStart());
    if (!signature.inProse)
        matched->phase = phaseOf(signature, text, matched->position);
    return matched;
}

} // namespace

const std::vector<Signature>& signatures()
{
    return signatureFile().signatures;
}

QString lineAround(const QString& text, qsizetype position)
{
    constexpr qsizetype before = 60;
    constexpr qsizetype longest = 360;
    const qsizetype lineStart = position == 0 ? 0 : text.lastIndexOf('\n', position - 1) + 1;
    const qsizetype lineEnd = text.indexOf('\n', position) < 0 ? text.size() : text.indexOf('\n', position);
    qsizetype start = lineEnd - lineStart <= longest ? lineStart : std::max(lineStart, position - before);
    qsizetype end = std::min(lineEnd, start + longest);
    // Cut at word boundaries: half a path or a token could not be recognised and hidden later.
    while (start > lineStart && start < position && !text[start - 1].isSpace())
        ++start;
    while (end < lineEnd && end > position + before && !text[end].isSpace())
        --end;
    const QString ellipsis = QStringLiteral("…");
    return (start > lineStart ? ellipsis : QString()) + text.sliced(start, end - start).simplified()
        + (end < lineEnd ? ellipsis : QString());
}

std::optional<SignatureMatch> findFailure(const QString& text, const QString& prose, const Plan& plan)
{
    for (const Signature& signature : signatures()) {
        if (!planHas(signature.when, plan))
            continue;
        if (auto matched = matchSignature(signature, signature.inProse ? prose : text))
            return matched;
    }
    return std::nullopt;
}

} // namespace headroom
