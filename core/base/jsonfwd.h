#pragma once

#include <nlohmann/json_fwd.hpp>

#include <memory>

// For headers: json.hpp is slow to compile, so only source files include core/base/json.h.
namespace headroom {

using Json = nlohmann::ordered_json;

// An immutable JSON object that is cheap to copy, so that a plan stays a small value.
class JsonObject {
public:
    JsonObject() = default;
    explicit JsonObject(Json object);

    bool isEmpty() const { return !m_json; }
    const Json& json() const;
    bool operator==(const JsonObject& other) const;

private:
    std::shared_ptr<const Json> m_json;
};

} // namespace headroom
