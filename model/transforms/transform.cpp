#include "model/transforms/transform.h"

#include "model/base/error.h"
#include "model/base/stop_scope.h"
#include "model/transforms/int8_weights.h"

#include <algorithm>
#include <array>
#include <set>

namespace moduscope {
namespace {

void checkValue(const OptionSpec& spec, const OptionValue& value)
{
    constexpr std::array kinds = {"true or false", "a number", "text"};
    if (value.index() != spec.initial.index())
        fail(inQuotes(spec.name), " must be ", kinds.at(spec.initial.index()));
    const auto* text = std::get_if<std::string>(&value);
    if (text != nullptr && spec.form == OptionSpec::Form::Pairs)
        inContext(inQuotes(spec.name), [&] { parsePairs(*text); });
    if (text != nullptr && spec.form == OptionSpec::Form::Indices)
        inContext(inQuotes(spec.name), [&] { parseIndices(*text); });
    if (text != nullptr && !spec.choices.empty() && std::ranges::count(spec.choices, *text) == 0)
        fail("unknown ", spec.name, ' ', inQuotes(*text), "; use one of ", join(spec.choices));
}

/// A functional call belongs to the module that makes it.
void keepLeaves(const Network& network, Selection& selection)
{
    const Outline& outline = network.outline();
    const auto isLeaf = [&](size_t index) {
        const Outline::Node& node = outline.nodes()[index];
        return network.ownsParameters(
            node.module->isWrapper() ? *outline.nodes()[node.parent].module : *node.module);
    };
    for (size_t node = 0; node < outline.nodes().size(); ++node) {
        selection.covered[node] = selection.covered[node] && isLeaf(node);
        selection.named[node] = selection.named[node] && isLeaf(node);
    }
    for (size_t name = 0; name < outline.tensorNames().size(); ++name)
        selection.tensors[name] =
            selection.tensors[name] && isLeaf(outline.tensorNames()[name].owner);
}

} // namespace

std::vector<TensorId> Edit::tensors(const std::function<bool(size_t name)>& wanted)
{
    const auto& names = network.outline().tensorNames();
    std::vector<bool> isPicked(network.tensorCount());
    for (size_t name = 0; name < names.size(); ++name) {
        if (selection.tensors[name] && wanted(name))
            isPicked[names[name].tensor] = true;
    }
    Strings aliases;
    for (size_t name = 0; name < names.size(); ++name) {
        if (!selection.tensors[name] && isPicked[names[name].tensor])
            aliases.push_back(names[name].name);
    }
    if (!aliases.empty())
        warnings.push_back(
            concat("Tied to the selection, so changed too: ", abridged(aliases), '.'));
    std::vector<TensorId> picked;
    for (TensorId id = 0; id < isPicked.size(); ++id) {
        if (isPicked[id])
            picked.push_back(id);
    }
    return picked;
}

const Transform& transformNamed(const std::string& name)
{
    Strings names;
    for (const Transform& transform : allTransforms()) {
        if (transform.name == name)
            return transform;
        names.push_back(transform.name);
    }
    fail("unknown op ", inQuotes(name), "; use one of ", join(names));
}

std::map<std::string, OptionValue> checkedOptions(const Step& step)
{
    const Transform& transform = transformNamed(step.op);
    const Selector syntaxCheck(step.select);
    Strings keys = {"select", "leaf_only"};
    for (const OptionSpec& spec : transform.options)
        keys.push_back(spec.name);
    for (const auto& option : step.options) {
        if (std::ranges::count(transform.options, option.first, &OptionSpec::name) == 0)
            fail("unknown key ", inQuotes(option.first), "; ", step.op, " takes ", join(keys));
    }

    std::map<std::string, OptionValue> options = step.options;
    for (const OptionSpec& spec : transform.options) {
        if (spec.required && !options.contains(spec.name))
            fail(inQuotes(spec.name), " is missing");
        OptionValue& value = options.emplace(spec.name, spec.initial).first->second;
        if (!spec.choices.empty() && std::holds_alternative<double>(value)) // a precision of 16
            value = concat(std::get<double>(value));
        checkValue(spec, value);
    }
    return options;
}

StepResult applyStep(const Network& network, const Step& step, const Progress& progress)
{
    if (!step.enabled)
        return {network, "It is switched off.", {}, step};
    if (step.forgivesNames) {
        Step strict = step;
        strict.select =
            inContext(step.op, [&] { return Selector(step.select).withoutUnknownNames(network); });
        strict.forgivesNames = false;
        return applyStep(network, strict, progress);
    }
    const StopScope stoppable(progress);
    return inContext(step.op, [&] {
        auto options = checkedOptions(step);
        Selection selection = Selector(step.select).select(network);
        if (step.leafOnly)
            keepLeaves(network, selection);
        const Transform& transform = transformNamed(step.op);
        if (transform.needsFloatWeights)
            requireFloatWeights(network, selection);
        Network copy = network;
        Edit edit{copy,           step, selection, std::move(options), {}, selection.warnings,
                  {progress.stop}};
        transform.apply(edit);
        requireScalesToFit(network, copy, step.op);
        StepResult result{std::move(copy), std::move(edit.summary), std::move(edit.warnings), step};
        for (const auto& option : edit.pinned)
            result.step.options[option.first] = option.second;
        return result;
    });
}

} // namespace moduscope
