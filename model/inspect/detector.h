#pragma once

#include "model/core/network.h"
#include "model/image/box.h"

namespace moduscope {

/// How a detector gives what it has found.
enum class DetectorForm {
    /// Finished boxes by their corners, with scores and classes, as torchvision's do.
    Lists,
    /// Logits and a box for each query, as DETR and its relatives do.
    Queries,
    /// A box and probabilities for each place of a grid, as an exported YOLO does.
    Grid,
};

/// A detector's outputs for one batch.
class DetectorOutputs {
public:
    /// Nothing unless they have one of those forms. The number of `classes`, if it is known, helps
    /// to read a grid.
    static std::optional<DetectorOutputs> of(const Network& network, const NamedTensors& outputs,
                                             int64_t classes = 0);

    DetectorForm form() const { return m_form; }
    /// Lists may have no axis for the batch, and are then for one image.
    bool isForOneImage() const { return m_isForOneImage; }
    /// It gives one tensor: a grid, or the rows that are left of one without its duplicates.
    bool isYolo() const { return m_isYolo; }
    /// What its library would make of one row, in pixels of the original image.
    std::vector<Object> objectsIn(int64_t row, const Placement& placement) const;

private:
    bool takeQueries(const Network& network, const NamedTensors& outputs);
    bool takeLists(const NamedTensors& outputs);
    bool takeGrid(const Tensor& output, int64_t classes);

    DetectorForm m_form = DetectorForm::Lists;
    bool m_isForOneImage = false;
    bool m_isYolo = false;
    /// The boxes are in fractions of the input's sides, and not in pixels.
    bool m_areFractions = false;
    /// [rows, places, 4]. Lists have corners, and the others a centre and a size.
    Tensor m_boxes;
    /// [rows, places] beside `m_classes`, or else [rows, places, classes].
    Tensor m_scores;
    Tensor m_classes;
    /// How many pairs of a place and a class are taken from the latter.
    int64_t m_mostTaken = 0;
};

/// Whether it is one of torchvision's detectors, which resize and normalise images themselves.
bool preparesItsImages(const Network& network);

} // namespace moduscope
