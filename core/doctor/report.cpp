#include "core/doctor/report.h"

#include "core/advice/summary.h"
#include "core/base/json.h"
#include "core/base/tr.h"
#include "core/estimate/wording.h"
#include "core/import/plaintext.h"
#include "core/plan/planjson.h"
#include "core/plan/resolve.h"
#include "core/plan/settingvalue.h"

namespace headroom {
namespace {

constexpr std::array<const char*, choiceNames<Cause>.size()> causeTitles{
    QT_TRANSLATE_NOOP("headroom::Tr", "The text shows no failure"),
    QT_TRANSLATE_NOOP("headroom::Tr", "The cause is unknown"),
    QT_TRANSLATE_NOOP("headroom::Tr", "Out of GPU memory"),
    QT_TRANSLATE_NOOP("headroom::Tr", "The GPU's memory is fragmented"),
    QT_TRANSLATE_NOOP("headroom::Tr", "The GPU is taken by something else"),
    QT_TRANSLATE_NOOP("headroom::Tr", "Out of host RAM"),
    QT_TRANSLATE_NOOP("headroom::Tr", "Host memory cannot be pinned"),
    QT_TRANSLATE_NOOP("headroom::Tr", "/dev/shm is too small"),
    QT_TRANSLATE_NOOP("headroom::Tr", "The disk is full"),
    QT_TRANSLATE_NOOP("headroom::Tr", "Code built for another CPU"),
    QT_TRANSLATE_NOOP("headroom::Tr", "An extension did not build"),
    QT_TRANSLATE_NOOP("headroom::Tr", "Versions that do not go together"),
    QT_TRANSLATE_NOOP("headroom::Tr", "A precision or kernel that is not supported"),
    QT_TRANSLATE_NOOP("headroom::Tr", "fp16 overflows"),
    QT_TRANSLATE_NOOP("headroom::Tr", "The batch settings disagree"),
    QT_TRANSLATE_NOOP("headroom::Tr", "The configuration is refused"),
    QT_TRANSLATE_NOOP("headroom::Tr", "More processes than GPUs"),
    QT_TRANSLATE_NOOP("headroom::Tr", "The port is in use"),
    QT_TRANSLATE_NOOP("headroom::Tr", "The ranks timed out waiting for each other"),
    QT_TRANSLATE_NOOP("headroom::Tr", "The ranks cannot reach each other"),
    QT_TRANSLATE_NOOP("headroom::Tr", "Offload slows the run"),
};

QString shownValue(const Json& value)
{
    if (value.is_string())
        return value.get<QString>();
    return value.is_boolean() ? (value == true ? Tr::tr("on") : Tr::tr("off")) : QString::fromUtf8(compactJson(value));
}

// Users' text must not become links, mentions or markup.
QString markdownText(const QString& text)
{
    static const QRegularExpression markup(R"([\\`*<>\[\]|@#~]|(?<!\w)_|_(?!\w))");
    return withoutPrivateParts(text).simplified().replace(markup, R"(\\0)");
}

QString markdownCode(const QString& text, const QString& indent = {})
{
    return indent + "```\n" + indent + QString(text).replace("```", "'''") + '\n' + indent + "```\n";
}

QString markdownList(const QString& title, const QStringList& items)
{
    QString text;
    for (const QString& item : items)
        text += "- " + markdownText(item) + '\n';
    return text.isEmpty() ? text : "\n**" + title + "**\n\n" + text;
}

QString markdownFixes(const Diagnosis& diagnosis)
{
    QString text;
    int number = 0;
    for (const Fix& fix : diagnosis.fixes) {
        text += QString::number(++number) + ". " + markdownText(fix.title) + '\n';
        for (const QString& line : describeFix(fix, diagnosis.imported.plan))
            text += "   - " + markdownText(line) + '\n';
        if (!fix.command.isEmpty())
            text += markdownCode(fix.command, "   ");
    }
    return text.isEmpty() ? text : "\n**" + Tr::tr("Fixes") + "**\n\n" + text;
}

} // namespace

QString headline(const Diagnosis& diagnosis)
{
    QString title = Tr::tr(causeTitles.at(static_cast<std::size_t>(diagnosis.cause)));
    if (diagnosis.cause == Cause::None || diagnosis.cause == Cause::Unknown)
        return title;
    if (diagnosis.phase)
        title = Tr::tr("%1, %2").arg(title, during(*diagnosis.phase));
    return diagnosis.shown ? title : Tr::tr("Likely: %1").arg(title);
}

QString describeImported(const Plan& plan)
{
    if (const auto run = resolve(plan))
        return describeRun(*run);
    QStringList parts;
    if (plan.model)
        parts << shortName(*plan.model);
    for (const char* path : {"hardware.gpu.name", "hardware.gpus_per_node", "hardware.nodes", "hardware.host_ram_gib",
                             "strategy.engine", "strategy.zero_stage", "training.method", "training.precision",
                             "training.micro_batch", "training.grad_accum", "training.seq_len"}) {
        const Setting& setting = *findSetting(path);
        if (const Json value = toJson(setting, setting.stated(plan)); !value.is_null())
            parts << Tr::tr("%1: %2").arg(Tr::tr(setting.label), shownValue(value));
    }
    return parts.join(QStringLiteral(" · "));
}

QStringList describeAssumed(const Imported& imported)
{
    const auto run = resolve(imported.plan);
    const Json stated = toJson(imported.plan);
    QStringList lines;
    for (const QString& key : imported.assumed) {
        const std::string path = key == "hardware.gpu" ? "hardware.gpu.name" : key.toStdString();
        const Setting* setting = findSetting(path);
        const Json value = key == "model" ? Json(shortName(*imported.plan.model))
            : !setting ? jsonAt(stated, path)
                       : toJson(*setting, run ? setting->effective(*run) : setting->stated(imported.plan));
        const QString name = key == "model" ? Tr::tr("Model") : setting ? Tr::tr(setting->label) : key.section('.', -1);
        if (!value.is_null())
            lines << Tr::tr("%1: %2").arg(name, shownValue(value));
    }
    return lines;
}

QStringList describeFix(const Fix& fix, const Plan& before)
{
    QStringList lines;
    if (const QStringList changes = fix.plan ? describeChanges(before, *fix.plan) : QStringList(); !changes.isEmpty())
        lines << changes.join("; ");
    if (fix.estimate)
        lines << Tr::tr("%1: %2").arg(label(fix.estimate->verdict), describeOutcome(*fix.estimate));
    else if (fix.plan)
        lines << Tr::tr("Not checked: the plan lacks its model or its GPU.");
    if (!fix.caveat.isEmpty())
        lines << fix.caveat;
    return lines;
}

QString withoutPrivateParts(QString text)
{
    static const std::pair<QRegularExpression, const char*> replacements[] = {
        {textPattern(
             R"(\b(?:hf_|sk-|gh[pousr]_|github_pat_|glpat-|xox[bap]-|(?-i:AKIA))[\w-]{16,}|\b[\da-f]{40}\b|\beyJ[\w=-]{16,}[\w.=-]*)"),
         "<token>"},
        {textPattern(
             R"(((?:token|secret|password|passwd|api[_-]?key|access[_-]?key)\w*['"]?(?:[=:] ?|, (?=['"]))['"]?|--\S*(?:token|password|key) |Bearer )[^\s'"]+)"),
         R"(\1<token>)"},
        {textPattern(R"(\b[a-z][\w+]*://(?!(?:pytorch\.org|docs\.pytorch\.org|www\.deepspeed\.ai)/)[^\s'"]+)"),
         "<url>"},
        {textPattern(R"((?:[a-z]:)?[^\s'"=(\[]*[/\\](?:site|dist)-packages(?=[/\\]))"), "…"},
        {textPattern(R"((?:/home|/Users|[a-z]:\\+Users)[/\\]+[^\s/\\'":,)]+)"), "~"},
        // Of any other path, only the last part.
        {textPattern(
             R"((?<![\w…/.-])(?:~|[a-z]:|\.\.?)?(?!/dev/|/proc/|/sys/|/usr/(?:bin|lib|local/cuda))(?:[/\\]+[^\s/\\'":,)]+)+(?=[/\\][^\s/\\'":,)]))"),
         "…"},
        {textPattern(R"([\w.-]+@[\w.-]+)"), "<user>@<host>"},
        {textPattern(
             R"((?<![\w.])(?!0\.0\.0\.0|127\.)\d{1,3}(?:\.\d{1,3}){3}(?![\w.])|\b(?:[\da-f]{1,4}::?){3,7}[\da-f]{1,4}(?:%\w+)?(?=[<\]]))"),
         "<address>"},
        {textPattern(R"((?<![\w.-])(?![\d-]+[T_]?\d\d:)[\w.-]*[a-z][\w.-]*(?=:\d+:\d+(?::\d+\]| \[\d+\])))"),
         "<host>"}, // NCCL, UCX
        {textPattern(
             R"((\bhost(?:name)? *[:=] *|\b(?:on host|on node|to host|connect to|remote peer|srun: error:|(?-i:ON)|WORLD INFO DICT:) \{?\(?['"]?|master_addr[= ]|slurmstepd-)(?!<)[\w.-]+)"),
         R"(\1<host>)"},
        {textPattern(
             R"(^(?![a-z]*(?:error|exception)|ninja|srun|ssh|collect2|zsh|bash|nvcc|flags)[a-z][a-z\d.-]*\d(?=: )|\b[\w-]+(?:\.[\w-]+)*\.(?:com|net|edu|gov|cn|io|local|internal|lan|corp|cluster)\b(?![.(]\w))"),
         "<host>"},
        {textPattern(R"((\d\d:\d\d:\d\d )[\w.-]+(?= kernel:))"), R"(\1<host>)"},
    };
    for (const auto& [pattern, replacement] : replacements)
        text.replace(pattern, QString::fromUtf8(replacement));
    return text;
}

QString toMarkdown(const Diagnosis& diagnosis)
{
    const Imported& imported = diagnosis.imported;
    QString text = "### " + markdownText(headline(diagnosis)) + "\n\n" + markdownText(diagnosis.explanation) + '\n';
    if (!diagnosis.evidence.isEmpty())
        text += '\n' + markdownCode(withoutPrivateParts(diagnosis.evidence.join('\n')));
    if (const QString run = describeImported(imported.plan); !run.isEmpty())
        text += '\n' + markdownText(run) + '\n';
    if (!diagnosis.comparisons.empty())
        text += QStringLiteral("\n| | %1 | %2 |\n|---|---|---|\n").arg(Tr::tr("In the log"), Tr::tr("Estimated"));
    for (const Comparison& row : diagnosis.comparisons)
        text += QStringLiteral("| %1 | %2 | %3 |\n").arg(row.what, row.logged, row.estimated);
    if (!diagnosis.reckoning.isEmpty())
        text += '\n' + markdownText(diagnosis.reckoning) + '\n';
    text += markdownList(Tr::tr("What else does this"), diagnosis.otherReasons) + markdownFixes(diagnosis);
    QStringList findings;
    for (const Finding& finding : imported.findings) {
        if (finding.type->severity != Severity::Note)
            findings << message(finding);
    }
    text += markdownList(Tr::tr("Findings"), findings);
    if (const QStringList assumed = describeAssumed(imported); !assumed.isEmpty())
        text += "\n**" + Tr::tr("Assumed") + "** " + markdownText(assumed.join("; ")) + '\n';
    if (!diagnosis.question.isEmpty())
        text += "\n**" + markdownText(diagnosis.question) + "**\n";
    return text;
}

} // namespace headroom
