#pragma once

#include "model/eval/evaluation.h"

namespace moduscope {

/// The objects of one image, of which those found come best first.
struct ImageObjects {
    std::span<const Object> truths;
    std::span<const Object> found;
};

/// What matchByClass() gives for a box that stands for no single object.
inline constexpr int32_t matchesNothing = -1;
inline constexpr int32_t matchesCrowd = -2;

/// For each box that was found, the index of its object, as pycocotools pairs them: in the order
/// of their scores, each takes the free object of its class that it overlaps most.
void matchByClass(const ImageObjects& image, double leastOverlap, std::vector<int32_t>& matches);

/// Adds one for each object and for each box that stands for none. What matchByClass() leaves is
/// paired across classes, and the rest goes with the class `background`. Their positions count from
/// `firstTruth` and `firstFound`.
void addPredictions(ImageObjects image, const Thresholds& thresholds, int64_t background,
                    std::vector<Prediction>& predictions, int32_t firstTruth = 0,
                    int32_t firstFound = 0);

void forEachImage(const Findings& findings, const std::function<void(const ImageObjects&)>& visit);

} // namespace moduscope
