#include "model/formats/pt2/provenance.h"

#include "model/graph/provenance.h"

namespace moduscope::pt2 {
namespace {

c10::IValue plainValue(const Json& value)
{
    if (value.is_boolean())
        return value.get<bool>();
    if (value.is_number_integer())
        return value.get<int64_t>();
    if (value.is_number())
        return value.get<double>();
    if (value.is_string())
        return value.get<std::string>();
    std::vector<c10::IValue> members;
    for (size_t i = 0; value.is_array() && i < value.size(); ++i)
        members.push_back(plainValue(value[i]));
    return c10::ivalue::Tuple::create(std::move(members));
}

/// A trace has, outermost first, a line `File "net.py", line 9, in forward` and a line of code
/// for each frame.
std::string innermostOwnFrame(const std::string& trace)
{
    constexpr std::string_view opening = "File \"";
    constexpr std::string_view middle = "\", line ";
    const Strings lines = split(trace, '\n');
    for (size_t i = lines.size(); i-- > 0;) {
        std::string_view frame = trimmed(lines[i]);
        const size_t end = frame.rfind(middle);
        if (!frame.starts_with(opening) || end == frame.npos)
            continue;
        const std::string_view file = frame.substr(opening.size(), end - opening.size());
        frame.remove_prefix(end + middle.size());
        const std::string_view code = i + 1 < lines.size() ? trimmed(lines[i + 1]) : "";
        if (!isTorchSource(file))
            return concat(file, ':', frame.substr(0, frame.find(',')),
                          code.empty() || code.starts_with(opening) ? "" : concat("  ", code));
    }
    return {};
}

} // namespace

void describeSite(const Json& node, Site& site)
{
    static const std::set<std::string> plainTags = {"as_int",  "as_ints",  "as_float", "as_floats",
                                                    "as_bool", "as_bools", "as_string"};
    for (const Json& input : listAt(node, "inputs")) {
        const auto [tag, value] = untag(input.at("arg"));
        if (const auto text =
                plainTags.contains(tag) ? settingText(plainValue(value)) : std::nullopt)
            site.settings.push_back({input.at("name").get<std::string>(), *text});
    }
    site.source = innermostOwnFrame(node.at("metadata").value("stack_trace", ""));
}

} // namespace moduscope::pt2
