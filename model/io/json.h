#pragma once

// Private to the engine and the command line.

#include "model/core/error.h"

#include <nlohmann/json.hpp>

namespace moduscope {

/// Keeps the order of keys, for what people read and where order has a meaning. Looking a key up
/// takes linear time, so large tables use nlohmann::json.
using OrderedJson = nlohmann::ordered_json;

/// Throws Error for text that is not JSON, or so deeply nested that copying it would overflow
/// the stack.
template <typename Json = OrderedJson> Json parseJson(std::string_view text)
{
    constexpr int maxDepth = 256;
    int depth = 0;
    bool inString = false;
    for (size_t i = 0; i < text.size(); ++i) {
        if (text[i] == '"')
            inString = !inString;
        else if (inString)
            i += text[i] == '\\' ? 1 : 0;
        else if (text[i] == ']' || text[i] == '}')
            --depth;
        else if ((text[i] == '[' || text[i] == '{') && ++depth > maxDepth)
            fail("its JSON is nested more than ", maxDepth, " deep");
    }
    return inContext("not valid JSON", [&] { return Json::parse(text); });
}

/// Bytes that are not UTF-8, as file names can have, become U+FFFD instead of an exception.
template <typename Json> std::string jsonText(const Json& json, int indent = -1)
{
    return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

} // namespace moduscope
