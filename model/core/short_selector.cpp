#include "model/core/short_selector.h"

#include "model/core/selector.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

namespace moduscope {
namespace {

using Names = std::vector<std::string_view>;

bool isNumber(std::string_view component)
{
    return component.find_first_not_of("0123456789") == std::string_view::npos;
}

/// "a.0.b.1" has "b.1" and itself: an ending that starts with a number would tell a reader nothing.
Names endingsOf(std::string_view name)
{
    Names endings;
    for (std::string_view rest = name; !rest.empty(); rest = parentPath(rest)) {
        if (const std::string_view first = lastComponent(rest); !isNumber(first))
            endings.push_back(name.substr(rest.size() - first.size()));
    }
    return endings;
}

std::string withAnyNumbers(std::string_view name)
{
    Strings components = split(name, '.');
    for (std::string& component : components)
        component = isNumber(component) ? "*" : Selector::escape(component);
    return join(components, ".");
}

/// Patterns that together match all of `wanted` and none of `barred`.
Strings patternsFor(const Names& wanted, const Names& barred)
{
    std::unordered_set<std::string_view> barredEndings;
    for (const std::string_view name : barred) {
        for (const std::string_view ending : endingsOf(name))
            barredEndings.insert(ending);
    }
    std::unordered_map<std::string, bool> isSafe;
    const auto generalised = [&](std::string_view name) {
        for (const std::string_view ending : endingsOf(name)) {
            if (!barredEndings.contains(ending))
                return "**." + Selector::escape(ending);
        }
        const auto [verdict, isNew] = isSafe.emplace(withAnyNumbers(name), false);
        if (isNew) {
            const Glob glob(verdict->first);
            verdict->second = std::ranges::none_of(
                barred, [&](std::string_view other) { return glob.matches(other); });
        }
        return verdict->second ? verdict->first : Selector::escape(name);
    };

    Strings general;
    std::unordered_map<std::string, int> uses;
    for (const std::string_view name : wanted)
        ++uses[general.emplace_back(generalised(name))];
    Strings patterns;
    for (size_t i = 0; i < wanted.size(); ++i) {
        if (const int count = std::exchange(uses[general[i]], 0); count > 0)
            patterns.push_back(count == 1 ? Selector::escape(wanted[i]) : general[i]);
    }
    return patterns;
}

} // namespace

std::string shortSelector(const Network& network, const std::vector<Want>& wants)
{
    const auto& nodes = network.outline().nodes();
    const auto& names = network.outline().tensorNames();
    std::vector<bool> hasIn(nodes.size());
    std::vector<bool> hasOut(nodes.size());
    for (const Outline::TensorName& name : names) {
        if (wants[name.tensor] != Want::Either)
            (wants[name.tensor] == Want::In ? hasIn : hasOut)[name.owner] = true;
    }
    for (size_t node = nodes.size(); node-- > 1;) {
        const size_t parent = nodes[node].parent;
        hasIn[parent] = hasIn[parent] || hasIn[node];
        hasOut[parent] = hasOut[parent] || hasOut[node];
    }
    if (!hasIn[0] || !hasOut[0])
        return hasIn[0] ? "." : "";

    Names wanted;
    Names barred;
    for (size_t node = 1; node < nodes.size(); ++node) {
        if (hasOut[node])
            barred.push_back(nodes[node].path);
        else if (hasIn[node] && hasOut[nodes[node].parent])
            wanted.push_back(nodes[node].path);
    }
    Strings terms = patternsFor(wanted, barred);

    wanted.clear();
    barred.clear();
    for (const Outline::TensorName& name : names) {
        if (wants[name.tensor] == Want::Out)
            barred.push_back(name.name);
        else if (wants[name.tensor] == Want::In && hasOut[name.owner])
            wanted.push_back(name.name);
    }
    for (const std::string& pattern : patternsFor(wanted, barred))
        terms.push_back("param:" + pattern);
    return join(terms, ",");
}

} // namespace moduscope
