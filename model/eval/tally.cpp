#include "model/eval/tally.h"

#include "model/data/dataset.h"
#include "model/eval/tasks/threshold_task.h"
#include "model/eval/verdicts.h"
#include "model/runtime/transfer.h"

#include <ATen/core/Tensor.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/where.h>
#include <ATen/ops/zeros_like.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <utility>

namespace moduscope {
namespace {

at::Tensor onDevice(const std::vector<int64_t>& values, at::Device device)
{
    return upload(Tensor::fromIntegers(values).torch(), device);
}

} // namespace

void Tally::checkLabel(int64_t label, int64_t sample) const
{
    if (label != ignoredLabel && (label < 0 || label >= m_classes)) {
        fail(m_setup.placeOf(sample), " has the label ", label, ", but the model has only ",
             m_classes, " classes", m_result.task->wording().afterUnknownLabel);
    }
}

void Tally::begin(const Scored& batch)
{
    m_classes = batch.classes();
    m_positions = batch.labels.shape().back();
    m_result.task = batch.task;
    m_kind = batch.kind;
    if (m_kind == ScoreKind::Regression && batch.task->ranksSecondClass())
        throw scoreKindQuestion("tags need logits or probabilities, and not a regression");
    if (std::vector<int64_t>& merged = m_setup.mergedClasses; !merged.empty()) {
        while (std::ssize(merged) < m_classes)
            merged.push_back(std::ssize(merged));
        merged.resize(m_classes);
    }
    if (m_classes > topCount)
        m_result.topFiveHits = 0;
    if (m_setup.keepsScores && batch.scores.defined() && m_kind != ScoreKind::Regression
        && !batch.task->ranksSecondClass()) {
        const int64_t values = m_setup.samples * m_positions * m_classes;
        m_scores = std::make_shared<ScoreTable>(m_classes, batch.task->scoreStride(values));
    }
}

void Tally::add(const std::vector<int64_t>& samples, const Scored& batch)
{
    if (m_classes == 0)
        begin(batch);
    if (batch.classes() != m_classes)
        fail("the model gives ", m_classes, " scores for one sample, and ", batch.classes(),
             " for another");

    const at::Tensor labels = batch.labels.torch().contiguous();
    const auto* label = labels.const_data_ptr<int64_t>();
    const int64_t positions = labels.size(1);
    std::vector<Prediction> predictions;
    std::vector<int64_t> places;
    std::vector<int64_t> truths;
    for (int64_t i = 0; i < labels.numel(); ++i) {
        checkLabel(label[i], samples[i / positions]);
        if (label[i] == ignoredLabel)
            continue;
        const auto position = int32_t(i % positions) + batch.firstPosition;
        predictions.push_back({samples[i / positions], label[i], 0, 0, position, position});
        places.push_back(i);
        truths.push_back(label[i]);
    }
    m_result.ignored += labels.numel() - std::ssize(places);
    if (places.empty())
        return;

    Pending pending{std::move(predictions)};
    const bool isJudged = !batch.scores.defined();
    if (isJudged) {
        std::vector<at::Tensor> parts;
        for (const NamedTensor& part : batch.verdicts)
            parts.push_back(part.value.defined() ? part.value.torch() : at::Tensor());
        pending.verdicts = std::make_shared<const Download>(std::move(parts));
    } else {
        try {
            pending.verdicts = judge(batch.scores, places, truths);
        } catch (const c10::OutOfMemoryError&) {
            pending.verdicts = judge(Tensor(batch.scores.torch().cpu()), places, truths);
        }
    }
    m_pending.push_back(std::move(pending));
    const bool isOnCpu = (isJudged ? batch.verdicts.front().value : batch.scores).torch().is_cpu();
    while (m_pending.size() > (isOnCpu ? 0 : Download::lag))
        collectOldest();
}

std::shared_ptr<const Download> Tally::judge(const Tensor& scores,
                                             const std::vector<int64_t>& places,
                                             const std::vector<int64_t>& truths) const
{
    at::Tensor ranked = scores.torch().flatten(0, 1);
    if (std::ssize(places) < ranked.size(0))
        ranked = ranked.index_select(0, onDevice(places, ranked.device()));
    const at::Tensor truth = onDevice(truths, ranked.device()).unsqueeze(1);
    at::Tensor probabilities = probabilitiesOf(Tensor(ranked), m_kind).torch();
    at::Tensor predicted = ranked.argmax(1);
    if (!m_setup.mergedClasses.empty()) {
        const at::Tensor merged = onDevice(m_setup.mergedClasses, ranked.device());
        predicted = merged.index_select(0, predicted);
        probabilities = at::zeros_like(probabilities).index_add_(1, merged, probabilities);
        ranked = probabilities;
    }
    std::vector<at::Tensor> verdicts(PartCount);
    verdicts[Predicted] = predicted;
    verdicts[Confidences] = m_result.task->ranksSecondClass()
        ? probabilities.select(1, 1).contiguous()
        : probabilities.gather(1, predicted.unsqueeze(1));
    if (m_result.topFiveHits) {
        // Of equal scores scikit-learn ranks the later class first.
        const at::Tensor own = ranked.gather(1, truth);
        const at::Tensor isLater = at::arange(m_classes, truth.options()).gt(truth);
        const at::Tensor ahead = ranked.gt(own).logical_or_(ranked.eq(own).logical_and_(isLater));
        verdicts[InTopFive] = ahead.sum(1, true).lt(topCount).logical_and(own.eq(own)).sum();
    }
    if (!m_result.task->groupsPredictions() && !m_result.task->ranksSecondClass()) {
        const at::Tensor own = probabilities.gather(1, truth);
        verdicts[Losses] = own.log().neg_();
        verdicts[Margins] = own.sub(probabilities.scatter(1, truth, 0).amax(1, true));
    }
    if (m_scores)
        verdicts[Probabilities] = probabilities;
    return std::make_shared<const Download>(std::move(verdicts));
}

void Tally::keepScores(const std::vector<Prediction>& predictions, const Tensor& probabilities)
{
    const at::Tensor values = probabilities.torch().contiguous();
    try {
        for (int64_t i = 0; i < values.size(0); ++i) {
            // By its place in the data, so that partitions pick what a single run would.
            const Prediction& judged = predictions[i];
            if ((judged.sample * m_positions + judged.position) % m_scores->stride() == 0)
                m_scores->add(judged.truth,
                              {values.const_data_ptr<float>() + i * m_classes, size_t(m_classes)});
        }
    } catch (const Error& error) {
        m_result.warnings.push_back(concat("There are no curves, as ", error.what(), '.'));
        m_scores.reset();
    }
}

void Tally::collectOldest()
{
    Pending pending = std::move(m_pending.front());
    m_pending.pop_front();
    const std::vector<at::Tensor>& verdicts = pending.verdicts->wait();
    const std::vector<float> confidences = Tensor(verdicts[Confidences]).toFloats();
    const auto* id = verdicts[Predicted].const_data_ptr<int64_t>();
    const auto valueOf = [&](VerdictPart part, size_t i) {
        return verdicts[part].defined() ? verdicts[part].const_data_ptr<float>()[i] : NAN;
    };

    for (size_t i = 0; i < confidences.size(); ++i) {
        Prediction& prediction = pending.predictions[i];
        prediction.predicted = id[i];
        prediction.confidence = confidences[i];
        prediction.loss = valueOf(Losses, i);
        prediction.margin = valueOf(Margins, i);
        m_broken += std::isnan(confidences[i]) && m_kind != ScoreKind::Regression ? 1 : 0;
        // 16 bits can round a probability to a little more than 1.
        if (confidences[i] > 1.02 && m_setup.mergedClasses.empty())
            throw scoreKindQuestion(concat("the scores were taken for probabilities, but ",
                                           m_setup.placeOf(prediction.sample), " has one of ",
                                           confidences[i]));
        if (!m_result.task->ranksSecondClass())
            m_result.calibration.add(confidences[i], prediction.isRight());
    }
    if (m_result.topFiveHits)
        *m_result.topFiveHits += verdicts[InTopFive].item<int64_t>();
    if (m_scores)
        keepScores(pending.predictions, Tensor(verdicts[Probabilities]));
    m_result.task->keep(std::move(pending.predictions), m_result);
}

PartitionResult Tally::take()
{
    while (!m_pending.empty())
        collectOldest();
    m_result.dataSize = m_result.samplesDone = m_setup.samples;
    return {std::move(m_result), m_classes, m_broken,
            std::move(m_scores), {},        m_kind == ScoreKind::Regression};
}

Evaluation Tally::finish()
{
    return summedUp(take(), m_setup.classNames);
}

Evaluation summedUp(PartitionResult partition, const Strings& classNames, bool labelsAreNames)
{
    Evaluation result = std::move(partition.counts);
    if (result.predictions.empty() && !result.findings)
        fail("every label is ", ignoredLabel, ", so nothing counts");
    if (partition.scores && result.task == &classification()
        && !std::ranges::is_sorted(result.predictions, {}, &Prediction::sample)) {
        std::vector<size_t> rows(result.predictions.size());
        std::iota(rows.begin(), rows.end(), 0);
        std::ranges::sort(rows, {}, [&](size_t row) { return result.predictions[row].sample; });
        partition.scores = partition.scores->reordered(rows);
    }
    std::ranges::stable_sort(result.predictions, {}, &Prediction::sample);
    // With a background class, say, each name would stand beside its neighbour's figures.
    const bool namesFit = classNames.empty() || std::ssize(classNames) == partition.classes
        || partition.takesAnyClasses || labelsAreNames || result.findings;
    if (result.findings) {
        result.ignored = 0; // which counts the classes that the data says nothing about
        thresholdTaskOf(result).conclude(result);
    } else {
        result.sumUp(namesFit ? classNames : Strings());
    }
    result.scores = std::move(partition.scores);

    if (partition.broken > 0)
        result.warnings.push_back(concat("The scores of ",
                                         counted(partition.broken, result.task->unit()),
                                         " hold NaN or infinity."));
    if (!namesFit) {
        result.warnings.push_back(concat("The model has ", partition.classes,
                                         " classes, but there are names for ", classNames.size(),
                                         ", so classes are shown by their ids."));
    }
    return result;
}

} // namespace moduscope
