#pragma once

#include "model/eval/metrics/class_order.h"
#include "model/eval/normalisation/evidence.h"

namespace moduscope {

double meanOf(const std::vector<double>& values);
/// The paired t statistic, on the images that both have, for `first` being the higher.
double lead(const std::vector<double>& first, const std::vector<double>& second);

/// How well one way to run a model does on labelled images.
struct Fitness {
    Responses responses;
    /// By labelled image.
    std::vector<double> losses;
    std::vector<double> hits;
    bool beatsChance = false;

    /// Works the others out from the responses.
    void score(const Reordering& order);
    /// "0.41 (87.5% right)".
    std::string result() const;
};

/// Where the order of the classes is in doubt, the loss must not be taken against a wrong one.
Reordering likeliestOrder(const ImageSet& set, const std::vector<const Fitness*>& all);

/// Whether a loss on these images says anything about the network.
bool hasLoss(const ImageSet& set, const Network& network);

} // namespace moduscope
