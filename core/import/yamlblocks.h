#pragma once

#include <QString>

namespace headroom {

// Whether every line could be part of one YAML mapping. A log of "key: value" lines fails, as its keys repeat.
bool isYamlMapping(const QString& text);

} // namespace headroom
