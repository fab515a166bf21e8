#pragma once

#include "core/base/jsonfwd.h"

#include <QString>

// Users' text in each exported language, such that it stays text.
namespace headroom {

// One word for bash, in the plainest quotes that shellcheck passes.
QString shellWord(const QString& text);

// A string literal.
QString pythonString(const QString& text);

// For the rest of a comment's line.
QString commentText(QString text);

// A block-style document, with a final newline.
QString yamlText(const Json& document);

} // namespace headroom
