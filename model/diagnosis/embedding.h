#pragma once

#include "model/diagnosis/neighbours.h"
#include "model/eval/evaluate.h"
#include "model/tuning/stages.h"

namespace moduscope {

/// Some samples as the model sees them at one place.
struct Embedding {
    Cut cut;
    /// Ascending. Unreadable ones are left out.
    std::vector<int64_t> samples;
    /// A row for each, on the CPU. See withFeaturesAsOutputs().
    Tensor features;
    Neighbours neighbours;
    Device device;
    Strings warnings;

    std::optional<size_t> rowOf(int64_t sample) const;
};

/// After the node with that path. The empty path stands for what the classifier reads, or without
/// one for the model's output.
Cut cutToEmbed(const Network& network, const std::string& path);

/// Of the samples of `pass`.
Embedding embed(const Network& network, const Dataset& data, const Cut& cut,
                const EvaluationOptions& pass, const Progress& progress);

struct Separation {
    /// The share of samples whose nearest neighbour has their label, and that of a random other
    /// sample.
    double agreement = 0;
    double chance = 0;
};

/// `labels` has one for each row. Rows whose label is negative count neither as samples nor as
/// neighbours. Nothing if no row is left with a neighbour.
std::optional<Separation> separationIn(const Embedding& embedding,
                                       const std::vector<int64_t>& labels);

/// For each row its cluster by k-means, from a start that is always the same.
std::vector<int64_t> clustersIn(const Embedding& embedding, const Progress& progress);

} // namespace moduscope
