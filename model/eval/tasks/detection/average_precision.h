#pragma once

#include "model/eval/findings.h"
#include "model/eval/metrics/curves.h"

namespace moduscope {

/// For each class, as pycocotools has them: over the overlaps from 0.5 to 0.95, at 101 recalls, and
/// of at most 100 boxes of the class in an image. NaN for a class without objects.
std::vector<Findings::ClassFigures> averagePrecisions(const Findings& findings);

/// At an overlap of 0.5. Nothing for a class without objects or without boxes.
std::optional<Curves> precisionCurve(const Findings& findings, int64_t classId);

} // namespace moduscope
