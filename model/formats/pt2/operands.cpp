#include "model/formats/pt2/operands.h"

#include <ATen/ScalarOps.h>

namespace moduscope::pt2 {
namespace {

c10::TypePtr withoutOptional(const c10::TypePtr& type)
{
    const auto optional = type ? type->cast<c10::OptionalType>() : nullptr;
    return optional ? optional->getElementType() : type;
}

bool isKind(const c10::TypePtr& type, c10::TypeKind kind)
{
    return type && type->kind() == kind;
}

c10::IValue decodeLiteral(const std::string& tag, const Json& value, const c10::TypePtr& type)
{
    if (tag == "as_none")
        return {};
    if (tag == "as_float" || (tag == "as_int" && isKind(type, c10::TypeKind::FloatType)))
        return floatOf(value);
    if (tag == "as_int" && isKind(type, c10::TypeKind::BoolType))
        return value.get<int64_t>() != 0;
    if (tag == "as_int")
        return value.get<int64_t>();
    if (tag == "as_bool" && isKind(type, c10::TypeKind::IntType))
        return int64_t{value.get<bool>() ? 1 : 0};
    if (tag == "as_bool")
        return value.get<bool>();
    if (tag == "as_string")
        return value.get<std::string>();
    if (tag == "as_scalar_type")
        return scalarTypeOf(value);
    if (tag == "as_memory_format")
        return memoryFormatOf(value);
    if (tag == "as_layout")
        return layoutOf(value);
    if (tag == "as_complex")
        return c10::complex<double>(floatOf(value.at("real")), floatOf(value.at("imag")));
    throw Unsupported(concat("it has an argument of the kind ", tag));
}

/// The tag of the members of a list argument; empty for an argument that is no list.
std::string memberTag(const std::string& tag)
{
    if (tag == "as_nested_tensors")
        return "as_tensors";
    if (tag.ends_with("_lists"))
        return tag.substr(0, tag.size() - std::string_view("_lists").size()) + 's';
    return tag.ends_with('s') ? tag.substr(0, tag.size() - 1) : std::string();
}

} // namespace

void checkEnumeration(const Json& argument, const c10::Argument& formal)
{
    const c10::TypePtr type = withoutOptional(formal.real_type());
    const char* tag = isKind(type, c10::TypeKind::ScalarTypeType) ? "as_scalar_type"
        : isKind(type, c10::TypeKind::LayoutType)                 ? "as_layout"
        : isKind(type, c10::TypeKind::MemoryFormatType)           ? "as_memory_format"
                                                                  : nullptr;
    if (tag != nullptr && !argument.contains(tag) && !argument.contains("as_none"))
        throw Unsupported(
            concat("its argument ", inQuotes(formal.name()), " is of the wrong kind"));
}

void Scope::bind(const Json& argument, ir::ValueId value)
{
    if (const std::string* name = valueName(argument))
        m_values[*name] = value;
}

ir::ValueId Scope::define(const Json& argument, bool isTensor)
{
    const ir::ValueId value = m_graph.addValue(isTensor || argument.contains("as_tensor"));
    bind(argument, value);
    return value;
}

ir::ValueId Scope::decode(const Json& argument, const c10::TypePtr& expected)
{
    const auto [tag, value] = untag(argument);
    const c10::TypePtr type = withoutOptional(expected);
    const auto list = type ? type->cast<c10::ListType>() : nullptr;
    const c10::TypePtr memberType = list ? list->getElementType() : c10::AnyType::get();

    if (!memberTag(tag).empty())
        return addList(decodeList(argument, memberType), memberType);
    // Python lets one number stand for a list, as in sum(dim=1).
    if (list && tag != "as_none")
        return addList({decode(argument, memberType)}, memberType);
    if (tag == "as_device")
        return m_graph.addConstant(m_device);

    ir::ValueId result = 0;
    if (const std::string* name = valueName(argument)) {
        const auto found = m_values.find(*name);
        if (found == m_values.end())
            fail("the value ", inQuotes(*name), " is used but never defined");
        result = found->second;
        if (m_graph.values[result].isMutable)
            m_reads.push_back(result);
    } else if (tag.starts_with("as_sym_") || tag == "as_optional_tensor") {
        return decode(value, expected);
    } else {
        result = m_graph.addConstant(decodeLiteral(tag, value, type));
    }
    return isKind(type, c10::TypeKind::TensorType) ? asTensor(result) : result;
}

std::vector<ir::ValueId> Scope::decodeMembers(const Json& argument)
{
    return memberTag(untag(argument).tag).empty() ? std::vector{decode(argument)}
                                                  : decodeList(argument, c10::AnyType::get());
}

std::vector<ir::ValueId> Scope::decodeList(const Json& argument, const c10::TypePtr& memberType)
{
    const auto [tag, value] = untag(argument);
    if (!value.is_array())
        fail("an argument of the kind ", shortened(tag, 40), " is not a list");
    const std::string member = memberTag(tag);
    std::vector<ir::ValueId> members;
    for (const Json& entry : value)
        members.push_back(decode({{member, entry}}, memberType));
    return members;
}

ir::ValueId Scope::addList(std::vector<ir::ValueId> members, const c10::TypePtr& memberType)
{
    const auto construct = [memberType](ir::Stack& stack) {
        c10::impl::GenericList list(memberType);
        for (c10::IValue& member : stack)
            list.push_back(std::move(member));
        stack = {list};
    };
    const bool holdsTensors =
        std::ranges::any_of(members, [&](ir::ValueId id) { return m_graph.values[id].isMutable; });
    const auto isConstant = [&](ir::ValueId id) { return m_graph.constantOf(id) != nullptr; };

    ir::ValueId list = 0;
    if (!holdsTensors && std::ranges::all_of(members, isConstant)) {
        ir::Stack stack =
            c10::fmap(members, [&](ir::ValueId id) { return *m_graph.constantOf(id); });
        construct(stack);
        list = m_graph.addConstant(stack.front());
    } else {
        list = m_graph.add({.op = "prim::ListConstruct",
                            .kernel = construct,
                            .inputs = std::move(members),
                            .mayAlias = true});
    }
    m_graph.values[list].isMutable = holdsTensors; // no exported operator changes a list
    return list;
}

ir::ValueId Scope::asTensor(ir::ValueId value)
{
    const c10::IValue* constant = m_graph.constantOf(value);
    if (constant != nullptr ? !constant->isScalar() : m_graph.values[value].isMutable)
        return value;
    const auto wrap = [](ir::Stack& stack) {
        if (stack[0].isScalar())
            stack[0] = at::native::wrapped_scalar_tensor(stack[0].toScalar());
    };
    return m_graph.add({"wrap number", 0, wrap, {value}});
}

std::optional<c10::OperatorHandle> findOperator(const Target& target)
{
    return c10::Dispatcher::singleton().findSchema(
        {concat(target.space, "::", target.name), target.overload});
}

} // namespace moduscope::pt2
