#pragma once

#include "model/core/origin.h"
#include "model/graph/listing.h"

namespace moduscope {

/// What the last operators before an output make of its values. The values themselves cannot tell,
/// since a logit may well lie between 0 and 1.
struct Ending {
    /// See ScoreOutput.
    std::optional<ScoreKind> kind;
    bool isDirect = false;
    bool isLogarithm = false;
};

/// It follows edits, such as a bypassed sigmoid.
Ending endingOf(const Listing& listing, const OutputSpec& output);

} // namespace moduscope
