#include "model/eval/scores.h"

#include "model/base/error.h"
#include "model/inspect/classifier.h"

#include <ATen/core/Tensor.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/upsample_bilinear2d.h>
#include <ATen/ops/where.h>
#include <ATen/ops/zeros_like.h>

#include <algorithm>
#include <array>

namespace moduscope {
namespace {

[[noreturn]] void failToFind(const NamedTensors& outputs, const Tensor& labels, int64_t axes)
{
    const char* wanted = axes == 1 ? "[samples, classes], or one score a sample"
        : axes == 2                ? "[samples, tokens, classes]"
                                   : "[samples, classes, height, width]";
    std::vector<Shape> shapes;
    for (const NamedTensor& output : outputs)
        shapes.push_back(output.value.shape());
    fail("labels of shape ", shapeText(labels.shape()), " need scores of shape ", wanted,
         ", but the model gives ", shapes.empty() ? "no tensor" : shapesText(shapes));
}

/// The scores with their classes last, if they have one set for each of the labels.
at::Tensor classesLast(const at::Tensor& scores, const at::Tensor& labels)
{
    if (scores.sizes() == labels.sizes())
        return scores.unsqueeze(-1);
    if (scores.dim() != labels.dim() + 1)
        return {};
    // Where both would fit: text models put the classes last, and image models first.
    const at::Tensor moved = scores.movedim(1, -1);
    for (const at::Tensor& layout :
         labels.dim() == 2 ? std::array{scores, moved} : std::array{moved, scores}) {
        if (layout.sizes().slice(0, labels.dim()) == labels.sizes())
            return layout;
    }
    return {};
}

/// Whether it has one row of scores for each sample. Axes of length 1, as a convolutional head
/// leaves, do not matter, and a model that ends in squeeze() loses the batch axis with one sample.
bool hasRowOfScores(const at::Tensor& value, int64_t rows)
{
    if (value.dim() == 0 || value.size(0) != rows)
        return rows == 1 && value.dim() < 2;
    return std::ranges::count_if(value.sizes().slice(1), [](int64_t n) { return n != 1; }) <= 1;
}

bool isCoarserThan(const at::Tensor& value, const at::Tensor& masks)
{
    return masks.dim() == 3 && value.dim() == 4 && value.size(0) == masks.size(0)
        && value.size(2) * value.size(3) > 1 && value.size(2) <= masks.size(1)
        && value.size(3) <= masks.size(2);
}

at::Tensor classesOfOneHot(const at::Tensor& ids)
{
    if (!ids.eq(1).sum(1).eq(1).logical_and(ids.ne(0).sum(1).eq(1)).all().item<bool>())
        fail("the labels have the shape of the scores, ", shapeText(ids.sizes().vec()),
             ", but are not one-hot. A confusion matrix needs one class a sample");
    return ids.argmax(1);
}

} // namespace

ScoreFinder::ScoreFinder(const Network& network, const Dataset& data)
    : m_network(network)
    , m_shiftsLabels(data.kind() == Dataset::Kind::Tensors && isCausalLanguageModel(network))
{
    for (const MappedLabel& label : data.mapping())
        m_classes = std::max(m_classes, label.id.value_or(0) + 1);
}

Scored ScoreFinder::find(const NamedTensors& outputs, const Tensor& labels)
{
    at::Tensor ids = labels.torch();
    for (const int64_t axis : {1, -1}) {
        if (ids.dim() > 3 && ids.size(axis) == 1)
            ids = ids.squeeze(axis);
    }
    const int64_t rows = ids.size(0);
    const auto suits = [&](const Tensor& output) {
        const at::Tensor& value = output.torch();
        return ids.dim() == 1 ? hasRowOfScores(value, rows)
                              : classesLast(value, ids).defined() || isCoarserThan(value, ids);
    };
    const bool isFirst = !m_reading;
    if (isFirst)
        m_reading = ScoreReading::of(m_network, outputs, suits, m_classes);
    if (!m_reading || !suits(outputs.at(m_reading->output()).value))
        failToFind(outputs, labels, ids.dim());

    at::Tensor scores = outputs[m_reading->output()].value.torch();
    if (ids.dim() == 2 && scores.sizes() == ids.sizes())
        ids = classesOfOneHot(ids);
    if (ids.dim() == 1) {
        scores = scores.reshape({rows, -1});
    } else if (const at::Tensor moved = classesLast(scores, ids); moved.defined()) {
        scores = moved;
    } else {
        if (isFirst)
            m_notes.push_back(concat("The scores have ", scores.size(3), " × ", scores.size(2),
                                     " pixels, and were enlarged bilinearly to the labels' ",
                                     ids.size(2), " × ", ids.size(1), '.'));
        scores = at::upsample_bilinear2d(scores.to(at::kFloat), ids.sizes().slice(1),
                                         /*align_corners=*/false)
                     .movedim(1, -1);
    }
    const bool shifts = m_shiftsLabels && ids.dim() == 2;
    if (shifts) {
        scores = scores.narrow(1, 0, scores.size(1) - 1);
        ids = ids.slice(1, 1);
    }
    if (shifts && isFirst)
        m_notes.emplace_back("The model is causal, so each label is compared with the scores at "
                             "the token before it, as in transformers.");
    const int64_t positions = ids.numel() / rows;
    return {ids.dim() == 1       ? Unit::Sample
                : ids.dim() == 2 ? Unit::Token
                                 : Unit::Pixel,
            m_reading->forEachClass(Tensor(scores.reshape({rows, positions, scores.size(-1)})),
                                    m_classes),
            Tensor(ids.reshape({rows, positions})), m_reading->kind(), shifts ? 1 : 0};
}

} // namespace moduscope
