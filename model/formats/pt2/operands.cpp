#include "model/formats/pt2/operands.h"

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

Operand listOf(std::vector<Operand> members, const c10::TypePtr& memberType)
{
    return {.kind = Operand::Kind::List, .members = std::move(members), .memberType = memberType};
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

Operand decodeOperand(const Json& argument, const Scope& scope, const c10::TypePtr& expected)
{
    const auto [tag, value] = untag(argument);
    const c10::TypePtr type = withoutOptional(expected);
    const auto list = type ? type->cast<c10::ListType>() : nullptr;
    const c10::TypePtr memberType = list ? list->getElementType() : c10::AnyType::get();

    if (const std::string member = memberTag(tag); !member.empty()) {
        if (!value.is_array())
            fail("an argument of the kind ", shortened(tag, 40), " is not a list");
        std::vector<Operand> members;
        for (const Json& entry : value)
            members.push_back(decodeOperand({{member, entry}}, scope, memberType));
        return listOf(std::move(members), memberType);
    }
    // Python lets one number stand for a list, as in sum(dim=1).
    if (list && tag != "as_none")
        return listOf({decodeOperand(argument, scope, memberType)}, memberType);
    if (tag == "as_device")
        return {.kind = Operand::Kind::Device};

    Operand operand;
    if (const std::string* name = valueName(argument)) {
        const auto found = scope.find(*name);
        if (found == scope.end())
            fail("the value ", inQuotes(*name), " is used but never defined");
        operand = found->second;
    } else if (tag.starts_with("as_sym_") || tag == "as_optional_tensor") {
        return decodeOperand(value, scope, expected);
    } else {
        operand.constant = decodeLiteral(tag, value, type);
    }
    operand.wantsTensor = isKind(type, c10::TypeKind::TensorType);
    return operand;
}

std::optional<c10::OperatorHandle> findOperator(const Target& target)
{
    return c10::Dispatcher::singleton().findSchema(
        {concat(target.space, "::", target.name), target.overload});
}

} // namespace moduscope::pt2
