#pragma once

#include "model/data/image/image_set.h"

namespace moduscope {

// Two ways to tell how well a normalisation suits a model.

/// Some of a set's images, resized and cropped, in a random order.
struct ImageSelection {
    ImageSelection(const ImageSet& all, Preprocessing sizing, int64_t most,
                   const Progress& progress);

    const ImageSet& set;
    Preprocessing steps;
    std::vector<int64_t> samples;
    std::vector<Image> images;
};

/// What the model makes of the first images of a selection under one normalisation.
struct Responses {
    /// By image: [positions, classes] of log-likelihoods, and the label and the prediction at each
    /// position. Of pixels there is an even selection.
    std::vector<Tensor> likelihoods;
    std::vector<std::vector<int64_t>> labels;
    std::vector<std::vector<int64_t>> predictions;

    int64_t size() const { return std::ssize(labels); }
};

/// Extends the responses to each of `steps` to the first `count` images, in one run of the model.
void gatherResponses(const Network& network, const ImageSelection& selection, int64_t count,
                     const std::vector<std::pair<const Preprocessing*, Responses*>>& steps,
                     const Progress& progress);

/// The first layer that has learnt running statistics. Nothing if there is none.
std::optional<size_t> firstNormalisationLayer(const Network& network);

/// How far that layer's input is from its running statistics: the median over its channels of the
/// variances' log ratio, plus that of the means' distance in standard deviations.
double distanceFromStatistics(const Network& network, size_t layer, const ImageSelection& selection,
                              const Preprocessing& steps, const Progress& progress);

} // namespace moduscope
