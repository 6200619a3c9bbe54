#include "model/document/history.h"

#include "model/core/device.h"
#include "model/transforms/transform.h"

#include <atomic>
#include <charconv>
#include <span>
#include <utility>

namespace moduscope {
namespace {

AppliedStepPtr runAs(uint64_t id, const Snapshot& network, const Step& step,
                     const Progress& progress)
{
    progress.throwIfCancelled();
    StepResult result = applyStep(*network, step, progress);
    Snapshot after =
        step.enabled ? std::make_shared<const Network>(std::move(result.network)) : network;
    return std::make_shared<const AppliedStep>(
        AppliedStep{std::move(result.step), network, std::move(after), std::move(result.summary),
                    std::move(result.warnings), id});
}

/// "layers.5 to 18" for a list of blocks that follow each other.
std::string withRange(const std::string& selector)
{
    const Strings terms = split(selector, ',');
    const std::string_view last = lastComponent(terms.front());
    int64_t number = 0;
    if (terms.size() < 3 || std::from_chars(last.begin(), last.end(), number).ec != std::errc())
        return selector;
    const auto isNext = [&](const std::string& term) {
        return term == joinPath(parentPath(terms.front()), std::to_string(number++));
    };
    return std::ranges::all_of(terms, isNext) ? concat(terms.front(), " to ", number - 1)
                                              : selector;
}

} // namespace

std::string caption(const Step& step)
{
    Step brief = step;
    brief.select = withRange(step.select);
    Strings remarks;
    for (const OptionSpec& spec : transformNamed(step.op).options) {
        const auto option = brief.options.find(spec.name);
        if (option == brief.options.end())
            continue;
        if (auto* text = std::get_if<std::string>(&option->second);
            text != nullptr && spec.travels) {
            *text = std::filesystem::path(*text).filename();
            brief.options.erase("sha256");
        } else if (text != nullptr && spec.name == "precision") {
            *text = precisionTitle(precisionNamed(*text));
        } else if (const bool* flag = std::get_if<bool>(&option->second);
                   flag != nullptr && spec.isRare) {
            if (option->second != spec.initial)
                remarks.push_back(concat(spec.help, *flag ? "" : ": no"));
            brief.options.erase(option);
        }
    }
    if (std::exchange(brief.leafOnly, false))
        remarks.emplace_back("Only layers with their own parameters");
    std::string text = describe(brief);
    std::ranges::replace(std::span(text).first(step.op.size()), '_', ' ');
    return text + (remarks.empty() ? "" : ". " + join(remarks, ". "));
}

AppliedStepPtr runStep(const Snapshot& network, const Step& step, const Progress& progress)
{
    static std::atomic<uint64_t> lastId;
    return runAs(++lastId, network, step, progress);
}

const Snapshot& History::reader() const
{
    for (size_t index = applied; index-- > 0;) {
        if (const Step& step = steps[index]->step;
            step.enabled && transformNamed(step.op).bearsOnData)
            return steps[index]->after;
    }
    return original;
}

std::optional<size_t> History::find(uint64_t id) const
{
    for (size_t index = 0; index < applied; ++index) {
        if (steps[index]->id == id)
            return index;
    }
    return std::nullopt;
}

Recipe History::recipe() const
{
    Recipe all;
    for (size_t index = 0; index < applied; ++index)
        all.push_back(steps[index]->step);
    return all;
}

Strings History::captions() const
{
    Strings texts;
    for (size_t index = 0; index < applied; ++index) {
        if (steps[index]->step.enabled)
            texts.push_back(caption(steps[index]->step));
    }
    return texts;
}

void History::append(AppliedStepPtr step)
{
    steps.resize(applied++);
    steps.push_back(std::move(step));
}

History History::revised(size_t index, const std::optional<Step>& replacement,
                         const Progress& progress) const
{
    History result{original, {steps.begin(), steps.begin() + ptrdiff_t(index)}, index};
    for (size_t at = replacement ? index : index + 1; at < applied; ++at) {
        const AppliedStep& old = *steps[at];
        if (at != index && old.before == result.network()) {
            result.append(steps[at]);
            continue;
        }
        result.append(inContext(concat("step ", at + 1, " would fail"), [&] {
            return runAs(old.id, result.network(), at == index ? *replacement : old.step, progress);
        }));
    }
    return result;
}

} // namespace moduscope
