#include "model/transforms/formula_functions.h"

#include "model/base/error.h"

namespace moduscope {
namespace {

using Values = const std::vector<at::Tensor>&;

struct Entry {
    std::string_view name;
    size_t argumentCount;
    FormulaFunction function;
};

at::Tensor power(Values x)
{
    // PyTorch has exact kernels for a plain exponent such as 2.
    return x[1].dim() == 0 ? x[0].pow(x[1].item()) : x[0].pow(x[1]);
}

/// Unlike Tensor::quantile, for tensors of any size.
at::Tensor quantile(Values x)
{
    const auto share = x[1].item<double>();
    if (!(share >= 0 && share <= 1))
        fail("a quantile is from 0 to 1, not ", share);
    const at::Tensor values = x[0].flatten();
    const double rank = share * double(values.numel() - 1);
    const auto at = [&](double index) { return std::get<0>(values.kthvalue(int64_t(index) + 1)); };
    return at(std::floor(rank)).lerp(at(std::ceil(rank)), rank - std::floor(rank));
}

constexpr auto entries = std::to_array<Entry>({
    {"+", 2, [](Values x) { return x[0].add(x[1]); }},
    {"-", 2, [](Values x) { return x[0].sub(x[1]); }},
    {"-", 1, [](Values x) { return x[0].neg(); }},
    {"*", 2, [](Values x) { return x[0].mul(x[1]); }},
    {"/", 2, [](Values x) { return x[0].div(x[1]); }},
    {"%", 2, [](Values x) { return x[0].remainder(x[1]); }},
    {"**", 2, power},
    {"<", 2, [](Values x) { return x[0].lt(x[1]); }},
    {"<=", 2, [](Values x) { return x[0].le(x[1]); }},
    {">", 2, [](Values x) { return x[0].gt(x[1]); }},
    {">=", 2, [](Values x) { return x[0].ge(x[1]); }},
    {"==", 2, [](Values x) { return x[0].eq(x[1]); }},
    {"!=", 2, [](Values x) { return x[0].ne(x[1]); }},
    {"&", 2, [](Values x) { return x[0].logical_and(x[1]); }},
    {"|", 2, [](Values x) { return x[0].logical_or(x[1]); }},
    {"~", 1, [](Values x) { return x[0].logical_not(); }},
    {"abs", 1, [](Values x) { return x[0].abs(); }},
    {"sign", 1, [](Values x) { return x[0].sign(); }},
    {"round", 1, [](Values x) { return x[0].round(); }},
    {"floor", 1, [](Values x) { return x[0].floor(); }},
    {"ceil", 1, [](Values x) { return x[0].ceil(); }},
    {"sqrt", 1, [](Values x) { return x[0].sqrt(); }},
    {"exp", 1, [](Values x) { return x[0].exp(); }},
    {"log", 1, [](Values x) { return x[0].log(); }},
    {"sin", 1, [](Values x) { return x[0].sin(); }},
    {"cos", 1, [](Values x) { return x[0].cos(); }},
    {"tanh", 1, [](Values x) { return x[0].tanh(); }},
    {"sigmoid", 1, [](Values x) { return x[0].sigmoid(); }},
    {"relu", 1, [](Values x) { return x[0].relu(); }},
    {"isnan", 1, [](Values x) { return x[0].isnan(); }},
    {"isfinite", 1, [](Values x) { return x[0].isfinite(); }},
    {"clamp", 3, [](Values x) { return x[0].maximum(x[1]).minimum(x[2]); }},
    {"where", 3, [](Values x) { return x[1].where(x[0].ne(0), x[2]); }},
    {"min", 1, [](Values x) { return x[0].min(); }},
    {"min", 2, [](Values x) { return x[0].minimum(x[1]); }},
    {"max", 1, [](Values x) { return x[0].max(); }},
    {"max", 2, [](Values x) { return x[0].maximum(x[1]); }},
    {"sum", 1, [](Values x) { return x[0].sum(); }},
    {"mean", 1, [](Values x) { return x[0].mean(); }},
    {"std", 1, [](Values x) { return x[0].std(); }},
    {"norm", 1, [](Values x) { return x[0].norm(); }},
    {"quantile", 2, quantile},
});

} // namespace

const FormulaFunction& formulaFunction(const std::string& name, size_t argumentCount)
{
    Strings names;
    Strings counts;
    for (const Entry& entry : entries) {
        if (entry.name == name && entry.argumentCount == argumentCount)
            return entry.function;
        if (entry.name == name)
            counts.push_back(std::to_string(entry.argumentCount));
        if (std::isalpha(entry.name.front()) != 0 && (names.empty() || names.back() != entry.name))
            names.emplace_back(entry.name);
    }
    if (!counts.empty())
        fail(name, " takes ", join(counts, " or "),
             counts.back() == "1" ? " argument" : " arguments", ", not ", argumentCount);
    fail("unknown function ", inQuotes(name), "; use one of ", join(names));
}

} // namespace moduscope
