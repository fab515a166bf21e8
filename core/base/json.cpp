#include "core/base/json.h"

#include "core/base/files.h"
#include "core/base/text.h"
#include "core/base/tr.h"

#include <set>

namespace headroom {
namespace {

std::size_t endOfString(const std::string& text, std::size_t quote)
{
    std::size_t at = quote + 1;
    while (at < text.size() && text[at] != '"')
        at += text[at] == '\\' ? 2 : 1;
    return at;
}

// Comments and trailing commas become spaces, so that errors keep their positions.
void blankExtras(std::string& text)
{
    std::size_t comma = std::string::npos;
    for (std::size_t at = 0; at < text.size(); ++at) {
        const char c = text[at];
        const bool block = c == '/' && text[at + 1] == '*';
        if (block || c == '#' || (c == '/' && text[at + 1] == '/')) {
            const std::size_t close = text.find(block ? "*/" : "\n", at + (block ? 2 : 1));
            if (block && close == std::string::npos)
                return;
            const std::size_t end = close == std::string::npos ? text.size() : close + (block ? 2 : 0);
            std::replace_if(&text[at], &text[end], [](char letter) { return letter != '\n'; }, ' ');
            at = end - 1;
        } else if (c != ' ' && c != '\n' && c != '\t' && c != '\r') {
            if (comma != std::string::npos && (c == '}' || c == ']'))
                text[comma] = ' ';
            comma = c == ',' ? at : std::string::npos;
            at = c == '"' ? endOfString(text, at) : at;
        }
    }
}

// A first pass that builds nothing, so that hostile input is refused before it takes memory.
class JsonChecker final : public nlohmann::json_sax<Json> {
public:
    explicit JsonChecker(const std::string& text)
        : m_text(text)
    {
    }

    const QString& problem() const { return m_problem; }

    bool null() override { return value(); }
    bool boolean(bool /*value*/) override { return value(); }
    bool number_integer(number_integer_t /*value*/) override { return value(); }
    bool number_unsigned(number_unsigned_t /*value*/) override { return value(); }
    bool number_float(number_float_t /*value*/, const string_t& /*text*/) override { return value(); }
    bool string(string_t& /*value*/) override { return value(); }
    bool binary(binary_t& /*value*/) override { return value(); }
    bool start_object(std::size_t /*size*/) override { return open(); }
    bool start_array(std::size_t /*size*/) override { return open(); }
    bool end_object() override { return close(); }
    bool end_array() override { return close(); }

    bool key(string_t& name) override
    {
        Level& level = m_levels.back();
        level.current = name;
        if (!level.keys.insert(name).second)
            return refuse(Tr::tr("%1: the key is given twice. Keep one.").arg(path()));
        return level.keys.size() <= jsonKeyLimit
            || refuse(Tr::tr("an object has more than %1 keys.").arg(jsonKeyLimit));
    }

    bool parse_error(std::size_t position, const std::string& /*token*/, const Json::exception& error) override
    {
        const QString before = QString::fromUtf8(m_text.data(), std::min(position, m_text.size()));
        const QString what = QString::fromUtf8(error.what());
        const QString reason = what.contains(" - ") ? what.section(" - ", 1) : what.section("] ", 1);
        return refuse(Tr::tr("line %1, column %2: not valid JSON: %3.")
                          .arg(before.count('\n') + 1)
                          .arg(std::max<qsizetype>(1, before.size() - before.lastIndexOf('\n') - 1))
                          .arg(reason.simplified().left(160)));
    }

private:
    struct Level {
        std::set<std::string> keys;
        std::string current;
    };

    bool refuse(const QString& problem)
    {
        m_problem = problem;
        return false;
    }

    bool value()
    {
        return ++m_values <= jsonValueLimit || refuse(Tr::tr("the JSON has more than %1 values.").arg(jsonValueLimit));
    }

    bool open()
    {
        m_levels.emplace_back();
        if (m_levels.size() > jsonDepthLimit)
            return refuse(Tr::tr("the JSON is nested more than %1 levels deep.").arg(jsonDepthLimit));
        return value();
    }

    bool close()
    {
        m_levels.pop_back();
        return true;
    }

    QString path() const
    {
        QStringList names;
        for (const Level& level : m_levels) {
            if (!level.keys.empty())
                names << QString::fromStdString(level.current).left(80);
        }
        return names.join('.');
    }

    const std::string& m_text;
    std::vector<Level> m_levels;
    int m_values = 0;
    QString m_problem;
};

QByteArray dumpJson(const Json& json, int indent)
{
    return QByteArray::fromStdString(json.dump(indent, ' ', false, Json::error_handler_t::replace));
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

Result<Json> parseJson(const QString& text)
{
    if (QStringView(text).trimmed().isEmpty())
        return fail(Tr::tr("it is empty."));
    std::string utf8 = text.toStdString();
    blankExtras(utf8);
    // The parser takes a NUL for the end of the input, and would drop what follows it.
    std::replace(utf8.begin(), utf8.end(), '\0', '\1');
    if (JsonChecker checker(utf8); !Json::sax_parse(utf8, &checker))
        return fail(checker.problem());
    return Json::parse(utf8);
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
    const std::size_t dot = path.find('.');
    const std::string_view name = path.substr(0, dot);
    for (const auto& [key, value] : json.get_ref<const Json::object_t&>()) {
        if (key == name)
            return dot == std::string_view::npos ? value : jsonAt(value, path.substr(dot + 1));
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
