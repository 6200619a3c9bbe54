#pragma once

#include "model/data/dataset.h"
#include "model/eval/evaluation.h"

#include <ostream>
#include <set>

namespace moduscope {

/// What a page says beside the figures.
struct ReviewContext {
    std::string title;
    /// Such as {"Model", "resnet18.pt2"} and {"Recipe", "freeze layer1; prune 0.5"}.
    std::vector<std::pair<std::string, std::string>> facts;
    /// With both, the page shows samples of the worst confusions.
    const Network* network = nullptr;
    const Dataset* data = nullptr;
    /// How the data was read.
    DataOptions options;
    /// The samples whose labels the user has settled, so that they are no suspects.
    std::set<int64_t> settled;
    /// Markup that follows the worst confusions.
    std::string sections;
};

/// A sample as a picture or a passage, or else just the caption, which is plain text.
std::string sampleFigure(const Evaluation& evaluation, const Prediction& prediction,
                         const std::string& caption, const ReviewContext& context);

/// One HTML file that loads nothing and runs no script.
void writeReviewPage(const Evaluation& evaluation, const ReviewContext& context,
                     std::ostream& stream, const Progress& progress = {});

} // namespace moduscope
