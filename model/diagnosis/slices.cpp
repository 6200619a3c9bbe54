#include "model/diagnosis/slices.h"

#include "model/diagnosis/outcomes.h"
#include "model/eval/metrics/uncertainty.h"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <numbers>

namespace moduscope {
namespace {

double logOfChoices(int64_t all, int64_t chosen)
{
    const auto logFactorial = [](int64_t number) {
        int sign = 0;
        return lgamma_r(double(number + 1), &sign);
    };
    return logFactorial(all) - logFactorial(chosen) - logFactorial(all - chosen);
}

/// Tells how likely a random draw of whole samples is to do as badly as a slice.
class SliceTest {
public:
    explicit SliceTest(const std::vector<SampleOutcome>& outcomes)
        : m_samples(std::ssize(outcomes))
    {
        for (const SampleOutcome& outcome : outcomes) {
            m_hits += outcome.hits;
            m_count += outcome.count;
        }
        for (const SampleOutcome& outcome : outcomes)
            m_variance += std::pow(surplusOf(outcome.hits, outcome.count), 2) / double(m_samples);
    }

    bool countsSamples() const { return m_count == m_samples; }

    /// Fisher's exact test where each sample counts once, and else the normal approximation.
    double pValueOf(int64_t samples, int64_t hits, int64_t count) const
    {
        if (!countsSamples()) {
            const double spread = std::sqrt(m_variance * double(samples * (m_samples - samples))
                                            / double(m_samples - 1));
            return spread > 0
                ? std::erfc(-surplusOf(hits, count) / spread / std::numbers::sqrt2) / 2
                : 1;
        }
        double chance = 0;
        for (int64_t few = std::max<int64_t>(0, samples - (m_samples - m_hits)); few <= hits; ++few)
            chance +=
                std::exp(logOfChoices(m_hits, few) + logOfChoices(m_samples - m_hits, samples - few)
                         - logOfChoices(m_samples, samples));
        return std::min(chance, 1.0);
    }

private:
    double surplusOf(int64_t hits, int64_t count) const
    {
        return double(hits) - double(count) * double(m_hits) / double(m_count);
    }

    int64_t m_samples;
    int64_t m_hits = 0;
    int64_t m_count = 0;
    double m_variance = 0;
};

Slice sliceOf(const std::vector<const SampleOutcome*>& members, const SliceTest& test)
{
    Slice slice;
    std::vector<Prediction> counts;
    int64_t hits = 0;
    int64_t count = 0;
    for (const SampleOutcome* one : members) {
        slice.samples.push_back(one->sample);
        hits += one->hits;
        count += one->count;
        counts.push_back({.sample = one->sample, .count = int32_t(one->hits)});
        counts.push_back(
            {.sample = one->sample, .predicted = 1, .count = int32_t(one->count - one->hits)});
    }
    slice.accuracy = double(hits) / double(count);
    slice.interval =
        test.countsSamples() ? wilsonInterval(slice.accuracy, count) : resampledInterval(counts);
    // The approximation does not hold for a handful of samples.
    constexpr size_t fewest = 10;
    if (test.countsSamples() || members.size() >= fewest)
        slice.pValue = test.pValueOf(std::ssize(members), hits, count);
    return slice;
}

} // namespace

std::vector<Slice> slicesOf(const Evaluation& run, const std::vector<Facet>& facets)
{
    const std::vector<SampleOutcome> outcomes = outcomesOf(run);
    const SliceTest test(outcomes);
    std::vector<Slice> slices;
    for (const Facet& facet : facets) {
        std::map<int32_t, std::vector<const SampleOutcome*>> groups;
        for (const SampleOutcome& outcome : outcomes) {
            if (outcome.sample < std::ssize(facet.valueOf) && facet.valueOf[outcome.sample] >= 0)
                groups[facet.valueOf[outcome.sample]].push_back(&outcome);
        }

        for (const auto& [value, members] : groups) {
            slices.push_back(sliceOf(members, test));
            slices.back().column = facet.name;
            slices.back().value = facet.values[value];
        }
    }
    std::vector<Slice*> ranked;
    ranked.reserve(slices.size());
    for (Slice& slice : slices)
        ranked.push_back(&slice);
    std::ranges::sort(ranked, {}, &Slice::pValue);
    for (size_t rank = 0;
         rank < ranked.size() && ranked[rank]->pValue * double(ranked.size() - rank) <= 0.05;
         ++rank)
        ranked[rank]->isWorse = true;
    std::ranges::stable_sort(slices, {},
                             [](const Slice& slice) { return slice.isWorse ? slice.pValue : 1; });
    return slices;
}

Strings cellsOf(const Slice& slice)
{
    const auto percent = [](double share) {
        return concat(std::fixed, std::setprecision(1), 100 * share, '%');
    };
    return {slice.title(), groupedDigits(std::ssize(slice.samples)), percent(slice.accuracy),
            concat(percent(slice.interval.first), " to ", percent(slice.interval.second))};
}

} // namespace moduscope
