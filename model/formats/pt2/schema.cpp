#include "model/formats/pt2/schema.h"

#include <algorithm>
#include <array>

namespace moduscope::pt2 {
namespace {

using c10::ScalarType;

constexpr auto scalarTypes = std::to_array<std::pair<int, ScalarType>>({
    {1, ScalarType::Byte},
    {2, ScalarType::Char},
    {3, ScalarType::Short},
    {4, ScalarType::Int},
    {5, ScalarType::Long},
    {6, ScalarType::Half},
    {7, ScalarType::Float},
    {8, ScalarType::Double},
    {9, ScalarType::ComplexHalf},
    {10, ScalarType::ComplexFloat},
    {11, ScalarType::ComplexDouble},
    {12, ScalarType::Bool},
    {13, ScalarType::BFloat16},
    {28, ScalarType::UInt16},
    {29, ScalarType::Float8_e4m3fn},
    {30, ScalarType::Float8_e5m2},
    {31, ScalarType::Float8_e4m3fnuz},
    {32, ScalarType::Float8_e5m2fnuz},
    {33, ScalarType::Float8_e8m0fnu},
    {34, ScalarType::UInt32},
    {35, ScalarType::UInt64},
});

/// Enumerations whose codes count from 1.
template <typename Value, size_t Count>
Value decoded(const std::array<Value, Count>& values, const Json& code, std::string_view what)
{
    const auto index = code.get<size_t>() - 1;
    if (index >= Count)
        fail("unknown ", what, ' ', code);
    return values[index];
}

void collectTensorNames(const Json& value, Strings& names)
{
    if (value.is_array()) {
        for (const Json& member : value)
            collectTensorNames(member, names);
    } else if (const std::string* name = valueName(value)) {
        names.push_back(*name);
    }
}

void collectLeafNames(const Json& spec, const std::string& name, Strings& names)
{
    if (spec.at("type").is_null()) {
        names.push_back(name);
        return;
    }
    const Json& context = spec.at("context");
    if (context.is_string())
        checkJsonLimits(context.get_ref<const std::string&>());
    const Json keys =
        context.is_string() ? Json::parse(context.get<std::string>(), nullptr, false) : context;
    const Json& children = listAt(spec, "children_spec");
    for (size_t i = 0; i < children.size(); ++i) {
        const bool hasKey =
            keys.is_array() && keys.size() == children.size() && keys[i].is_string();
        collectLeafNames(children[i], joinPath(name, hasKey ? keys[i].get<std::string>() : ""),
                         names);
    }
}

} // namespace

Tagged untag(const Json& object)
{
    if (!object.is_object() || object.size() != 1)
        fail("expected an object with one key, not ", jsonText(object).substr(0, 60));
    return {object.begin().key(), object.begin().value()};
}

const Json& listAt(const Json& object, const char* key)
{
    const Json& list = object.at(key);
    if (!list.is_array())
        fail(inQuotes(key), " is not a list");
    return list;
}

ScalarType scalarTypeOf(const Json& code)
{
    for (const auto& [known, type] : scalarTypes) {
        if (code == known)
            return type;
    }
    fail("unknown dtype ", code);
}

int codeOf(ScalarType type)
{
    for (const auto& [code, known] : scalarTypes) {
        if (type == known)
            return code;
    }
    fail("a .pt2 cannot hold tensors of type ", type);
}

c10::MemoryFormat memoryFormatOf(const Json& code)
{
    using Format = c10::MemoryFormat;
    return decoded(std::array{Format::Contiguous, Format::ChannelsLast, Format::ChannelsLast3d,
                              Format::Preserve},
                   code, "memory format");
}

c10::Layout layoutOf(const Json& code)
{
    return decoded(std::array{c10::kSparse, c10::kSparseCsr, c10::kSparseCsc, c10::kSparseBsr,
                              c10::kSparseBsc, c10::kMkldnn, c10::kStrided},
                   code, "layout");
}

double floatOf(const Json& value)
{
    return value.is_string() ? std::stod(value.get<std::string>()) : value.get<double>();
}

int64_t recordedSize(const Json& size)
{
    if (size.contains("as_int"))
        return size.at("as_int").get<int64_t>();
    const Json& hint = size.at("as_expr").at("hint");
    return hint.is_null() ? 2 : hint.at("as_int").get<int64_t>();
}

const std::string* valueName(const Json& argument)
{
    if (!argument.is_object() || argument.size() != 1)
        return nullptr;
    const auto [tag, value] = untag(argument);
    if (tag == "name" || tag == "as_name")
        return &value.get_ref<const std::string&>();
    return tag == "as_string_to_argument" ? nullptr : valueName(value);
}

Strings tensorNames(const Json& argument)
{
    Strings names;
    if (const auto [tag, value] = untag(argument); tag.find("tensor") != std::string::npos)
        collectTensorNames(value, names);
    return names;
}

Strings inputTensors(const Json& node)
{
    Strings names;
    for (const Json& input : listAt(node, "inputs"))
        std::ranges::move(tensorNames(input.at("arg")), std::back_inserter(names));
    return names;
}

Strings outputTensors(const Json& node)
{
    Strings names;
    for (const Json& output : listAt(node, "outputs"))
        std::ranges::move(tensorNames(output), std::back_inserter(names));
    return names;
}

Target::Target(const Json& node)
    : name(node.at("target").get<std::string>())
{
    Strings parts = split(name, '.');
    if (!name.starts_with("torch.ops.") || parts.size() < 4)
        return;
    parts.resize(5);
    space = parts[2];
    name = parts[3];
    overload = parts[4] == "default" ? "" : parts[4];
}

bool Target::isTransparent() const
{
    return isHigherOrder()
        && (name == "wrap_with_set_grad_enabled" || name == "wrap_with_autocast" || name == "wrap"
            || name == "invoke_subgraph" || name == "hints_wrapper" || name == "strict_mode");
}

std::vector<Frame> moduleStack(const Json& node)
{
    std::vector<Frame> frames;
    const std::string stack = node.at("metadata").value("nn_module_stack", "");
    for (const std::string& entry : split(stack, ';')) {
        // "key,path,class". The key repeats the path, so any commas of their own come in pairs.
        const Strings parts = split(entry, ',');
        if (parts.size() < 3 || entry.starts_with("_empty_nn_module_stack"))
            continue;
        const auto middle = parts.begin() + std::ssize(parts) / 2;
        frames.push_back({join({parts.begin(), middle}, ","), join({middle, parts.end() - 1}, ","),
                          parts.back()});
    }
    return frames;
}

void setModuleStack(Json& node, const std::vector<Frame>& frames)
{
    Strings entries;
    for (const Frame& frame : frames)
        entries.push_back(join({frame.key, frame.path, frame.qualifiedType}, ","));
    node["metadata"]["nn_module_stack"] = join(entries, ";");
}

Strings leafNames(const std::string& treeSpec)
{
    Strings names;
    collectLeafNames(parseJson<Json>(treeSpec).at(1), {}, names);
    return names;
}

} // namespace moduscope::pt2
