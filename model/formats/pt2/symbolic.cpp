#include "model/formats/pt2/symbolic.h"

#include "model/base/error.h"

#include <c10/util/generic_math.h>

#include <cmath>
#include <map>

namespace moduscope::pt2 {
namespace {

using c10::IValue;
using Arguments = std::vector<IValue>;

double real(const IValue& value)
{
    return value.toScalar().toDouble();
}

int64_t whole(const IValue& value)
{
    return value.toScalar().toLong();
}

/// Integers stay integers; with a float among them both are floats.
template <auto function> IValue binary(const Arguments& x)
{
    if (x.at(0).isDouble() || x.at(1).isDouble())
        return function(real(x[0]), real(x[1]));
    return function(whole(x[0]), whole(x[1]));
}

template <auto function> IValue bitwise(const Arguments& x)
{
    const int64_t result = function(whole(x.at(0)), whole(x.at(1)));
    return x[0].isBool() && x[1].isBool() ? IValue(result != 0) : IValue(result);
}

template <auto function> IValue rounded(const Arguments& x)
{
    return x.at(0).isDouble() ? whole(function(x[0].toDouble())) : whole(x[0]);
}

[[noreturn]] void overflow()
{
    fail("the result does not fit into 64 bits");
}

template <typename Number> Number sum(Number left, Number right)
{
    if constexpr (std::is_integral_v<Number>) {
        if (__builtin_add_overflow(left, right, &left))
            overflow();
        return left;
    } else {
        return left + right;
    }
}

template <typename Number> Number product(Number left, Number right)
{
    if constexpr (std::is_integral_v<Number>) {
        if (__builtin_mul_overflow(left, right, &left))
            overflow();
        return left;
    } else {
        return left * right;
    }
}

template <typename Number> Number opposite(Number number)
{
    return product(number, Number{-1});
}

template <typename Number> Number floorDivide(Number left, Number right)
{
    if (right == 0)
        fail("division by zero");
    if constexpr (std::is_integral_v<Number>)
        return right == -1 ? opposite(left) : c10::div_floor_integer(left, right);
    else
        return std::floor(left / right);
}

template <typename Number> Number modulo(Number left, Number right)
{
    return sum(left, opposite(product(floorDivide(left, right), right)));
}

IValue power(const Arguments& x)
{
    const double result = std::pow(real(x.at(0)), real(x.at(1)));
    return x[0].isDouble() || x[1].isDouble() || real(x[1]) < 0 ? IValue(result) : whole(result);
}

IValue negated(const Arguments& x)
{
    return x.at(0).isDouble() ? IValue(-x[0].toDouble()) : IValue(opposite(whole(x[0])));
}

} // namespace

SymbolicFunction findSymbolicFunction(std::string_view target)
{
    static const std::map<std::string_view, SymbolicFunction> functions = {
        {"add", binary<[](auto a, auto b) { return sum(a, b); }>},
        {"sub", binary<[](auto a, auto b) { return sum(a, opposite(b)); }>},
        {"mul", binary<[](auto a, auto b) { return product(a, b); }>},
        {"floordiv", binary<[](auto a, auto b) { return floorDivide(a, b); }>},
        {"mod", binary<[](auto a, auto b) { return modulo(a, b); }>},
        {"truediv", [](const Arguments& x) { return IValue(real(x.at(0)) / real(x.at(1))); }},
        {"pow", power},
        {"eq", binary<std::equal_to<>{}>},
        {"ne", binary<std::not_equal_to<>{}>},
        {"lt", binary<std::less<>{}>},
        {"le", binary<std::less_equal<>{}>},
        {"gt", binary<std::greater<>{}>},
        {"ge", binary<std::greater_equal<>{}>},
        {"and_", bitwise<std::bit_and<>{}>},
        {"or_", bitwise<std::bit_or<>{}>},
        {"xor", bitwise<std::bit_xor<>{}>},
        {"lshift", bitwise<[](int64_t a, int64_t b) { return a << (b & 63); }>},
        {"rshift", bitwise<[](int64_t a, int64_t b) { return (a >> (b & 63)); }>},
        {"neg", negated},
        {"pos", [](const Arguments& x) { return x.at(0); }},
        {"abs", [](const Arguments& x) { return real(x.at(0)) < 0 ? negated(x) : x[0]; }},
        {"trunc", rounded<[](double a) { return std::trunc(a); }>},
        {"floor", rounded<[](double a) { return std::floor(a); }>},
        {"ceil", rounded<[](double a) { return std::ceil(a); }>},
        {"round", rounded<[](double a) { return std::nearbyint(a); }>},
        {"sym_int", rounded<[](double a) { return std::trunc(a); }>},
        {"sym_float", [](const Arguments& x) { return IValue(real(x.at(0))); }},
        {"sym_not", [](const Arguments& x) { return IValue(real(x.at(0)) == 0); }},
        {"sym_ite", [](const Arguments& x) { return x.at(real(x.at(0)) != 0 ? 1 : 2); }},
        {"sym_max", binary<[](auto a, auto b) { return std::max(a, b); }>},
        {"sym_min", binary<[](auto a, auto b) { return std::min(a, b); }>},
        {"sym_sqrt", [](const Arguments& x) { return IValue(std::sqrt(real(x.at(0)))); }},
        {"_sym_sqrt", [](const Arguments& x) { return IValue(std::sqrt(real(x.at(0)))); }},
    };
    const std::string_view package = parentPath(target);
    if (package != "_operator" && package != "math" && package != "torch" && package != "builtins")
        return nullptr;
    const auto found = functions.find(lastComponent(target));
    return found == functions.end() ? nullptr : found->second;
}

} // namespace moduscope::pt2
