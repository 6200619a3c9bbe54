#pragma once

#include "model/document/overlay.h"
#include "model/document/sample_objects.h"
#include "model/eval/findings.h"
#include "widgets/common/box_painting.h"

namespace moduscope {

class ClassTitles;

/// The boxes to draw over a sample, and what they mean.
struct ObjectOverlay {
    /// The errors are narrowed to those of `cell`, if there is one, in which `background` stands
    /// for no object.
    ObjectOverlay(const SampleObjects& objects, Overlay overlay, const Thresholds& thresholds,
                  const std::optional<ClassPair>& cell, int64_t background,
                  const ClassTitles& titles);

    std::vector<DrawnBox> boxes;
    /// Rich text.
    QString key;
};

} // namespace moduscope
