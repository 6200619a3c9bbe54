#pragma once

// Private to the engine.

#include "model/base/json.h"

#include <limits>
#include <optional>

namespace moduscope {

using Objects = std::vector<OrderedJson>;

// These read one member of a JSON object. Errors name the key, and say what it must be.

/// One that is absent or null has its type's empty value.
template <typename Value> Value field(const OrderedJson& object, const char* key)
{
    if (!object.is_object())
        fail("what has ", inQuotes(key), " must be an object");
    const auto found = object.find(key);
    if (found == object.end() || found->is_null())
        return {};
    return inContext(inQuotes(key), [&] { return found->template get<Value>(); });
}

inline std::optional<int64_t> optionalCount(const OrderedJson& object, const char* key,
                                            int64_t most = std::numeric_limits<int64_t>::max())
{
    const auto value = field<OrderedJson>(object, key);
    if (value.is_null())
        return std::nullopt;
    if (!value.is_number_unsigned() || value.get<uint64_t>() > uint64_t(most))
        fail(inQuotes(key), " must be a whole number from 0 to ", groupedDigits(most));
    return value.get<int64_t>();
}

inline int64_t countField(const OrderedJson& object, const char* key,
                          int64_t most = std::numeric_limits<int64_t>::max())
{
    return optionalCount(object, key, most).value_or(0);
}

/// The place of the member's text among `names`.
template <typename Enum>
Enum choiceField(const OrderedJson& object, const char* key, const Strings& names)
{
    const auto found = std::ranges::find(names, field<std::string>(object, key));
    if (found == names.end())
        fail(inQuotes(key), " must be one of ", join(names));
    return Enum(found - names.begin());
}

} // namespace moduscope
