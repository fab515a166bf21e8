#pragma once

#include "core/base/units.h"

#include <QRegularExpression>

namespace headroom {

// Strips a paste of colour codes, code fences, "> " quoting, traceback boxes, and the rank, host and time that
// launchers and job runners put before each line. Indentation is kept.
QString plainText(const QString& pasted);

// A regular expression for users' text: it ignores case, and ^ and $ match at each line.
QRegularExpression textPattern(const QString& pattern);
// Matches exactly at an offset. It skips Qt's UTF-16 check of the whole text, which plainText() has made valid.
QRegularExpressionMatch matchAt(const QRegularExpression& pattern, const QString& text, qsizetype offset);
// Like matchAt(), but finds the first match at or after the offset.
QRegularExpressionMatch matchFrom(const QRegularExpression& pattern, const QString& text, qsizetype offset);

// Overwrites a range with spaces, so that later readers do not read it again.
void blankOut(QString& text, qsizetype from, qsizetype to);

// Parses "7,635,801,600" or "1.5". Returns 0 if the text is not a number.
double groupedNumber(QString digits);
// A number with a unit such as "GiB", "G" or "bytes". People and PyTorch both mean powers of 1024.
Bytes sizeWithUnit(const QString& number, const QString& unit);

} // namespace headroom
