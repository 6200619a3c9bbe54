#pragma once

#include <cstdint>

namespace moduscope {

/// The tensors that say what a model made of the labelled things of a batch. The sum of those whose
/// label was among the five best is one number, and the others have a row for each thing.
enum VerdictPart : uint8_t {
    Predicted,
    Confidences,
    InTopFive,
    Probabilities,
    Losses,
    Margins,
    PartCount
};

inline constexpr int64_t topCount = 5;

} // namespace moduscope
