#include "model/eval/tasks/language_model/passages.h"

#include "model/data/dataset.h"
#include "model/eval/metrics/uncertainty.h"

#include <algorithm>
#include <numeric>

namespace moduscope {
namespace {

double lossOf(const Evaluation& run, const Stretch& stretch)
{
    double sum = 0;
    for (const Prediction& prediction :
         std::span(run.predictions).subspan(stretch.first, stretch.count))
        sum += prediction.loss;
    return sum;
}

bool endsSentence(std::string_view title)
{
    return std::ranges::any_of(std::array{".", "!", "?", "↵", "。"},
                               [&](std::string_view ending) { return title.ends_with(ending); });
}

} // namespace

std::vector<Stretch> passagesIn(const Evaluation& run)
{
    constexpr size_t shortest = 12;
    constexpr size_t longest = 64;
    const std::vector<Prediction>& all = run.predictions;
    std::vector<Stretch> passages;
    for (size_t index = 0; index < all.size(); ++index) {
        const size_t count = passages.empty() ? 0 : passages.back().count;
        const bool continuesSample = index > 0 && all[index].sample == all[index - 1].sample;
        if (!continuesSample || count >= longest
            || (count >= shortest
                && endsSentence(run.matrix.nameAt(run.matrix.indexOf(all[index - 1].truth)))))
            passages.push_back({index});
        ++passages.back().count;
    }
    return passages;
}

Perplexity perplexityOf(const Evaluation& run)
{
    const auto tokens = double(run.predictions.size());
    const double mean = lossOf(run, {0, run.predictions.size()}) / tokens;
    const std::vector<Stretch> passages = passagesIn(run);
    double squares = 0;
    for (const Stretch& passage : passages)
        squares += std::pow(lossOf(run, passage) - mean * double(passage.count), 2);
    // The standard error of a ratio of two sums. One passage leaves it unknown.
    const auto count = double(passages.size());
    const double reach =
        count > 1 ? 1.96 * std::sqrt(squares * count / (count - 1)) / tokens : INFINITY;
    return {std::exp(mean), {std::max(1.0, std::exp(mean - reach)), std::exp(mean + reach)}};
}

std::string textOf(const Stretch& stretch, const Evaluation& run, const Passage& passage)
{
    const size_t begin = passage.words.at(run.predictions.at(stretch.first).position).begin;
    const size_t end =
        passage.words.at(run.predictions.at(stretch.first + stretch.count - 1).position).end;
    return passage.text.substr(begin, end - begin);
}

PerplexityChange comparePerplexities(const Evaluation& before, const Evaluation& after)
{
    const auto placeOf = [](const Prediction& one) { return std::pair(one.sample, one.position); };
    PerplexityChange change;
    std::vector<int64_t> gains;
    double tokens = 0;
    for (const Stretch& now : passagesIn(after)) {
        const auto place = placeOf(after.predictions[now.first]);
        const auto found = std::ranges::lower_bound(before.predictions, place, {}, placeOf);
        if (before.predictions.end() - found < std::ptrdiff_t(now.count)
            || placeOf(*found) != place)
            continue;
        const double old = lossOf(before, {size_t(found - before.predictions.begin()), now.count});
        const double present = lossOf(after, now);
        const auto count = double(now.count);
        change.before += old;
        change.after += present;
        tokens += count;
        // In thousandths, below which rounding differs from run to run.
        gains.push_back(std::isfinite(old - present) ? std::llround(1000 * (old - present)) : 0);
        if (gains.back() < 0)
            change.hurt.push_back({now, std::exp(old / count), std::exp(present / count)});
    }
    change.before = std::exp(change.before / tokens);
    change.after = std::exp(change.after / tokens);
    std::ranges::stable_sort(change.hurt, std::greater(),
                             [](const PassageChange& one) { return one.after / one.before; });
    change.pValue = permutationTest(std::move(gains));
    return change;
}

} // namespace moduscope
