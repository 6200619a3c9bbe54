#include "model/diagnosis/corrections.h"

#include "model/data/fingerprint.h"
#include "model/data/relabelled.h"
#include "model/eval/metrics/score_table.h"
#include "model/eval/verdicts.h"

#include <algorithm>
#include <unordered_map>

namespace moduscope {
namespace {

/// Of equal scores the later class ranks first, as in Tally.
int64_t topFiveHit(const std::vector<float>& scores, int64_t label)
{
    int64_t ahead = 0;
    for (int64_t id = 0; id < std::ssize(scores); ++id)
        ahead += std::pair(scores[id], id) > std::pair(scores[label], label) ? 1 : 0;
    return ahead < topCount ? 1 : 0;
}

void scoreAgain(Evaluation& run, size_t index, int64_t label)
{
    Prediction& prediction = run.predictions[index];
    std::vector<float> scores = run.scores->row(int64_t(index));
    if (run.topFiveHits)
        *run.topFiveHits += topFiveHit(scores, label) - topFiveHit(scores, prediction.truth);
    const float own = std::exchange(scores[label], 0);
    prediction.loss = -std::log(own);
    prediction.margin = own - std::ranges::max(scores);
}

/// Nothing if the classes have names, and none is the decision's.
std::optional<int64_t> classOf(const Decision& decision, const Strings& names)
{
    if (decision.name.empty() || names.empty()
        || (decision.label < std::ssize(names) && names[decision.label] == decision.name))
        return decision.label;
    const auto found = std::ranges::find(names, decision.name);
    return found == names.end() ? std::nullopt : std::optional(found - names.begin());
}

std::string givenLabel(const Dataset& data, int64_t sample)
{
    const int64_t id = data.labels()[sample];
    return id >= 0 && id < std::ssize(data.classNames()) ? data.classNames()[id] : concat(id);
}

} // namespace

Decision decisionFor(const Dataset* data, int64_t sample, int64_t label, const Strings& names)
{
    Decision decision{label, label < std::ssize(names) ? names[label] : ""};
    if (data != nullptr) {
        decision.digest = data->digests()[sample];
        decision.given = givenLabel(*data, sample);
    }
    return decision;
}

Decisions decisionsOn(const DecisionBook& book, const std::string& fingerprint, const Dataset* data)
{
    Decisions decisions = book.contains(fingerprint) ? book.at(fingerprint) : Decisions();
    if (data == nullptr || book.size() == book.count(fingerprint))
        return decisions;
    // By digest, the samples that an earlier decision may be about.
    std::unordered_map<uint64_t, std::vector<int64_t>> copies;
    for (const auto& entry : book) {
        for (const auto& made : entry.second)
            copies.try_emplace(made.second.digest);
    }
    copies.erase(0);
    const std::vector<uint64_t>& digests = data->digests();
    for (int64_t sample = 0; sample < std::ssize(data->labels()); ++sample) {
        if (const auto found = copies.find(digests[sample]); found != copies.end())
            found->second.push_back(sample);
    }
    for (const auto& [key, made] : book) {
        if (key == fingerprint)
            continue;
        auto free = copies;
        for (const auto& entry : made) {
            std::vector<int64_t>& samples = free[entry.second.digest];
            const auto found = std::ranges::find_if(samples, [&](int64_t sample) {
                return givenLabel(*data, sample) == entry.second.given;
            });
            if (found != samples.end()) {
                decisions.emplace(*found, entry.second);
                samples.erase(found);
            }
        }
    }
    return decisions;
}

std::set<int64_t> settledSamples(const DecisionBook& book, const Dataset& data,
                                 const Progress& progress)
{
    if (book.empty() || data.labels().empty())
        return {};
    const Dataset& given = data.underlying();
    std::set<int64_t> samples;
    for (const auto& entry : decisionsOn(book, fingerprintOf(given, progress), &given))
        samples.insert(entry.first);
    return samples;
}

bool correctAlike(const DecisionBook& first, const DecisionBook& second)
{
    const auto correctionsOf = [](DecisionBook book) {
        for (auto& entry : book) {
            std::erase_if(entry.second, [](const auto& made) {
                const Decision& decision = made.second;
                return decision.given == decision.name || decision.given == concat(decision.label);
            });
        }
        std::erase_if(book, [](const auto& entry) { return entry.second.empty(); });
        return book;
    };
    return first == second || correctionsOf(first) == correctionsOf(second);
}

std::shared_ptr<const Dataset> correctedData(const DecisionBook& book,
                                             std::shared_ptr<const Dataset> data,
                                             const Progress& progress)
{
    if (book.empty() || data->labels().empty())
        return data;
    std::vector<int64_t> labels = data->labels();
    for (const auto& [sample, decision] :
         decisionsOn(book, fingerprintOf(*data, progress), data.get())) {
        if (sample < data->size())
            labels[sample] = classOf(decision, data->classNames()).value_or(labels[sample]);
    }
    return relabelled(std::move(data), std::move(labels));
}

Evaluation withoutCorrections(const Evaluation& evaluation, const Dataset& data)
{
    const std::map<int64_t, int64_t> given = replacedLabelsOf(data);
    if (given.empty())
        return evaluation;
    Evaluation original = withCorrections(evaluation, evaluation, given, data.classNames());
    original.corrected.reset();
    return original;
}

std::map<int64_t, int64_t> correctionsIn(const Decisions& decisions, const Evaluation& original,
                                         const Strings& names)
{
    std::map<int64_t, int64_t> corrections;
    for (const auto& [sample, decision] : decisions) {
        const std::optional<int64_t> label = classOf(decision, names);
        if (!label)
            continue;
        const auto found =
            std::ranges::lower_bound(original.predictions, sample, {}, &Prediction::sample);
        if (found != original.predictions.end() && found->sample == sample && found->truth != *label
            && (!original.scores || *label < original.scores->classes()))
            corrections[sample] = *label;
    }
    return corrections;
}

Evaluation withCorrections(const Evaluation& original, Evaluation latest,
                           const std::map<int64_t, int64_t>& corrections, const Strings& names)
{
    const bool hasScores = latest.hasScoreRows();
    std::vector<int32_t> truths;
    latest.calibration = {};
    for (size_t index = 0; index < latest.predictions.size(); ++index) {
        Prediction& prediction = latest.predictions[index];
        const auto found = corrections.find(prediction.sample);
        const int64_t label =
            found == corrections.end() ? original.predictions[index].truth : found->second;
        if (hasScores && label != prediction.truth)
            scoreAgain(latest, index, label);
        prediction.truth = truths.emplace_back(int32_t(label));
        latest.calibration.add(prediction.confidence, prediction.isRight());
    }
    if (hasScores) {
        latest.scores = latest.scores->withTruths(std::move(truths));
    } else {
        latest.scores.reset();
        latest.topFiveHits.reset();
    }
    latest.corrected = {std::ssize(corrections), original.accuracy()};
    latest.sumUp(names);
    return latest;
}

} // namespace moduscope
