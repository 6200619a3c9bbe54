#include "model/diagnosis/suspects.h"

#include "model/eval/metrics/score_table.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace moduscope {
namespace {

/// What speaks for a class: the logarithms of its probability, and of its votes among the
/// neighbours.
using Clues = std::array<double, 2>;

/// A class that a sample may truly have.
struct Candidate {
    int64_t id = 0;
    Clues clues{};
    /// An index into SlipModel's pairs of a true class and a label.
    size_t pair = 0;
    /// Its probability without the sample's own label, and with it.
    double prior = 0;
    double posterior = 0;
};

struct Case {
    size_t prediction = 0;
    /// The first is the label.
    std::vector<Candidate> candidates;
};

std::vector<int64_t> labelsAround(int64_t sample, const Evaluation& run, const Embedding* embedding)
{
    std::vector<int64_t> labels;
    const std::optional<size_t> row =
        embedding != nullptr ? embedding->rowOf(sample) : std::nullopt;
    for (const Neighbours::One& one :
         row ? embedding->neighbours.of(*row) : std::span<const Neighbours::One>()) {
        const int64_t other = embedding->samples[one.row];
        const auto found =
            std::ranges::lower_bound(run.predictions, other, {}, &Prediction::sample);
        if (found != run.predictions.end() && found->sample == other)
            labels.push_back(found->truth);
    }
    return labels;
}

std::vector<Candidate> candidatesOf(int64_t label, std::span<const float> scores,
                                    const std::vector<int64_t>& votes)
{
    constexpr size_t mostRivals = 10;
    std::vector<int64_t> ids(scores.size());
    std::iota(ids.begin(), ids.end(), 0);
    std::swap(ids.front(), ids[label]);
    const auto end = ids.begin() + int64_t(std::min(ids.size(), 1 + mostRivals));
    std::ranges::partial_sort(ids.begin() + 1, end, ids.end(), std::greater(),
                              [&](int64_t id) { return scores[id]; });
    std::vector<Candidate> candidates;
    for (const int64_t id : std::span(ids.begin(), end))
        candidates.push_back({id,
                              {std::log(std::max(1e-30, double(scores[id]))),
                               std::log(0.5 + double(std::ranges::count(votes, id)))}});
    return candidates;
}

std::vector<Case> casesOf(const Evaluation& run, const Embedding* embedding,
                          const Progress& progress)
{
    std::vector<Case> cases;
    const auto classes = size_t(run.scores->classes());
    for (size_t block = 0, index = 0; index < run.predictions.size(); ++block) {
        progress.throwIfCancelled();
        const std::vector<float> rows = run.scores->rowsOfBlock(int64_t(block));
        for (size_t start = 0; start < rows.size(); start += classes, ++index) {
            const Prediction& judged = run.predictions[index];
            if (!std::isnan(judged.confidence))
                cases.push_back({index,
                                 candidatesOf(judged.truth, std::span(rows).subspan(start, classes),
                                              labelsAround(judged.sample, run, embedding))});
        }
    }
    return cases;
}

/// The true class follows a softmax of the weighted clues, and the label follows from that by a
/// table of slips. Both are fitted by expectation maximisation.
class SlipModel {
public:
    SlipModel(std::vector<Case>& cases, int64_t classes)
        : m_cases(cases)
        , m_classes(classes)
    {
        std::map<std::pair<int64_t, int64_t>, size_t> places;
        for (Case& one : cases) {
            for (Candidate& candidate : one.candidates) {
                const int64_t label = one.candidates.front().id;
                const auto [place, isNew] =
                    places.try_emplace({candidate.id, label}, places.size());
                candidate.pair = place->second;
                if (isNew)
                    m_slips.push_back(
                        {candidate.id, label, evenChance(candidate.id == label, 0.05)});
            }
        }
    }

    void fit(const Progress& progress)
    {
        constexpr int rounds = 60;
        for (int round = 0; round < rounds; ++round) {
            progress.throwIfCancelled();
            expect();
            fitWeights();
            fitSlips();
        }
        expect();
    }

private:
    struct Slip {
        int64_t truth = 0;
        int64_t label = 0;
        double chance = 0;
    };

    double evenChance(bool isKept, double rate) const
    {
        return isKept ? 1 - rate : rate / double(m_classes - 1);
    }

    void expect()
    {
        const auto logitOf = [this](const Candidate& one) {
            return m_weights[0] * one.clues[0] + m_weights[1] * one.clues[1];
        };
        for (Case& one : m_cases) {
            const double highest = logitOf(std::ranges::max(one.candidates, {}, logitOf));
            double priors = 0;
            double posteriors = 0;
            for (Candidate& candidate : one.candidates) {
                priors += candidate.prior = std::exp(logitOf(candidate) - highest);
                posteriors += candidate.posterior =
                    candidate.prior * m_slips[candidate.pair].chance;
            }
            for (Candidate& candidate : one.candidates) {
                candidate.prior /= priors;
                candidate.posterior /= posteriors;
            }
        }
    }

    /// One step of Newton's method, with a weak pull towards trusting the scores as they are.
    void fitWeights()
    {
        Clues slope = {1 - m_weights[0], -m_weights[1]};
        std::array<Clues, 2> bend = {{{1, 0}, {0, 1}}};
        for (const Case& one : m_cases) {
            Clues mean{};
            for (const Candidate& candidate : one.candidates) {
                for (const size_t i : {0, 1}) {
                    mean[i] += candidate.prior * candidate.clues[i];
                    slope[i] += (candidate.posterior - candidate.prior) * candidate.clues[i];
                }
            }
            for (const Candidate& candidate : one.candidates) {
                for (const size_t i : {0, 1}) {
                    for (const size_t j : {0, 1})
                        bend[i][j] += candidate.prior * (candidate.clues[i] - mean[i])
                            * (candidate.clues[j] - mean[j]);
                }
            }
        }
        const double determinant = bend[0][0] * bend[1][1] - bend[0][1] * bend[1][0];
        for (const size_t i : {0, 1}) {
            const double step =
                (bend[1 - i][1 - i] * slope[i] - bend[0][1] * slope[1 - i]) / determinant;
            m_weights[i] = std::clamp(m_weights[i] + std::clamp(step, -0.3, 0.3), 0.0, 8.0);
        }
    }

    /// Each class's own slips count beside this many samples that slip evenly at the overall rate.
    /// Otherwise the model's usual confusions would pass for slips.
    void fitSlips()
    {
        constexpr double evenSamples = 100;
        std::vector<double> counts(m_slips.size());
        std::vector<double> totals(m_classes);
        double slipped = 0;
        for (const Case& one : m_cases) {
            slipped += 1 - one.candidates.front().posterior;
            for (const Candidate& candidate : one.candidates) {
                counts[candidate.pair] += candidate.posterior;
                totals[candidate.id] += candidate.posterior;
            }
        }
        const double rate = (slipped + 0.1) / double(m_cases.size() + 10);
        for (size_t pair = 0; pair < m_slips.size(); ++pair) {
            auto& [truth, label, chance] = m_slips[pair];
            chance = (counts[pair] + evenSamples * evenChance(truth == label, rate))
                / (totals[truth] + evenSamples);
        }
    }

    std::vector<Case>& m_cases;
    int64_t m_classes;
    Clues m_weights = {1, 0};
    std::vector<Slip> m_slips;
};

} // namespace

std::string obstacleToSuspects(const Evaluation& run)
{
    if (run.task != &classification())
        return concat("suspected labels are found for one class a sample, and not for the task ",
                      run.task->name());
    return run.hasScoreRows() && run.scores->classes() > 1
        ? ""
        : "suspected labels are found from each class's score, which this run does not have";
}

std::vector<Suspect> findSuspects(const Evaluation& run, const Embedding* embedding,
                                  const std::set<int64_t>& settled, const Progress& progress)
{
    if (const std::string obstacle = obstacleToSuspects(run); !obstacle.empty())
        fail(obstacle);
    std::vector<Case> cases = casesOf(run, embedding, progress);
    SlipModel(cases, run.scores->classes()).fit(progress);
    const auto trustIn = [](const Case& one) { return one.candidates.front().posterior; };
    std::erase_if(cases, [&](const Case& one) {
        return !(trustIn(one) < 0.5) || settled.contains(run.predictions[one.prediction].sample);
    });
    std::ranges::stable_sort(cases, {}, trustIn);
    std::vector<Suspect> suspects;
    suspects.reserve(cases.size());
    for (const Case& one : cases)
        suspects.push_back(
            {one.prediction,
             std::ranges::max(std::span(one.candidates).subspan(1), {}, &Candidate::posterior).id,
             1 - trustIn(one)});
    return suspects;
}

} // namespace moduscope
