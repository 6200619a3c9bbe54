#include "model/eval/sweep.h"

#include "model/core/selector.h"
#include "model/eval/metrics/run_comparison.h"
#include "model/transforms/attention_heads.h"
#include "model/transforms/transform.h"

#include <algorithm>
#include <iomanip>
#include <iterator>
#include <optional>

namespace moduscope {
namespace {

/// A step reaches a whole subtree, so a module that holds others as well is no single layer.
bool isWeightLayer(const Network& network, const Module& module)
{
    const auto isMatrix = [&](const Module::Slot& slot) {
        const TensorEntry& entry = network.tensor(slot.tensor);
        return entry.isParameter() && entry.value.shape().size() > 1;
    };
    const auto isPart = [](const Module::Child& child) {
        return child.module->isWrapper() || isAdapterName(child.name) || child.name == "out_proj";
    };
    return std::ranges::any_of(module.tensors, isMatrix)
        && std::ranges::all_of(module.children, isPart);
}

void findModules(const Network& network, Sweep& sweep)
{
    const std::string& text = sweep.step.select;
    const Selection selection = Selector(text).select(network);
    if (std::ranges::count(selection.namedTensors, true) > 0)
        fail(inQuotes(text), " names tensors, but a sweep takes modules");
    const auto& nodes = network.outline().nodes();
    for (size_t node = 1; node < nodes.size(); ++node) {
        const Module& module = *nodes[node].module;
        const bool isNamed =
            selection.named[node] && (!module.isWrapper() || selection.askedFor[node]);
        if (text == "." ? isWeightLayer(network, module) : isNamed)
            sweep.paths.push_back(nodes[node].path);
    }
    if (sweep.paths.empty() && text == ".")
        fail("the model has no layer with a weight matrix or kernel; select the modules to sweep");
    if (sweep.paths.empty())
        fail(inQuotes(text), " names no module inside the model");
    sweep.warnings = selection.warnings;
}

std::string optionText(const Step& step, const char* name)
{
    return std::get<std::string>(checkedOptions(step).at(name));
}

/// Returns for each point how many heads its module has.
std::vector<int64_t> findHeads(const Network& network, Sweep& sweep, const Progress& progress)
{
    const Selection selection = Selector(sweep.step.select).select(network);
    std::vector<AttentionLayer> layers = findAttention(network);
    std::erase_if(layers, [&](const AttentionLayer& layer) {
        return !selection.covered[network.outline().findNode(layer.path).value()];
    });
    if (layers.empty())
        fail(inQuotes(sweep.step.select),
             " runs no attention; to ablate channels, give 'channels'");
    const auto given = int64_t(std::get<double>(checkedOptions(sweep.step).at("head_count")));
    const std::vector<int64_t> counts =
        given > 0 ? std::vector(layers.size(), given) : headCountsOf(network, layers, progress);
    const std::vector<int64_t> chosen = parseIndices(optionText(sweep.step, "heads"));
    std::vector<int64_t> countOfPoint;
    for (size_t index = 0; index < layers.size(); ++index) {
        for (int64_t head = 0; head < counts[index]; ++head) {
            if (!chosen.empty() && !std::ranges::binary_search(chosen, head))
                continue;
            sweep.paths.push_back(layers[index].path);
            sweep.heads.push_back(head);
            countOfPoint.push_back(counts[index]);
        }
    }
    if (sweep.paths.empty())
        fail("none of the selected modules has those heads");
    sweep.warnings = selection.warnings;
    return countOfPoint;
}

/// An option that is out of range should not cost a run before it shows.
void requireTaker(const Network& network, const Sweep& sweep, const Progress& progress)
{
    std::optional<Error> first;
    for (size_t index = 0; index < sweep.paths.size(); ++index) {
        progress.throwIfCancelled();
        try {
            applyStep(network, sweep.stepAt(index), progress);
            return;
        } catch (const Error& error) {
            first = first.value_or(error);
        }
    }
    throw Error(concat("no selected module takes the step: ", first.value().what()),
                first.value().details());
}

double disturbanceOf(const Evaluation& before, const Evaluation& after,
                     const RunComparison& comparison)
{
    const auto hasLoss = [](const Prediction& one) { return std::isfinite(one.loss); };
    if (before.predictions.size() != after.predictions.size()
        || !std::ranges::all_of(before.predictions, hasLoss))
        return double(comparison.fixedCount + comparison.brokenCount)
            / double(std::max<int64_t>(1, before.count()));
    double sum = 0;
    for (size_t index = 0; index < before.predictions.size(); ++index) {
        const double change =
            std::exp(-after.predictions[index].loss) - std::exp(-before.predictions[index].loss);
        sum += std::isnan(change) ? 1 : change * change;
    }
    return sum / double(before.predictions.size());
}

Sweep::Point measure(const Network& network, const Dataset& data, const Step& step,
                     const Evaluation& baseline, const EvaluationOptions& options,
                     const Progress& progress, const std::function<void(const Network&)>& onCopy)
{
    try {
        StepResult edited = applyStep(network, step, progress);
        onCopy(edited.network);
        const Evaluation run = evaluateWith(edited.network, data, options, progress);
        const RunComparison comparison = compareRuns(baseline, run);
        std::ranges::copy_if(run.warnings, std::back_inserter(edited.warnings),
                             [&](const std::string& warning) {
                                 return std::ranges::count(baseline.warnings, warning) == 0;
                             });
        return {.accuracy = run.accuracy(),
                .lost = baseline.accuracy() - run.accuracy(),
                .fixed = comparison.fixedCount,
                .broken = comparison.brokenCount,
                .pValue = comparison.pValue,
                .seconds = run.seconds,
                .usedCache = run.usedCache,
                .warnings = std::move(edited.warnings),
                .perplexity = run.perplexity.value_or(Perplexity()).value,
                .figure = run.task->leadingFigure(run).value_or(Task::Figure()).value,
                .disturbance = disturbanceOf(baseline, run, comparison)};
    } catch (const Error& error) {
        return {.refusal = error.what()};
    }
}

} // namespace

Step Sweep::stepAt(size_t index) const
{
    Step single = step;
    single.select = Selector::escape(paths.at(index));
    if (!heads.empty())
        single.options["heads"] = concat(heads.at(index));
    return single;
}

std::string Sweep::titleAt(size_t index) const
{
    return heads.empty() ? paths.at(index) : concat(paths.at(index), " head ", heads.at(index));
}

std::string Sweep::measure() const
{
    return perplexity ? "Perplexity" : figure ? figure->title : "Accuracy";
}

std::string Sweep::valueText(const Point& point) const
{
    if (perplexity)
        return perplexityText(point.perplexity);
    return figure ? fourDigits(point.figure)
                  : concat(std::fixed, std::setprecision(2), 100 * point.accuracy, '%');
}

std::string Sweep::summary() const
{
    const auto percent = [](double fraction) {
        return concat(std::fixed, std::setprecision(2), 100 * fraction);
    };
    Step shown = step;
    shown.select = (isPartial() ? concat("on ", points.size(), " of ") : "on ")
        + counted(std::ssize(paths), heads.empty() ? "module" : "head") + " in turn";
    std::string text = concat(describe(shown), ", from ",
                              perplexity   ? "a perplexity of " + perplexityText(*perplexity)
                                  : figure ? concat(figure->title, ' ', fourDigits(figure->value))
                                           : "an accuracy of " + percent(accuracy) + '%',
                              " on ", counted(count, unit), '.');
    const auto cost = [this](const Point& point) { return point.isMeasured() ? costOf(point) : 0; };
    if (const auto worst = std::ranges::max_element(points, {}, cost);
        worst != points.end() && cost(*worst) > 0)
        text +=
            concat(perplexity ? " It rises most, to " + perplexityText(worst->perplexity)
                              : " The largest loss is " + percent(costOf(*worst) / 100) + " points",
                   ", at ", titleAt(size_t(worst - points.begin())), '.');
    else if (std::ranges::any_of(points, &Point::isMeasured))
        text += perplexity ? " None raises it."
            : figure       ? " None lowers it."
                           : " None loses accuracy.";
    const int64_t refused = std::ssize(points) - std::ranges::count_if(points, &Point::isMeasured);
    return refused == 0
        ? text
        : concat(text, ' ', counted(refused, heads.empty() ? "module" : "head"), " refused it.");
}

const Strings& sweepOps()
{
    static const Strings ops = {"prune",  "quantize", "cast",          "bypass",
                                "ablate", "int8",     "prune_channels"};
    return ops;
}

Sweep sweepModules(const Network& network, const Dataset& data, const Step& step,
                   EvaluationOptions options, const Progress& progress,
                   const std::function<void(const Sweep&)>& onChange,
                   const std::function<void(size_t, const Network&)>& onCopy)
{
    if (std::ranges::count(sweepOps(), step.op) == 0)
        fail("a sweep cannot apply ", inQuotes(step.op), "; use one of ", join(sweepOps()));
    inContext(step.op, [&] { checkedOptions(step); });
    network.requireRunnable();
    Sweep sweep{.step = step};
    std::vector<int64_t> headCounts;
    if (step.op == "ablate" && optionText(step, "channels").empty())
        headCounts = findHeads(network, sweep, progress);
    else
        findModules(network, sweep);
    requireTaker(network, sweep, progress);

    const int64_t runs = std::ssize(sweep.paths) + 1;
    const auto progressOf = [&](size_t run) {
        return Progress{progress.stop, [&, run](int64_t done, int64_t total) {
                            progress.advance(int64_t(run) * total + done, runs * total);
                        }};
    };
    const auto announce = [&] {
        if (onChange)
            onChange(sweep);
    };
    options.keepsPartial = false;
    options.keepsScores = false;
    const Evaluation baseline = evaluateWith(network, data, options, progressOf(0));
    sweep.accuracy = baseline.accuracy();
    sweep.figure = baseline.task->leadingFigure(baseline);
    if (baseline.perplexity)
        sweep.perplexity = baseline.perplexity->value;
    sweep.count = baseline.count();
    sweep.unit = baseline.countedUnit();
    sweep.device = options.run.device = baseline.run.device;
    sweep.notes = baseline.notes;
    std::ranges::copy(baseline.warnings, std::back_inserter(sweep.warnings));
    announce();

    // Every variant starts from the baseline, so its own values are of no use to the others.
    options.addsToCache = false;
    options.checksClassOrder = false;
    try {
        for (size_t index = 0; index < sweep.paths.size(); ++index) {
            progress.throwIfCancelled();
            Step single = sweep.stepAt(index);
            if (!headCounts.empty())
                single.options["head_count"] = double(headCounts[index]);
            sweep.points.push_back(measure(network, data, single, baseline, options,
                                           progressOf(index + 1), [&](const Network& copy) {
                                               if (onCopy)
                                                   onCopy(index, copy);
                                           }));
            announce();
        }
    } catch (const Cancelled&) {
        return sweep;
    }
    return sweep;
}

} // namespace moduscope
