#pragma once

#include "core/base/jsonfwd.h"
#include "core/base/result.h"
#include "core/base/units.h"

#include <QStringList>
#include <nlohmann/json.hpp>

#include <optional>
#include <string_view>

template <>
struct nlohmann::adl_serializer<QString> {
    static void to_json(headroom::Json& json, const QString& text) { json = text.toStdString(); }
    static void from_json(const headroom::Json& json, QString& text)
    {
        text = QString::fromStdString(json.get_ref<const std::string&>());
    }
};

namespace headroom {

inline constexpr int jsonDepthLimit = 64;
inline constexpr int jsonKeyLimit = 4096; // in one object
inline constexpr int jsonValueLimit = 1'000'000;

// JSON as people keep it: comments and trailing commas are accepted, a key given twice is not.
// Errors give the line and the column.
Result<Json> parseJson(const QString& text);

// For one line of a longer file. Errors give the column alone.
Result<Json> parseJsonLine(const QString& line);

struct JsonSize {
    Count values = 0; // at any depth
    Bytes text; // of all strings and keys
};

inline constexpr JsonSize largestName{0, KiB * 4}; // or path

// For the parts of a document that have lower limits than the whole.
Result<void> checkSize(const Json& json, JsonSize most);

// A JSON file that is built into the program.
Json jsonResource(const QString& path);

// Indented with a final newline, or on one line without.
QByteArray prettyJson(const Json& json);
QByteArray compactJson(const Json& json);

// The value at a dotted path, or null where there is none.
const Json& jsonAt(const Json& json, std::string_view path);

// Sets the value at a dotted path, making objects on the way. Null removes it, and the objects that this empties.
void setJsonAt(Json& json, std::string_view path, const Json& value);

// Lays one object over another, at every depth. Json::update() throws where an object meets another kind of value.
void mergeJson(Json& into, const Json& from);

// A whole number, also when it is written as 5e8.
std::optional<Count> wholeNumber(const Json& json);

// A number that is written without a fraction where it has none.
Json jsonNumber(double value);

// A value as it would be typed, kept short, for an error message.
QString describe(const Json& json);

// A string without its quotes, and any other value as JSON.
QString unquoted(const Json& json);

// Null for empty text.
Json textOrNull(const QString& text);

} // namespace headroom
