#include "core/export/pdsh.h"

#include <QRegularExpression>

namespace headroom {
namespace {

constexpr QLatin1String plainWord("[A-Za-z0-9_@+=:,./-]+");

// deepspeed launcher/runner.py reads DS_ENV_FILE in the place of .deepspeed_env, so the user's own lines go into it.
// launcher/multinode_runner.py puts some values and arguments between double quotes, and pdsh expands "%": only text
// without spaces, quotes and "%" is safe from both.
constexpr const char* pdshTemplate =
    R"sh(# DeepSpeed's launcher starts each node in a new shell, which lacks these variables and reads the command again.
@{name}() {
  local plain='^@{plain}$' own=${DS_ENV_FILE:-.deepspeed_env} file name word words=("${@:1:@{own}}")
  scratch=$(mktemp -d /dev/shm/launch.XXXXXXXX) || exit
  trap 'rm -rf "$scratch"' EXIT
  codes() { printf %s "$1" | od -An -v -tx1 | tr -d '\n' | sed 's/ /\\x/g'; }
@{stash}  for file in ~/"$own" "$own"; do
    [ ! -f "$file" ] || grep '=' "$file"
  done >"$scratch/env"
  for name in "${forwarded[@]}"; do
    if @{variable}[[ ${!name} =~ $plain ]]; then
      printf '%s=%s\n' "$name" "${!name}"
    else
      printf '%s=%s\n' "$name" "\$(printf '$(codes "${!name}")')"
    fi
  done >>"$scratch/env"
  for word in "${@:@{rest}}"; do
    if @{word}[[ $word =~ $plain ]]; then
      words+=("$word")
    else
      words+=("\$'$(codes "$word")'")
    fi
  done
@{copy}  DS_ENV_FILE=$scratch/env "${words[@]}"
}
)sh";

constexpr const char* pdshStash =
    R"sh(  # The launcher logs its command, so what holds a secret goes in a private file in each node's memory.
  stashed() {
    local name
    for name in "${withheld[@]}"; do
      [[ $1 == *"${!name}"* ]] || continue
      file=$(mktemp "$scratch/value.XXXXXXXX") && printf %s "$1" >"$file" || exit
      return 0
    done
    return 1
  }
)sh";

constexpr const char* pdshStashedVariable = R"sh(stashed "${!name}"; then
      printf '%s=%s\n' "$name" "\$(<$file)"
    elif )sh";

constexpr const char* pdshStashedWord = R"sh(stashed "$word"; then
      words+=("\"\$(<$file)\"")
    elif )sh";

// The sleep also keeps the login open: systemd empties a user's /dev/shm when their last one ends.
constexpr const char* pdshCopy = R"sh(  while read -r host _ || [ -n "$host" ]; do
    [[ $host == [^#]* ]] || continue
    # shellcheck disable=SC2029
    tar -C "$scratch" -cf - . | ssh "$host" "mkdir -p -m 700 $scratch && [ -O $scratch ] &&
      tar -C $scratch --skip-old-files -xf - && { (sleep 600; rm -rf $scratch) </dev/null >/dev/null 2>&1 & }" || exit
  done <hostfile
)sh";

} // namespace

bool survivesPdsh(const QString& word)
{
    static const QRegularExpression plain(QRegularExpression::anchoredPattern(plainWord));
    return word.contains(plain);
}

QString pdshFunction(const QStringList& variables, const QStringList& secrets, qsizetype launcherWords)
{
    const auto withSecrets = [&](const char* text) { return secrets.isEmpty() ? QString() : QString(text); };
    const auto array = [](const char* name, const QStringList& names) {
        return QStringLiteral("%1=(%2)\n").arg(name, names.join(' '));
    };
    return array("forwarded", variables + secrets) + (secrets.isEmpty() ? QString() : array("withheld", secrets))
        + QString(pdshTemplate)
              .replace("@{name}", pdshFunctionName)
              .replace("@{plain}", plainWord)
              .replace("@{own}", QString::number(launcherWords))
              .replace("@{rest}", QString::number(launcherWords + 1))
              .replace("@{stash}", withSecrets(pdshStash))
              .replace("@{variable}", withSecrets(pdshStashedVariable))
              .replace("@{word}", withSecrets(pdshStashedWord))
              .replace("@{copy}", withSecrets(pdshCopy));
}

} // namespace headroom
