#include "model/data/split.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <random>

namespace moduscope {
namespace {

/// The samples of each class, in a random order that the classes' ids do not affect.
std::map<int64_t, std::vector<int64_t>> classesIn(const Dataset& data, uint32_t seed)
{
    std::vector<int64_t> samples(data.size());
    std::iota(samples.begin(), samples.end(), 0);
    shuffle(samples, seed);
    std::map<int64_t, std::vector<int64_t>> classes;
    for (const int64_t sample : samples)
        classes[data.batchesHaveLabels() ? 0 : data.labels()[sample]].push_back(sample);
    classes.erase(ignoredLabel);
    return classes;
}

std::string nameOf(int64_t id, const Dataset& data)
{
    const auto mapped = std::ranges::find(data.mapping(), id, &MappedLabel::id);
    return mapped != data.mapping().end() ? inQuotes(mapped->label) : concat(id);
}

} // namespace

void shuffle(std::vector<int64_t>& values, uint32_t seed)
{
    std::mt19937_64 generator(seed);
    for (size_t count = values.size(); count > 1; --count)
        std::swap(values[count - 1], values[generator() % count]);
}

Split stratifiedSplit(const Dataset& data, const SplitOptions& options)
{
    if (!(options.heldOut > 0 && options.heldOut < 1))
        fail("the held-out share must lie between 0 and 1, not at ", options.heldOut);
    data.requireLabels();
    if (data.hasSets())
        fail("probes and trials cannot learn from data for the task ", data.taskName());
    const auto classes = classesIn(data, options.seed);
    if (classes.empty())
        fail("every label is ", ignoredLabel, ", so there is nothing to learn from");
    if (data.batchesHaveLabels() && data.size() < 2)
        fail("it has only one sample, which cannot be both trained on and held out");
    if (classes.size() == 1 && !data.batchesHaveLabels())
        fail("it has only one class, ", nameOf(classes.begin()->first, data),
             ", and a classifier needs at least two to tell apart");

    Split split;
    Strings lone;
    for (const auto& [id, samples] : classes) {
        const int64_t count = std::ssize(samples);
        if (count == 1) {
            lone.push_back(nameOf(id, data));
            continue;
        }
        const auto border = samples.begin()
            + std::clamp<int64_t>(std::llround(double(count) * options.heldOut), 1, count - 1);
        split.heldOut.insert(split.heldOut.end(), samples.begin(), border);
        split.training.insert(split.training.end(), border, samples.end());
    }
    if (!lone.empty())
        fail(lone.size() == 1 ? "the class " : "each of the classes ", abridged(lone, 8),
             " has only one sample, which cannot be both trained on and held out. Add samples, or "
             "map the label to -100 with --label-map");
    data.requireNoQuestion();
    std::ranges::sort(split.training);
    std::ranges::sort(split.heldOut);
    return split;
}

} // namespace moduscope
