#include "model/handoff/script.h"

#include "model/base/json.h"

#include <algorithm>
#include <iomanip>
#include <map>
#include <regex>

namespace moduscope {
namespace {

constexpr std::string_view scriptTemplate =
#include "plan_template.inc"
    ;

/// A JSON string that leaves UTF-8 as it is means the same in Python.
std::string literal(const std::string& text)
{
    return jsonText(OrderedJson(text));
}

/// As many items to a line as fit.
std::string bracketed(const Strings& items, std::string_view brackets)
{
    constexpr size_t width = 100;
    std::string text(1, brackets.front());
    size_t column = width;
    for (const std::string& item : items) {
        if (column + item.size() + 2 > width) {
            text += "\n   ";
            column = 3;
        }
        text += concat(' ', item, ',');
        column += item.size() + 2;
    }
    return concat(text, items.empty() ? "" : "\n", brackets.back());
}

/// The Python value of each table that is not empty.
std::map<std::string, std::string, std::less<>> tablesOf(const TrainingPlan& plan,
                                                         const std::string& weightsFile)
{
    std::map<std::string, std::string, std::less<>> tables;
    const auto add = [&](const char* table, Strings names) {
        std::ranges::transform(names, names.begin(), literal);
        if (!names.empty())
            tables[table] = bracketed(names, "[]");
    };
    add("FROZEN", plan.frozen);
    add("TRAINABLE", plan.trainable);
    add("HELD", plan.held);
    add("UNSHARED", plan.unshared);
    add("SKIPPED", plan.skipped);
    add("FOLDED", plan.folded);
    add("REMOVED", plan.removed);
    add("REBUILT", plan.rebuilt);
    add("HEADS", plan.heads);
    add("IN_TRAIN_MODE", plan.inTrainMode);
    add("IN_EVAL_MODE", plan.inEvalMode);
    const auto addPairs = [&](const char* table, const Pairs& pairs) {
        Strings items;
        for (const auto& [name, value] : pairs)
            items.push_back(concat(literal(name), ": ", literal(value)));
        if (!items.empty())
            tables[table] = bracketed(items, "{}");
    };
    addPairs("ACTIVATIONS", plan.activations);
    addPairs("DTYPES", plan.dtypes);

    Strings adapters;
    for (const auto& [base, scale, isPrivate] : plan.adapters)
        adapters.push_back(
            concat(literal(base), ": (", realText(scale), ", ", isPrivate ? "True" : "False", ')'));
    if (!adapters.empty())
        tables["ADAPTERS"] = bracketed(adapters, "{}");
    Strings sizes;
    for (const auto& [module, kind, length, element, was, is] : plan.sizes)
        sizes.push_back(concat('(', literal(module), ", ", literal(kind), ", ", length, ", ",
                               element, ", ", was, ", ", is, ')'));
    if (!sizes.empty())
        tables["SIZES"] = bracketed(sizes, "[]");
    if (!plan.values.empty())
        tables["WEIGHTS"] = literal(weightsFile);
    return tables;
}

} // namespace

std::string planScript(const TrainingPlan& plan, const std::string& weightsFile)
{
    constexpr std::string_view condition = "#: if ";
    const auto tables = tablesOf(plan, weightsFile);
    std::string script;
    bool isWanted = true;
    for (const std::string& line : split(scriptTemplate, '\n')) {
        const std::string_view code = trimmed(line);
        if (code.starts_with("#:")) {
            isWanted = !code.starts_with(condition)
                || std::ranges::any_of(
                    split(code.substr(condition.size()), ' '),
                    [&](const std::string& name) { return tables.contains(name); });
        } else if (const auto table = tables.find(line.substr(0, line.find(':')));
                   table != tables.end()) {
            script += concat(table->first, " = ", table->second, '\n');
        } else if (isWanted) {
            script += line + '\n';
        }
    }
    return concat(trimmed(script), '\n');
}

std::string escapedForRegex(std::string_view text)
{
    std::string escaped;
    for (const char letter : text) {
        if (static_cast<unsigned char>(letter) < ' ')
            escaped += concat("\\x", std::hex, std::setfill('0'), std::setw(2), int(letter));
        else
            escaped.append(std::string_view(R"(\.^$*+?()[]{}|)").find(letter) == text.npos
                               ? ""
                               : "\\") += letter;
    }
    return escaped;
}

std::string expressionsFor(const Strings& names)
{
    static const std::regex number(R"((^|\.)(\d+)(?=\.))");
    // What comes before and after the first number, in the order of the names.
    std::vector<std::pair<std::string, std::string>> order;
    std::map<std::pair<std::string, std::string>, Strings> numbers;
    for (const std::string& name : names) {
        std::smatch match;
        const bool isNumbered = std::regex_search(name, match, number);
        const std::pair around = isNumbered
            ? std::pair(match.prefix().str() + match.str(1), match.suffix().str())
            : std::pair(name, std::string());
        if (!numbers.contains(around))
            order.push_back(around);
        numbers[around].push_back(isNumbered ? match.str(2) : "");
    }
    std::string text;
    for (const auto& around : order) {
        const Strings& own = numbers.at(around);
        text += concat('^', escapedForRegex(around.first),
                       own.size() > 1 ? '(' + join(own, "|") + ')' : own.front(),
                       escapedForRegex(around.second), "$\n");
    }
    return text;
}

} // namespace moduscope
