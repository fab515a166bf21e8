#pragma once

#include <QStringList>

namespace headroom {

// The candidate that a mistyped word most likely meant; empty when none is near.
QString nearest(const QString& word, const QStringList& candidates);

// " Did you mean X?", or nothing, to end an error message with.
QString didYouMean(const QString& word, const QStringList& candidates);

} // namespace headroom
