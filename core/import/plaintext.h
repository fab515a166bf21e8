#pragma once

#include "core/base/units.h"

#include <QRegularExpression>

namespace headroom {

// A paste as the program printed it: without colours, fences, quote marks, traceback boxes, or the rank, host and
// time that launchers and job runners put before each line. Indentation is kept.
QString plainText(const QString& pasted);

// A pattern for users' text: letter case does not matter, and ^ and $ hold at each line.
QRegularExpression textPattern(const QString& pattern);
// Matches exactly at an offset, without Qt's check of the whole text, which plainText() has made valid.
QRegularExpressionMatch matchAt(const QRegularExpression& pattern, const QString& text, qsizetype offset);
// The same at or after the offset.
QRegularExpressionMatch matchFrom(const QRegularExpression& pattern, const QString& text, qsizetype offset);

// Turns a stretch into spaces, so that later readers do not read it again.
void blankOut(QString& text, qsizetype from, qsizetype to);

// "7,635,801,600" or "1.5"; 0 where it is no number.
double groupedNumber(QString digits);
// A number with a unit such as "GiB", "G" or "bytes". People and PyTorch both mean powers of 1024.
Bytes sizeWithUnit(const QString& number, const QString& unit);

} // namespace headroom
