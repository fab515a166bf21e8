#include "core/doctor/privacy.h"

#include "core/base/secrets.h"
#include "core/import/plaintext.h"

namespace headroom {

QString withoutPrivateParts(QString text)
{
    static const std::pair<QRegularExpression, const char*> replacements[] = {
        // This also hides commit hashes, because a Weights & Biases key is 40 hex digits too.
        {textPattern(R"(\b[\da-f]{40}\b)"), "<token>"},
        {textPattern(R"(\b[a-z][\w+]*://(?!(?:pytorch\.org|docs\.pytorch\.org|www\.deepspeed\.ai)/)[^\s'"]+)"),
         "<url>"},
        {textPattern(R"((?:[a-z]:)?[^\s'"=(\[]*[/\\](?:site|dist)-packages(?=[/\\]))"), "…"},
        {textPattern(R"((?:/home|/Users|[a-z]:\\+Users)[/\\]+[^\s/\\'":,)]+)"), "~"},
        // Any other path keeps only its last part.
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
    text = withoutSecrets(text);
    for (const auto& [pattern, replacement] : replacements)
        text.replace(pattern, QString::fromUtf8(replacement));
    return text;
}

} // namespace headroom
