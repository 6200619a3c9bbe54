#pragma once

// Private to the engine and the command line.

#include "model/base/error.h"

#include <nlohmann/json.hpp>

#include <optional>

namespace moduscope {

/// Keeps the order of keys, for what people read and where order has a meaning. Looking a key up
/// takes linear time, so large tables use nlohmann::json.
using OrderedJson = nlohmann::ordered_json;

/// Throws Error for text that would take too much memory, stack or time to parse and copy.
void checkJsonLimits(std::string_view text, bool keepsOrder = false);

/// Throws Error for text that is not JSON, or is past those limits.
template <typename Json = OrderedJson> Json parseJson(std::string_view text)
{
    checkJsonLimits(text, std::is_same_v<Json, OrderedJson>);
    return inContext("not valid JSON", [&] { return Json::parse(text); });
}

/// Bytes that are not UTF-8, as file names can have, become U+FFFD instead of an exception.
template <typename Json> std::string jsonText(const Json& json, int indent = -1)
{
    return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

template <typename Value> OrderedJson orNull(const std::optional<Value>& value)
{
    return value ? OrderedJson(*value) : OrderedJson();
}

} // namespace moduscope
