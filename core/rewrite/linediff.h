#pragma once

#include <QStringList>

#include <vector>

namespace headroom {

struct DiffLine {
    enum class Kind { Same, Removed, Added };

    Kind kind = Kind::Same;
    QString text;
};

// Every line of both texts, in order, with as many as possible in common. Removed lines come before added ones.
std::vector<DiffLine> diffLines(const QString& before, const QString& after);

// The bytes of `original` with the lines that `edited` has changed. Its encoding, its line endings and any bytes that
// do not decode stay as they are.
QByteArray withEditedLines(const QByteArray& original, const QString& edited);

} // namespace headroom
