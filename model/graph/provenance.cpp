#include "model/graph/provenance.h"

namespace moduscope {

std::optional<std::string> settingText(const c10::IValue& value)
{
    constexpr size_t longest = 80;
    if (value.isBool())
        return value.toBool() ? "True" : "False";
    if (value.isInt())
        return std::to_string(value.toInt());
    if (value.isDouble())
        return realText(value.toDouble());
    if (value.isString())
        return inQuotes(shortened(value.toStringRef(), longest));
    if (!value.isTuple() && !value.isList())
        return std::nullopt;
    Strings parts;
    for (const c10::IValue& member :
         value.isTuple() ? value.toTupleRef().elements().asArrayRef() : value.toListRef()) {
        const std::optional<std::string> text = member.isNone() ? "None" : settingText(member);
        if (!text)
            return std::nullopt;
        parts.push_back(*text);
    }
    if (parts.empty())
        return std::nullopt;
    return concat('(', shortened(join(parts), longest), parts.size() == 1 ? ",)" : ")");
}

bool isTorchSource(std::string_view file)
{
    std::string path = concat('/', file);
    std::ranges::replace(path, '\\', '/');
    return path.find("/torch/nn/") != path.npos || path.find("-packages/torch/") != path.npos;
}

} // namespace moduscope
