#include "app/output.h"
#include "core/base/tr.h"
#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <utility>

namespace headroom {
namespace {

int outputError = 0;

// Users' text must not drive the terminal.
QByteArray printableLine(QString text)
{
    std::replace_if(
        text.begin(), text.end(), [](QChar c) { return c.category() == QChar::Other_Control && c != '\n'; }, ' ');
    return text.toUtf8() + '\n';
}

} // namespace

void reportWriteFaultsAsErrors()
{
#if defined(Q_OS_UNIX)
    std::signal(SIGPIPE, SIG_IGN);
    std::signal(SIGXFSZ, SIG_IGN);
#endif
}

void print(const QByteArray& bytes)
{
    if (!outputIsLost() && std::cmp_less(std::fwrite(bytes.constData(), 1, bytes.size(), stdout), bytes.size()))
        outputError = errno;
}

void printLine(const QString& text)
{
    print(printableLine(text));
}

void printNote(const QString& text)
{
    std::fputs(printableLine(text).constData(), stderr);
}

bool outputIsLost()
{
    return outputError != 0;
}

Result<void> finishOutput()
{
    if (!outputIsLost() && std::fflush(stdout) != 0)
        outputError = errno;
    if (outputIsLost() && outputError != EPIPE)
        return fail(Tr::tr("%1: cannot write it: %2.").arg(Tr::tr("standard output"), qt_error_string(outputError)));
    return {};
}

} // namespace headroom
