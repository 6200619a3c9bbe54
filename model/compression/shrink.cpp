#include "model/compression/shrink.h"

#include "model/compression/reading.h"
#include "model/eval/partition.h"
#include "model/eval/sweep.h"
#include "model/transforms/channels/choice.h"
#include "model/transforms/int8_weights.h"
#include "model/transforms/step_check.h"
#include "model/transforms/transform.h"

#include <cmath>
#include <iomanip>
#include <random>

namespace moduscope {
namespace {

constexpr int64_t leastSamples = 20;
constexpr int64_t mostCalibrated = 128;
constexpr int64_t mostSearched = 1000;
constexpr int64_t mostHeldOut = 5000;
/// A sweep runs once for each layer, so it takes fewer samples.
constexpr size_t mostSwept = 64;
constexpr double sweptCalibration = 8;
constexpr std::array prunedShares = {0.125, 0.25, 0.5};

/// In the unit of ShrinkOptions::budget.
double pointsLost(const RunComparison& change, const Evaluation& before, const Evaluation& after)
{
    if (before.perplexity && after.perplexity)
        return 100 * (after.perplexity->value / before.perplexity->value - 1);
    return 100
        * (change.figures ? change.figures->first.value - change.figures->second.value
                          : change.accuracyBefore - change.accuracyAfter);
}

/// One treatment of one layer.
struct Move {
    std::string path;
    /// The share of its channels that goes. 0 for int8.
    double amount = 0;
    /// The harm that it does alone, over what it saves.
    double price = 0;
};

std::string selectorOf(const Strings& paths)
{
    Strings terms;
    std::ranges::transform(paths, std::back_inserter(terms), &Selector::escape);
    return join(terms, ",");
}

class BudgetSearch {
public:
    BudgetSearch(const Network& network, const Dataset& data, const ShrinkOptions& options,
                 EvaluationOptions evaluation, const Progress& progress)
        : m_network(network)
        , m_data(data)
        , m_options(options)
        , m_evaluation(std::move(evaluation))
        , m_progress(progress)
        , m_int8{.op = "int8",
                 .options = {{"data", absolute(data.path()).string()},

                             {readingOption, readingOf(data, options.reading)}}}
    {
        m_evaluation.keepsPartial = false;
        if (!m_evaluation.cache)
            m_evaluation.cache = std::make_shared<EvaluationCache>();
        divideSamples();
    }

    Shrinking run()
    {
        m_baseline = evaluateOn(m_network, m_searched, "Evaluating the model as it is");
        m_evaluation.checksClassOrder = false;
        const auto original = std::make_shared<const Network>(m_network);
        m_cost = measureCosts({original}, usualSampleOf(m_data), m_baseline.run, {m_progress.stop})
                     .front();
        const Recipe narrowing = chooseInt8();
        Shrinking result{.recipe = mostWithinBudget(
                             pruningMoves(),
                             [&](std::span<const Move> moves) {
                                 Recipe recipe = pruningFor(moves);
                                 recipe.insert(recipe.end(), narrowing.begin(), narrowing.end());
                                 return recipe;
                             }),
                         .budget = m_options.budget,
                         .searched = std::ssize(m_searched),
                         .heldOut = m_heldOut};

        const auto shrunk = std::make_shared<const Network>(edited(result.recipe));
        m_evaluation.cache = nullptr;
        const Evaluation before =
            evaluateOn(m_network, m_heldOut, "Evaluating the held-out samples");
        const Evaluation after = evaluateOn(*shrunk, m_heldOut, "Judging the result on them");
        result.comparison = compareRuns(before, after);
        result.lost = pointsLost(result.comparison, before, after);
        result.warnings = after.warnings;
        const auto fall = [](const RunComparison::ClassChange& one) {
            return one.before.recall - one.after.recall;
        };
        std::ranges::copy_if(result.comparison.classes, std::back_inserter(result.losers),
                             [&](const auto& one) { return fall(one) > 0; });
        std::ranges::stable_sort(result.losers, std::greater(), fall);
        const std::vector<RunningCost> costs =
            measureCosts({original, shrunk}, usualSampleOf(m_data), before.run, {m_progress.stop});
        result.before = costs.front();
        result.after = costs.back();
        return result;
    }

private:
    /// Samples that any calibration reads belong to the search.
    void divideSamples()
    {
        EvaluationOptions unseen;
        holdOutTrainedOn(m_network, m_data, unseen, m_progress);
        std::vector<int64_t> order = unseen.samplesIn(m_data);
        if (std::ssize(order) < leastSamples)
            fail("the search and its check need at least ", leastSamples, " samples",
                 unseen.samples.empty() ? "" : " that the model was not trained on",
                 ", and there are ", order.size());
        m_int8.options["samples"] =
            double(std::min(mostCalibrated, (std::ssize(order) - int64_t(sweptCalibration)) / 2));
        const auto calibrated =
            openAsRead(m_data.path(), m_network,
                       std::get<std::string>(m_int8.options.at(readingOption)), {m_progress.stop});
        std::vector<bool> isTaken(m_data.size());
        for (const double count :
             {std::get<double>(m_int8.options.at("samples")), sweptCalibration}) {
            for (const int64_t sample : spreadOver(*calibrated, int64_t(count)))
                isTaken[sample] = true;
        }
        std::mt19937_64 random(
            0); // NOLINT(cert-msc32-c,cert-msc51-cpp): the same data gives the same recipe
        std::ranges::shuffle(order, random);
        const auto free =
            std::ranges::stable_partition(order, [&](int64_t sample) { return isTaken[sample]; });
        const auto border =
            std::max(free.begin(), order.begin() + std::min(mostSearched, std::ssize(order) / 2));
        m_searched.assign(order.begin(), border);
        m_heldOut.assign(border, border + std::min(mostHeldOut, order.end() - border));
        m_swept.assign(order.begin(),
                       order.begin() + std::ptrdiff_t(std::min(mostSwept, m_searched.size())));
        for (auto* samples : {&m_searched, &m_heldOut, &m_swept})
            std::ranges::sort(*samples);
    }

    Progress stage(const std::string& title) const
    {
        m_progress.announce(title);
        return m_progress;
    }

    Evaluation evaluateOn(const Network& network, const std::vector<int64_t>& samples,
                          const std::string& title)
    {
        m_evaluation.samples = samples;
        return evaluateWith(network, m_data, m_evaluation, stage(title));
    }

    Network edited(const Recipe& recipe) const
    {
        Network network = m_network;
        for (const Step& step : recipe)
            network = applyStep(network, step, {m_progress.stop}).network;
        return network;
    }

    /// With one standard error to spare, since the best of many tries looks better than it is.
    bool isWithinBudget(const Recipe& recipe)
    {
        try {
            const Evaluation run =
                evaluateOn(edited(recipe), m_searched, concat("Trying recipe ", ++m_tries));
            const RunComparison change = compareRuns(m_baseline, run);
            const double error = run.perplexity
                ? 0
                : 100 * std::sqrt(double(change.fixedCount + change.brokenCount))
                    / double(std::max<int64_t>(1, change.pairedCount));
            return pointsLost(change, m_baseline, run) + error <= m_options.budget;
        } catch (const Error&) {
            return false; // a step does not apply, as where too few channels are left
        }
    }

    /// The recipe for the longest start of the cheapest moves that stays within the budget.
    Recipe mostWithinBudget(std::vector<Move> moves,
                            const std::function<Recipe(std::span<const Move>)>& recipeFor)
    {
        std::ranges::stable_sort(moves, {}, &Move::price);
        size_t good = 0;
        for (size_t bad = moves.size() + 1; bad - good > 1;) {
            const size_t middle = (good + bad) / 2;
            (isWithinBudget(recipeFor(std::span(moves).first(middle))) ? good : bad) = middle;
        }
        return recipeFor(std::span(moves).first(good));
    }

    /// Each module that shrinks saves that share of its bytes, or of its time.
    double savedBy(const Network& thinner) const
    {
        double saved = 0;
        for (const Outline::TensorName& name : m_network.outline().tensorNames()) {
            const Tensor& old = m_network.tensor(name.tensor).value;
            const auto bytes =
                double(old.byteCount() - thinner.tensor(name.name).value.byteCount());
            const auto share = m_cost.shares.find(std::string(parentPath(name.name)));
            if (m_options.goal == ShrinkOptions::Goal::Size)
                saved += bytes;
            else if (share != m_cost.shares.end() && old.shape().size() > 1)
                saved += share->second * bytes / double(old.byteCount());
        }
        return saved;
    }

    std::vector<Move> sweep(const Step& step, double amount, const std::string& title)
    {
        m_evaluation.samples = m_swept;
        std::vector<Move> moves;
        std::vector<double> savings;
        Sweep swept;
        try {
            swept = sweepModules(m_network, m_data, step, m_evaluation, stage(title), {},
                                 [&](size_t point, const Network& variant) {
                                     savings.resize(point + 1);
                                     savings[point] = savedBy(variant);
                                 });
        } catch (const Error&) {
            return moves; // no layer takes the step
        }
        m_progress.throwIfCancelled();
        for (size_t point = 0; point < savings.size(); ++point) {
            if (swept.points[point].isMeasured() && savings[point] > 0)
                moves.push_back(
                    {swept.paths[point], amount, swept.points[point].disturbance / savings[point]});
        }
        return moves;
    }

    /// Mostly all layers can be int8. Otherwise the most sensitive keep their dtype, or all their
    /// activations do.
    Recipe chooseInt8()
    {
        if (isWithinBudget({m_int8}))
            return {m_int8};
        const Step weightsOnly{.op = "int8"};
        if (m_options.goal == ShrinkOptions::Goal::Size && isWithinBudget({weightsOnly}))
            return {weightsOnly};
        Step step = m_options.goal == ShrinkOptions::Goal::Size ? weightsOnly : m_int8;
        Step quick = step;
        quick.options["samples"] = sweptCalibration;
        return mostWithinBudget(sweep(quick, 0, "Sweeping int8"), [&](std::span<const Move> moves) {
            Strings paths;
            std::ranges::transform(moves, std::back_inserter(paths), &Move::path);
            step.select = selectorOf(paths);
            return moves.empty() ? Recipe() : Recipe{step};
        });
    }

    std::vector<Move> pruningMoves()
    {
        Strings paths;
        try {
            const StepCheck check(m_network, {m_progress.stop});
            Coupling coupling = findCoupling(m_network, check.inputs(), {m_progress.stop});
            for (const TensorId weight : prunableWeights(coupling))
                paths.emplace_back(parentPath(m_network.outline().namesOf(weight).front()));
        } catch (const Error&) {
            return {}; // then int8 is all that there is
        }
        std::vector<Move> moves;
        for (const double amount : paths.empty() ? std::span<const double>() : prunedShares) {
            const Step step{.op = "prune_channels",
                            .select = selectorOf(paths),
                            .options = {{"amount", amount}}};
            std::ranges::move(
                sweep(step, amount, concat("Sweeping without ", 100 * amount, "% of the channels")),
                std::back_inserter(moves));
        }
        return moves;
    }

    /// A layer takes the largest of its moves.
    static Recipe pruningFor(std::span<const Move> moves)
    {
        std::map<std::string, double> amounts;
        for (const Move& move : moves)
            amounts[move.path] = std::max(amounts[move.path], move.amount);
        std::map<double, Strings> layers;
        for (const auto& [path, amount] : amounts)
            layers[amount].push_back(path);
        Recipe recipe;
        for (const auto& [amount, paths] : layers)
            recipe.push_back({.op = "prune_channels",
                              .select = selectorOf(paths),
                              .options = {{"amount", amount}}});
        return recipe;
    }

    const Network& m_network;
    const Dataset& m_data;
    const ShrinkOptions& m_options;
    EvaluationOptions m_evaluation;
    const Progress& m_progress;
    Step m_int8;
    std::vector<int64_t> m_searched;
    std::vector<int64_t> m_swept;
    std::vector<int64_t> m_heldOut;
    Evaluation m_baseline;
    RunningCost m_cost;
    int m_tries = 0;
};

} // namespace

Strings Shrinking::summary() const
{
    const auto fixed = [](double value, int decimals) {
        return concat(std::fixed, std::setprecision(decimals), value);
    };
    if (recipe.empty())
        return {concat("On the ", counted(searched, "sample"),
                       " of the search, no step is sure to stay within the budget. "
                       "Give it more, or more samples.")};
    Strings sentences = {
        concat("Size ", bytesText(before.bytes), " → ", bytesText(after.bytes), ", latency ",
               latencyText(before.seconds), " → ", latencyText(after.seconds), '.'),
        concat("On ", counted(std::ssize(heldOut), "held-out sample"), " it ",
               lost < 0 ? "gains " : "loses ", fixed(std::abs(lost), 2),
               comparison.perplexity ? "% in perplexity" : " points",
               lost > budget ? ", which is over the budget. " : ". ", comparison.verdict)};
    if (const double weight = 100 / double(comparison.pairedCount);
        !comparison.perplexity && budget > 0 && weight > budget)
        sentences.push_back(concat("They are too few to vouch for the budget, as each weighs ",
                                   fixed(weight, 1), " points."));
    Strings classes;
    for (const RunComparison::ClassChange& one : losers)
        classes.push_back(concat(shortened(comparison.difference.nameOf(one.id), 40), " (",
                                 fixed(100 * one.before.recall, 0), "% → ",
                                 fixed(100 * one.after.recall, 0), "%)"));
    if (!classes.empty())
        sentences.push_back(concat("Recall falls most for ", abridged(classes, 3), '.'));
    return sentences;
}

Shrinking shrinkWithin(const Network& network, const Dataset& data, const ShrinkOptions& options,
                       EvaluationOptions evaluation, const Progress& progress)
{
    if (!(options.budget >= 0))
        fail("the budget must be 0 or more");
    network.requireRunnable();
    if (const Strings stored = int8WeightsOf(network); !stored.empty())
        fail("the search starts from float weights, but ", stored.front(),
             " is int8 already. Switch that step off, or open the model as it was");
    return BudgetSearch(network, data, options, std::move(evaluation), progress).run();
}

} // namespace moduscope
