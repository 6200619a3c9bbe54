#include "model/eval/scores.h"

#include "model/core/error.h"
#include "model/program/program.h"

#include <ATen/core/Tensor.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/upsample_bilinear2d.h>
#include <ATen/ops/where.h>
#include <ATen/ops/zeros_like.h>

#include <algorithm>
#include <array>

namespace moduscope {
namespace {

/// The values cannot tell, since a logit may well lie between 0 and 1.
bool comesFromSigmoid(const Listing& listing, SiteId site, int depth = 0)
{
    constexpr int deepest = 16;
    return depth < deepest && std::ranges::any_of(listing.sites[site].sources, [&](SiteId source) {
               const std::string& op = listing.sites[source].op;
               const bool onlyMoves =
                   source != 0 && (isReshape(op) || mayPassThrough(op) || op == "select");
               return op == "sigmoid"
                   || (onlyMoves && comesFromSigmoid(listing, source, depth + 1));
           });
}

/// The output named "logits", or else all floating ones.
std::vector<at::Tensor> candidatesIn(const NamedTensors& outputs)
{
    const bool hasLogits = std::ranges::count(outputs, "logits", &NamedTensor::name) > 0;
    std::vector<at::Tensor> candidates;
    for (const NamedTensor& output : outputs) {
        const at::Tensor& value = output.value.torch();
        if ((!hasLogits || output.name == "logits") && value.is_floating_point()
            && value.numel() > 0)
            candidates.push_back(value);
    }
    return candidates;
}

/// The first candidate that has a row of scores for each of `rows` samples. Undefined if none has.
Tensor classScores(const NamedTensors& outputs, int64_t rows)
{
    for (const at::Tensor& value : candidatesIn(outputs)) {
        // Axes of length 1, as a convolutional head leaves, do not matter.
        if (value.dim() >= 2 && value.size(0) == rows
            && std::ranges::count_if(value.sizes().slice(1), [](int64_t n) { return n != 1; }) == 1)
            return Tensor(value.reshape({rows, -1}));
    }
    return {};
}

[[noreturn]] void failToFind(const NamedTensors& outputs, const Tensor& labels,
                             std::string_view wanted)
{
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

} // namespace

ScoreFinder::ScoreFinder(const Network& network)
    : m_endsInSigmoid(comesFromSigmoid(network.program().listing(), 0))
{
}

Scored ScoreFinder::find(const NamedTensors& outputs, const Tensor& labels)
{
    Scored found =
        labels.torch().dim() == 1 ? forSamples(outputs, labels) : forPositions(outputs, labels);
    found.scores = withTwoClasses(found.scores);
    return found;
}

Tensor ScoreFinder::withTwoClasses(const Tensor& scores) const
{
    const at::Tensor score = scores.torch().to(at::kFloat);
    if (score.size(-1) > 1)
        return Tensor(score);
    // The softmax of (0, x) is the sigmoid of x. The range is checked as an edit may have taken
    // the sigmoid out.
    at::Tensor other = at::zeros_like(score);
    if (m_endsInSigmoid)
        other = at::where(score.lt(0).logical_or(score.gt(1)).any(), other, score.neg().add(1));
    return Tensor(at::cat({other, score}, -1));
}

Scored ScoreFinder::forSamples(const NamedTensors& outputs, const Tensor& labels)
{
    const int64_t rows = labels.elementCount();
    Tensor scores = classScores(outputs, rows);
    for (const at::Tensor& value : candidatesIn(outputs)) {
        // A model that ends in squeeze() loses the batch axis with a single sample.
        const bool fits = value.dim() > 0 && value.size(0) == rows ? value.numel() == rows
                                                                   : rows == 1 && value.dim() < 2;
        if (!scores.defined() && fits)
            scores = Tensor(value);
    }
    if (!scores.defined())
        failToFind(outputs, labels, "[samples, classes], or one score a sample");
    return {Unit::Sample, Tensor(scores.torch().reshape({rows, 1, -1})),
            Tensor(labels.torch().unsqueeze(1))};
}

Scored ScoreFinder::forPositions(const NamedTensors& outputs, const Tensor& labels)
{
    at::Tensor ids = labels.torch();
    for (const int64_t axis : {1, -1}) {
        if (ids.dim() > 3 && ids.size(axis) == 1)
            ids = ids.squeeze(axis);
    }
    const int64_t rows = ids.size(0);
    const auto flattened = [&](const at::Tensor& scores) {
        return Scored{ids.dim() == 2 ? Unit::Token : Unit::Pixel,
                      Tensor(scores.reshape({rows, -1, scores.size(-1)})),
                      Tensor(ids.reshape({rows, -1}))};
    };
    const std::vector<at::Tensor> candidates = candidatesIn(outputs);
    for (const at::Tensor& value : candidates) {
        if (ids.dim() == 2 && value.sizes() == ids.sizes()) {
            if (!ids.eq(1).sum(1).eq(1).logical_and(ids.ne(0).sum(1).eq(1)).all().item<bool>())
                fail("the labels have the shape of the scores, ", shapeText(labels.shape()),
                     ", but are not one-hot. A confusion matrix needs one class a sample");
            return forSamples({{"logits", Tensor(value)}}, Tensor(ids.argmax(1)));
        }
        if (const at::Tensor scores = classesLast(value, ids); scores.defined())
            return flattened(scores);
    }
    for (const at::Tensor& value : candidates) {
        if (ids.dim() != 3 || value.dim() != 4 || value.size(0) != rows
            || value.size(2) * value.size(3) == 1 || value.size(2) > ids.size(1)
            || value.size(3) > ids.size(2))
            continue;
        m_warnings = {concat("The scores have ", value.size(3), " × ", value.size(2),
                             " pixels, and were enlarged bilinearly to the labels' ", ids.size(2),
                             " × ", ids.size(1), '.')};
        return flattened(at::upsample_bilinear2d(value.to(at::kFloat), ids.sizes().slice(1),
                                                 /*align_corners=*/false)
                             .movedim(1, -1));
    }
    failToFind(outputs, labels,
               ids.dim() == 2 ? "[samples, tokens, classes]" : "[samples, classes, height, width]");
}

} // namespace moduscope
