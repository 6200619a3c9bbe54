#include "model/transforms/formula.h"

#include "model/base/error.h"
#include "model/transforms/formula_functions.h"

#include <ATen/ScalarOps.h>

#include <charconv>
#include <numbers>

namespace moduscope {
namespace {

/// By precedence, loosest first. As in Python, but that `&` and `|` bind less than comparisons,
/// where in Python `w > 0 & w < 1` is a well-known trap.
const std::vector<Strings> levels = {
    {"|"}, {"&"}, {"<=", ">=", "==", "!=", "<", ">"}, {"+", "-"}, {"*", "/", "%"}};
constexpr size_t comparisons = 2;

Formula constant(double number)
{
    // A wrapped number takes the dtype of the tensor that it meets, as a Python number does.
    return [number](const at::Tensor&) { return at::native::wrapped_scalar_tensor(number); };
}

Formula call(const std::string& name, std::vector<Formula> arguments)
{
    const FormulaFunction& function = formulaFunction(name, arguments.size());
    return [&function, arguments = std::move(arguments)](const at::Tensor& w) {
        std::vector<at::Tensor> values;
        values.reserve(arguments.size());
        for (const Formula& argument : arguments)
            values.push_back(argument(w));
        // Truth values count as 0 and 1, so that `1 - (w > 0)` works.
        const at::Tensor result = function(values);
        return result.scalar_type() == at::kBool ? result.to(w.scalar_type()) : result;
    };
}

class Parser {
public:
    explicit Parser(std::string_view text)
        : m_rest(trimmed(text))
    {
    }

    Formula whole()
    {
        Formula formula = binary(0);
        if (!m_rest.empty())
            expected("an operator");
        return formula;
    }

private:
    [[noreturn]] void expected(std::string_view what) const
    {
        fail("expected ", what,
             m_rest.empty() ? " at the end" : " at " + inQuotes(shortened(m_rest, 20)));
    }

    void skip(size_t count) { m_rest = trimmed(m_rest.substr(count)); }

    bool accept(std::string_view token)
    {
        const bool isThere = m_rest.starts_with(token);
        skip(isThere ? token.size() : 0);
        return isThere;
    }

    Formula binary(size_t level)
    {
        if (level == levels.size())
            return unary();
        Formula left = binary(level + 1);
        for (bool isFirst = true;; isFirst = false) {
            const auto op = std::ranges::find_if(
                levels[level], [this](const std::string& token) { return accept(token); });
            if (op == levels[level].end())
                return left;
            if (level == comparisons && !isFirst)
                fail("comparisons cannot be chained; join them with &");
            left = call(*op, {std::move(left), binary(level + 1)});
        }
    }

    Formula unary()
    {
        if (accept("+"))
            return unary();
        for (const char* op : {"-", "~"}) {
            if (accept(op))
                return call(op, {unary()});
        }
        Formula base = atom();
        return accept("**") ? call("**", {std::move(base), unary()}) : base;
    }

    Formula atom()
    {
        if (accept("(")) {
            Formula inner = binary(0);
            if (!accept(")"))
                expected("')'");
            return inner;
        }
        const auto isWordLetter = [](unsigned char letter) {
            return std::isalnum(letter) != 0 || letter == '_';
        };
        if (!m_rest.empty() && std::isalpha(uint8_t(m_rest.front())) != 0)
            return named(
                std::string(m_rest.begin(), std::ranges::find_if_not(m_rest, isWordLetter)));
        double number = 0;
        const auto [end, error] = std::from_chars(m_rest.begin(), m_rest.end(), number);
        if (error != std::errc())
            expected("a number, w or a function");
        skip(end - m_rest.begin());
        return constant(number);
    }

    Formula named(const std::string& name)
    {
        skip(name.size());
        if (name == "w")
            return [](const at::Tensor& w) { return w; };
        if (name == "pi")
            return constant(std::numbers::pi);
        if (!accept("("))
            fail("unknown name ", inQuotes(name),
                 "; the tensor is called w, and a function is written as abs(w)");
        std::vector<Formula> arguments;
        do
            arguments.push_back(binary(0));
        while (accept(","));
        if (!accept(")"))
            expected("',' or ')'");
        return call(name, std::move(arguments));
    }

    std::string_view m_rest;
};

} // namespace

Formula parseFormula(std::string_view text)
{
    // This bounds the depth of the recursion too.
    constexpr size_t longest = 500;
    if (text.size() > longest)
        fail("it is longer than ", longest, " characters");
    return Parser(text).whole();
}

} // namespace moduscope
