#pragma once

#include <QString>

namespace headroom {

// Whether every line could be part of one YAML mapping. A log of "key: value" lines repeats its keys, and is none.
bool isYamlMapping(const QString& text);

} // namespace headroom
