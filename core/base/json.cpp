#include "core/base/json.h"

#include "core/base/files.h"
#include "core/base/format.h"
#include "core/base/text.h"
#include "core/base/tr.h"

namespace headroom {
namespace {

// Takes the value's size off what is allowed.
void spend(const Json& json, JsonSize& left)
{
    --left.values;
    if (json.is_string())
        left.text.count -= static_cast<double>(json.get_ref<const std::string&>().size());
    if (!json.is_structured())
        return;
    for (auto item = json.begin(); item != json.end(); ++item) {
        left.text.count -= json.is_object() ? static_cast<double>(item.key().size()) : 0;
        spend(*item, left);
    }
}

QByteArray dumpJson(const Json& json, int indent)
{
    // parseJson() would take a bare U+FFFD for bytes that did not decode.
    return QByteArray::fromStdString(json.dump(indent, ' ', false, Json::error_handler_t::replace))
        .replace("\xEF\xBF\xBD", "\\ufffd");
}

} // namespace

JsonObject::JsonObject(Json object)
    : m_json(object.empty() ? nullptr : std::make_shared<const Json>(std::move(object)))
{
}

const Json& JsonObject::json() const
{
    static const Json empty = Json::object();
    return m_json ? *m_json : empty;
}

bool JsonObject::operator==(const JsonObject& other) const
{
    return m_json == other.m_json || json() == other.json();
}

Result<void> checkSize(const Json& json, JsonSize most)
{
    JsonSize left{most.values + 1, most.text}; // the list or object itself does not count
    spend(json, left);
    if (left.values < 0)
        return fail(Tr::tr("it has more than %1 values.").arg(formatCount(most.values)));
    if (left.text.count < 0)
        return fail(Tr::tr("longer than the limit of %1.").arg(formatBytes(most.text)));
    return {};
}

Json jsonResource(const QString& path)
{
    return Json::parse(resource(path).toStdString());
}

QByteArray prettyJson(const Json& json)
{
    return dumpJson(json, 2) + '\n';
}

QByteArray compactJson(const Json& json)
{
    return dumpJson(json, -1);
}

const Json& jsonAt(const Json& json, std::string_view path)
{
    static const Json none;
    if (!json.is_object())
        return none;
    for (const auto& [key, value] : json.get_ref<const Json::object_t&>()) {
        // The length rules out most keys without a look at their text.
        const bool last = key.size() == path.size();
        if ((last || (key.size() < path.size() && path[key.size()] == '.')) && path.starts_with(key)
            && key.find('.') == std::string::npos)
            return last ? value : jsonAt(value, path.substr(key.size() + 1));
    }
    return none;
}

void setJsonAt(Json& json, std::string_view path, const Json& value)
{
    if (!json.is_object())
        json = Json::object();
    const std::size_t dot = path.find('.');
    const std::string name(path.substr(0, dot));
    if (dot != std::string_view::npos)
        setJsonAt(json[name], path.substr(dot + 1), value);
    else
        json[name] = value;
    if (value.is_null() && json[name].empty())
        json.erase(name);
}

void mergeJson(Json& into, const Json& from)
{
    if (!into.is_object() || !from.is_object()) {
        into = from;
        return;
    }
    for (const auto& [key, value] : from.get_ref<const Json::object_t&>())
        mergeJson(into[key], value);
}

std::optional<Count> wholeNumber(const Json& json)
{
    if (!json.is_number())
        return std::nullopt;
    const auto value = json.get<double>();
    if (std::abs(value) > 0x1p62 || value != std::floor(value))
        return std::nullopt;
    return json.is_number_float() ? static_cast<Count>(value) : json.get<Count>();
}

Json jsonNumber(double value)
{
    const auto whole = wholeNumber(value);
    return whole ? Json(*whole) : Json(value);
}

QString describe(const Json& json)
{
    if (json.is_string())
        return quoted(json.get<QString>());
    return json.is_object() ? Tr::tr("an object") : json.is_array() ? Tr::tr("a list") : QString(compactJson(json));
}

QString unquoted(const Json& json)
{
    return json.is_string() ? json.get<QString>() : QString::fromUtf8(compactJson(json));
}

Json textOrNull(const QString& text)
{
    return text.isEmpty() ? Json() : Json(text);
}

} // namespace headroom
