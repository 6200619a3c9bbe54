#include "model/eval/evaluate.h"

#include "model/program/runner.h"
#include "model/io/table.h"

#include <ATen/core/Tensor.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/tensor.h>
#include <ATen/ops/where.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <iomanip>

namespace moduscope {
namespace {

/// Keeps each batch's predictions on the device, so that no batch waits for a copy to the host.
class Tally {
public:
    explicit Tally(const Dataset& data)
        : m_data(data)
    {
    }

    void add(const std::vector<int64_t>& samples, const NamedTensors& outputs)
    {
        const Tensor found = classScores(outputs, std::ssize(samples));
        if (!found.defined()) {
            fail(
                "evaluation needs scores of shape [samples, classes] with two or more classes, but "
                "for ",
                counted(std::ssize(samples), "sample"), " the model gives ",
                outputs.empty() ? "no tensor" : shapeText(outputs.front().value.shape()));
        }
        const at::Tensor scores = found.torch().to(at::kFloat);
        if (m_samples.empty())
            checkLabels(scores.size(1));

        const auto [best, predicted] = scores.max(1);
        const at::Tensor areProbabilities =
            scores.amin(1).ge(0).logical_and(scores.sum(1).sub(1).abs().lt(1e-4));
        m_confidences.push_back(at::where(areProbabilities, best, scores.softmax(1).amax(1)));
        m_predicted.push_back(predicted);
        m_samples.insert(m_samples.end(), samples.begin(), samples.end());
    }

    void finish(Evaluation& result) const
    {
        const at::Tensor predicted = at::cat(m_predicted);
        const at::Tensor hostPredicted = predicted.cpu();
        const at::Tensor confidences = at::cat(m_confidences).cpu();
        std::vector<int64_t> labels;
        for (size_t i = 0; i < m_samples.size(); ++i) {
            labels.push_back(m_data.labels()[m_samples[i]]);
            if (labels.back() != ignoredLabel) {
                result.predictions.push_back({m_samples[i], labels.back(),
                                              hostPredicted.const_data_ptr<int64_t>()[i],
                                              confidences.const_data_ptr<float>()[i]});
            }
        }
        if (result.predictions.empty())
            fail(m_data.path().string(), ": every label is ", ignoredLabel, ", so nothing counts");

        const at::Tensor truth = at::tensor(labels, at::kLong).to(predicted.device());
        const at::Tensor counts = truth.ne(ignoredLabel);
        result.matrix =
            countConfusions(Tensor(truth.masked_select(counts)),
                            Tensor(predicted.masked_select(counts)), m_data.classNames());
        addWarnings(result);
    }

private:
    void checkLabels(int64_t classes)
    {
        m_classes = classes;
        const std::vector<int64_t>& labels = m_data.labels();
        const auto outside =
            std::ranges::find_if(labels, [&](int64_t id) { return id >= classes; });
        if (outside != labels.end()) {
            const int64_t row = outside - labels.begin();
            fail("row ", row, " (", m_data.sourceOf(row), ") has the label ", *outside,
                 ", but the model has only ", classes, " classes");
        }
    }

    void addWarnings(Evaluation& result) const
    {
        Strings& warnings = result.warnings;
        if (const int64_t names = std::ssize(m_data.classNames());
            names != 0 && names != m_classes) {
            warnings.push_back(
                concat("The model has ", m_classes, " classes, but the data has ", names,
                       ". Check that their ids agree, or give a file of class names."));
        }
        if (const int64_t ignored = std::ssize(m_samples) - std::ssize(result.predictions);
            ignored > 0)
            warnings.push_back(
                concat("Ignored ", counted(ignored, "sample"), " labelled ", ignoredLabel, '.'));
        const int64_t broken = std::ranges::count_if(
            result.predictions, [](const Prediction& p) { return std::isnan(p.confidence); });
        if (broken > 0)
            warnings.insert(
                warnings.begin(),
                concat("The scores of ", counted(broken, "sample"), " hold NaN or infinity."));
    }

    const Dataset& m_data;
    int64_t m_classes = 0;
    std::vector<int64_t> m_samples;
    std::vector<at::Tensor> m_predicted;
    std::vector<at::Tensor> m_confidences;
};

} // namespace

Tensor classScores(const NamedTensors& outputs, int64_t rows)
{
    const bool hasLogits = std::ranges::count(outputs, "logits", &NamedTensor::name) > 0;
    for (const NamedTensor& output : outputs) {
        const at::Tensor& value = output.value.torch();
        if ((hasLogits && output.name != "logits") || value.dim() < 2 || value.size(0) != rows)
            continue;
        // Axes of length 1, as a convolutional head leaves, do not matter.
        const auto inner = value.sizes().slice(1);
        if (value.is_floating_point()
            && std::ranges::count_if(inner, [](int64_t n) { return n != 1; }) == 1
            && value.numel() > 0)
            return Tensor(value.reshape({rows, -1}));
    }
    return {};
}

Evaluation evaluate(const Network& network, const Dataset& data, const RunOptions& run,
                    int64_t batchSize, const Progress& progress)
{
    if (data.labels().empty())
        fail(data.path().string(),
             ": it has no tensor named 'labels' with a class id for each sample");
    Runner runner(network, run);
    Evaluation result{.run = run, .warnings = data.warnings()};
    Tally tally(data);

    const auto start = std::chrono::steady_clock::now();
    forEachBatch(data, batchSize, run.device, progress, result.warnings, [&](const Batch& batch) {
        tally.add(batch.samples, runner.run(batch.inputs, progress).outputs);
    });
    tally.finish(result);
    result.seconds =
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    std::ranges::copy(runner.warnings(), std::back_inserter(result.warnings));
    return result;
}

void writePredictions(const Evaluation& evaluation, const Dataset& data, std::ostream& stream)
{
    std::string text = "index,true,predicted,confidence,source\n";
    for (const Prediction& row : evaluation.predictions) {
        text += concat(row.sample, ',', row.truth, ',', row.predicted, ',', row.confidence, ',',
                       csvField(data.sourceOf(row.sample)), '\n');
    }
    stream << text;
}

} // namespace moduscope
