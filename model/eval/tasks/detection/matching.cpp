#include "model/eval/tasks/detection/matching.h"

namespace moduscope {
namespace {

/// The object that is not `taken` and that `suits`, with the most overlap. Of equals, the last.
template <typename Suits>
int32_t nearestFree(const Box& box, std::span<const Object> truths, std::vector<bool>& taken,
                    double leastOverlap, const Suits& suits)
{
    int32_t best = matchesNothing;
    for (int32_t index = 0; index < std::ssize(truths); ++index) {
        if (!suits(truths[index]) || truths[index].isCrowd != 0 || taken[index])
            continue;
        if (const double overlap = box.overlapWith(truths[index].box); overlap >= leastOverlap) {
            leastOverlap = overlap;
            best = index;
        }
    }
    if (best >= 0)
        taken[best] = true;
    return best;
}

/// A box that equals its object still falls short of 1 by rounding.
double attainable(double overlap)
{
    return std::min(overlap, 1 - 1e-10);
}

} // namespace

void matchByClass(const ImageObjects& image, double leastOverlap, std::vector<int32_t>& matches)
{
    leastOverlap = attainable(leastOverlap);
    std::vector<bool> taken(image.truths.size());
    const bool hasCrowds = std::ranges::any_of(image.truths, &Object::isCrowd);
    matches.clear();
    for (const Object& found : image.found) {
        const auto isOfClass = [&](const Object& truth) { return truth.classId == found.classId; };
        const auto holdsIt = [&](const Object& crowd) {
            return crowd.isCrowd != 0 && isOfClass(crowd)
                && found.box.intersected(crowd.box).area() / found.box.area() >= leastOverlap;
        };
        const int32_t match = nearestFree(found.box, image.truths, taken, leastOverlap, isOfClass);
        matches.push_back(match < 0 && hasCrowds && std::ranges::any_of(image.truths, holdsIt)
                              ? matchesCrowd
                              : match);
    }
}

void addPredictions(ImageObjects image, const Thresholds& thresholds, int64_t background,
                    std::vector<Prediction>& predictions, int32_t firstTruth, int32_t firstFound)
{
    const double confidence = thresholds.confidence.value();
    const double overlap = attainable(thresholds.overlap.value());
    image.found = {image.found.begin(),
                   std::ranges::partition_point(
                       image.found, [&](const Object& one) { return one.score >= confidence; })};
    std::vector<int32_t> matches;
    matchByClass(image, overlap, matches);
    std::vector<bool> taken(image.truths.size());
    for (const int32_t match : matches) {
        if (match >= 0)
            taken[match] = true;
    }
    for (int32_t index = 0; index < std::ssize(image.found); ++index) {
        const Object& found = image.found[index];
        const int32_t match = matches[index] != matchesNothing
            ? matches[index]
            : nearestFree(found.box, image.truths, taken, overlap,
                          [](const Object&) { return true; });
        if (match != matchesCrowd)
            predictions.push_back(
                {found.sample, match < 0 ? background : image.truths[match].classId, found.classId,
                 float(found.score), match < 0 ? -1 : firstTruth + match, firstFound + index});
    }
    for (int32_t index = 0; index < std::ssize(image.truths); ++index) {
        if (const Object& truth = image.truths[index]; !taken[index] && truth.isCrowd == 0)
            predictions.push_back(
                {truth.sample, truth.classId, background, NAN, firstTruth + index, -1});
    }
}

void forEachImage(const Findings& findings, const std::function<void(const ImageObjects&)>& visit)
{
    for (const int64_t sample : findings.samples)
        visit({std::ranges::equal_range(findings.truths, sample, {}, &Object::sample),
               std::ranges::equal_range(findings.found, sample, {}, &Object::sample)});
}

} // namespace moduscope
