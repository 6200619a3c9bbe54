#include "model/inspect/detector.h"

#include <ATen/core/Tensor.h>

#include <cmath>
#include <numeric>

namespace moduscope {
namespace {

// As Ultralytics validates.
constexpr double leastGridScore = 0.001;
constexpr int64_t mostGridCandidates = 30'000;
constexpr double duplicateOverlap = 0.7;
constexpr size_t mostGridObjects = 300;

bool hasModuleOfType(const Network& network, std::initializer_list<std::string_view> starts)
{
    return std::ranges::any_of(network.outline().nodes(), [&](const Outline::Node& node) {
        return std::ranges::any_of(
            starts, [&](std::string_view start) { return node.module->type().starts_with(start); });
    });
}

/// The output of one of those names that suits, or else the first that suits and has no name.
at::Tensor outputLike(const NamedTensors& outputs, const Strings& names,
                      const std::function<bool(const at::Tensor&)>& suits)
{
    for (const bool byName : {true, false}) {
        for (const auto& [name, value] : outputs) {
            const std::string_view own = lastComponent(name);
            const bool isWanted = byName ? std::ranges::count(names, own) > 0
                                         : own.find_first_not_of("0123456789") == own.npos;
            if (isWanted && suits(value.torch()))
                return value.torch();
        }
    }
    return {};
}

/// NaN passes, since a model that an edit has broken is still a detector.
bool liesWithinUnit(const at::Tensor& values)
{
    return !values.lt(0).logical_or(values.gt(1)).any().item<bool>();
}

/// Whether the last logit stands for "no object" under a softmax. Otherwise each has a sigmoid.
bool endsInNoObject(const Network& network, const at::Tensor& logits)
{
    const int64_t named = std::ssize(network.origin().classNames);
    if (hasModuleOfType(network, {"Conditional", "Deformable", "DabDetr", "RTDetr", "DFine"}))
        return false;
    if (hasModuleOfType(network, {"Detr", "DETR", "Yolos", "TableTransformer"}))
        return true;
    if (named > 0)
        return logits.size(2) == named + 1;
    // Most queries find nothing, and so say that, or else have only negative logits.
    const auto [highest, id] = logits.max(2);
    return id.eq(logits.size(2) - 1).logical_and(highest.gt(0)).sum().item<int64_t>()
        > id.numel() / 2;
}

/// Takes the best first.
std::vector<Object> withoutDuplicates(const std::vector<Object>& candidates)
{
    std::vector<Object> kept;
    for (const Object& one : candidates) {
        if (kept.size() < mostGridObjects && std::ranges::none_of(kept, [&](const Object& other) {
                return other.classId == one.classId
                    && other.box.overlapWith(one.box) > duplicateOverlap;
            }))
            kept.push_back(one);
    }
    return kept;
}

} // namespace

bool preparesItsImages(const Network& network)
{
    return hasModuleOfType(network, {"GeneralizedRCNNTransform"});
}

std::optional<DetectorOutputs> DetectorOutputs::of(const Network& network,
                                                   const NamedTensors& outputs, int64_t classes)
{
    DetectorOutputs result;
    const int64_t named = std::ssize(network.origin().classNames);
    if (result.takeLists(outputs) || result.takeQueries(network, outputs)
        || (!outputs.empty()
            && result.takeGrid(outputs.front().value, named > 0 ? named : classes)))
        return result;
    return std::nullopt;
}

bool DetectorOutputs::takeLists(const NamedTensors& outputs)
{
    const at::Tensor boxes = outputLike(outputs, {"boxes"}, [](const at::Tensor& value) {
        return (value.dim() == 2 || value.dim() == 3) && value.size(-1) == 4;
    });
    if (!boxes.defined())
        return false;
    const auto fitsBoxes = [&](const at::Tensor& value) {
        return value.sizes() == boxes.sizes().slice(0, boxes.dim() - 1);
    };
    const at::Tensor scores = outputLike(outputs, {"scores"}, [&](const at::Tensor& value) {
        return fitsBoxes(value) && value.is_floating_point();
    });
    const at::Tensor classes =
        outputLike(outputs, {"labels", "classes"}, [&](const at::Tensor& value) {
            return fitsBoxes(value) && !value.is_same(scores);
        });
    if (!scores.defined() || !classes.defined())
        return false;
    m_isForOneImage = boxes.dim() == 2;
    const auto batched = [this](const at::Tensor& value) {
        return Tensor(m_isForOneImage ? value.cpu().unsqueeze(0) : value.cpu());
    };
    m_boxes = batched(boxes);
    m_scores = batched(scores);
    m_classes = batched(classes);
    return true;
}

bool DetectorOutputs::takeQueries(const Network& network, const NamedTensors& outputs)
{
    // Logits come before the boxes, and may be four too.
    const at::Tensor logits = outputLike(outputs, {"logits", "pred_logits"},
                                         [](const at::Tensor& value) { return value.dim() == 3; });
    const at::Tensor boxes =
        outputLike(outputs, {"pred_boxes", "boxes"}, [&](const at::Tensor& value) {
            return logits.defined() && !value.is_same(logits)
                && value.sizes().vec() == Shape{logits.size(0), logits.size(1), 4}
            && liesWithinUnit(value);
        });
    if (!boxes.defined() || logits.numel() == 0)
        return false;
    const at::Tensor values = logits.cpu().to(at::kFloat);
    m_form = DetectorForm::Queries;
    m_areFractions = true;
    m_boxes = Tensor(boxes.cpu());
    if (values.size(2) > 1 && endsInNoObject(network, values)) {
        const auto [scores, classes] = values.softmax(2).slice(2, 0, -1).max(2);
        m_scores = Tensor(scores);
        m_classes = Tensor(classes);
    } else {
        m_scores = Tensor(values.sigmoid());
        m_mostTaken = hasModuleOfType(network, {"RTDetr", "DFine"}) ? values.size(1) : 100;
    }
    return true;
}

bool DetectorOutputs::takeGrid(const Tensor& output, int64_t classes)
{
    if (output.shape().size() != 3 || output.elementCount() == 0 || !output.isDifferentiable())
        return false;
    at::Tensor places = output.torch().cpu().to(at::kFloat);
    const auto fitsClasses = [&](int64_t axis) {
        return classes > 0
            && (places.size(axis) == classes + 4 || places.size(axis) == classes + 5);
    };
    // From version 8 on the places are last, and nothing says whether there is an object at all.
    const bool arePlacesLast =
        fitsClasses(1) != fitsClasses(2) ? fitsClasses(1) : places.size(1) < places.size(2);
    places = arePlacesLast ? places.transpose(1, 2) : places;
    if (places.size(2) < 5)
        return false;
    m_isYolo = true;
    m_boxes = Tensor(places.slice(2, 0, 4));
    m_areFractions = m_boxes.torch().abs().max().item<float>() < 3;
    at::Tensor scores = places.slice(2, 4);
    if (const at::Tensor last = places.select(2, -1); !arePlacesLast && scores.size(2) == 2
        && last.floor().equal(last) && liesWithinUnit(scores.select(2, 0))) {
        m_scores = Tensor(scores.select(2, 0)); // the model has dropped the duplicates itself
        m_classes = Tensor(last);
        return true;
    }
    if (!arePlacesLast && scores.size(2) > 1 && scores.size(2) != classes)
        scores = scores.slice(2, 1).mul(scores.slice(2, 0, 1));
    // The coefficients of masks, or key points, may follow the classes.
    if (classes > 0 && !liesWithinUnit(scores))
        scores = scores.slice(2, 0, classes);
    m_form = DetectorForm::Grid;
    m_scores = Tensor(scores);
    m_mostTaken = mostGridCandidates;
    return liesWithinUnit(scores) && !places.slice(2, 2, 4).lt(0).any().item<bool>();
}

std::vector<Object> DetectorOutputs::objectsIn(int64_t row, const Placement& placement) const
{
    const std::vector<float> boxes = Tensor(m_boxes.torch()[row]).toFloats();
    const std::vector<float> scores = Tensor(m_scores.torch()[row]).toFloats();
    const std::vector<float> classes =
        m_classes.defined() ? Tensor(m_classes.torch()[row]).toFloats() : std::vector<float>();
    const size_t width = m_classes.defined() ? 1 : m_scores.shape().back();
    std::vector<Object> objects;
    for (size_t index = 0; index < scores.size(); ++index) {
        const float* at = &boxes[4 * (index / width)];
        const float id = m_classes.defined() ? classes[index] : float(index % width);
        if (!(scores[index] > (m_form == DetectorForm::Grid ? leastGridScore : 0))
            || !std::isfinite(std::accumulate(at, at + 4, scores[index])) || !(id >= 0 && id < 1e9))
            continue;
        Box box = m_form == DetectorForm::Lists ? Box::fromCorners(at[0], at[1], at[2], at[3])
                                                : Box::fromCentre(at[0], at[1], at[2], at[3]);
        if (m_areFractions)
            box = box.scaled(placement.input.width, placement.input.height);
        objects.push_back({.box = box, .score = scores[index], .classId = int32_t(id)});
    }
    std::ranges::stable_sort(objects, std::greater(), &Object::score);
    if (!m_classes.defined() && std::ssize(objects) > m_mostTaken)
        objects.resize(m_mostTaken);
    if (m_form == DetectorForm::Grid)
        objects = withoutDuplicates(objects);
    for (Object& object : objects) {
        object.box = placement.toOriginal(object.box);
        if (m_isYolo)
            object.box = object.box.intersected(placement.visible());
    }
    return objects;
}

} // namespace moduscope
