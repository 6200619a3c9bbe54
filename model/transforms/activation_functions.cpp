#include "model/transforms/activation_functions.h"
#include "model/graph/traits.h"

#include <algorithm>
#include <array>

namespace moduscope {
namespace {

using Value = Snippet::Value;

Value unary(Snippet& s, const char* op, const Value& x)
{
    return s.add(op, {}, {{"self", x}});
}

Value binary(Snippet& s, const char* op, const Value& left, const Value& right)
{
    return s.add(op, "Tensor", {{"self", left}, {"other", right}});
}

const std::vector<ActivationFunction>& functions()
{
    const std::string nn = "torch.nn.modules.activation.";
    static const std::vector<ActivationFunction> all = {
        {"relu", nn + "ReLU", [](Snippet& s, const Value& x) { unary(s, "relu", x); }},
        {"gelu", nn + "GELU", [](Snippet& s, const Value& x) { unary(s, "gelu", x); }},
        {"silu", nn + "SiLU", [](Snippet& s, const Value& x) { unary(s, "silu", x); }},
        {"tanh", nn + "Tanh", [](Snippet& s, const Value& x) { unary(s, "tanh", x); }},
        {"sigmoid", nn + "Sigmoid", [](Snippet& s, const Value& x) { unary(s, "sigmoid", x); }},
        {"leaky_relu", nn + "LeakyReLU",
         [](Snippet& s, const Value& x) { unary(s, "leaky_relu", x); }},
        {"gelu_tanh", nn + "GELU",
         [](Snippet& s, const Value& x) {
             s.add("gelu", {}, {{"self", x}, {"approximate", std::string("tanh")}});
         }},
        {"squared_relu", "moduscope.SquaredReLU",
         [](Snippet& s, const Value& x) { unary(s, "square", unary(s, "relu", x)); }},
        {"approx_gelu", "moduscope.ApproxGELU",
         [](Snippet& s, const Value& x) {
             binary(s, "mul", x, unary(s, "sigmoid", binary(s, "mul", x, 1.702)));
         }},
        {"erf_gelu", "moduscope.ErfGELU",
         [](Snippet& s, const Value& x) {
             const Value half = binary(s, "mul", x, 0.5);
             const Value erf = unary(s, "erf", binary(s, "div", x, 1.41421));
             binary(s, "mul", half, binary(s, "add", erf, 1.0));
         }},
    };
    return all;
}

struct Name {
    std::string_view name;
    std::string_view op;
    /// Plain names mean just what they say; the flags apply to the others.
    bool isPlain;
};

// A gated name, such as swiglu, means the function of its gate.
constexpr auto names = std::to_array<Name>({
    {"gelu", "gelu", false},
    {"relu", "relu", true},
    {"silu", "silu", true},
    {"tanh", "tanh", true},
    {"sigmoid", "sigmoid", true},
    {"leaky-relu", "leaky_relu", true},
    {"squared-relu", "squared_relu", false},
    {"approx-gelu", "approx_gelu", false},
    {"geglu", "gelu", false},
    {"fast-geglu", "gelu", false},
    {"reglu", "relu", false},
    {"fast-reglu", "relu", false},
    {"swiglu", "silu", false},
    {"fast-swiglu", "silu", false},
});

} // namespace

Snippet ActivationFunction::snippet(bool inPlace) const
{
    Snippet result;
    emit(result, Snippet::Input{});
    if (!inPlace)
        return result;
    if (result.calls.size() == 1) {
        result.calls.front().op += '_';
        return result;
    }
    // Working on a clone keeps the values that the backward pass needs from being overwritten.
    result = {};
    emit(result, unary(result, "clone", Snippet::Input{}));
    const Snippet::Result value{result.calls.size() - 1};
    result.add("copy_", {}, {{"self", Snippet::Input{}}, {"src", value}});
    return result;
}

const Strings& activationNames()
{
    static const Strings all = [] {
        Strings list;
        for (const Name& entry : names)
            list.emplace_back(entry.name);
        return list;
    }();
    return all;
}

const ActivationFunction& activationNamed(const std::string& name, bool openaiGelu, bool onnxSafe)
{
    const Name& entry = *std::ranges::find(names, name, &Name::name);
    std::string_view op = entry.op;
    if (!entry.isPlain && openaiGelu)
        op = "gelu_tanh";
    else if (!entry.isPlain && onnxSafe && op != "gelu")
        op = "erf_gelu";
    return *std::ranges::find(functions(), op, &ActivationFunction::op);
}

bool isActivationOperator(std::string_view op)
{
    return hasTrait(op, Trait::Activation)
        || std::ranges::count(functions(), op, &ActivationFunction::op) > 0;
}

} // namespace moduscope
