#pragma once

#include "core/base/result.h"

namespace headroom {

// A closed pipe and a limit on file size would otherwise kill the process.
void reportWriteFaultsAsErrors();

// Results go to standard output, and nothing else does. Control characters in text are shown as spaces.
void print(const QByteArray& bytes);
void printLine(const QString& text = {});
void printNote(const QString& text); // to standard error

// After a write has failed: nothing more is printed.
bool outputIsLost();

// A reader that has gone away, as "| head" does, is no error. A full disk is.
Result<void> finishOutput();

} // namespace headroom
