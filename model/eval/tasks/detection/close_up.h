#pragma once

#include "model/eval/evaluation.h"

namespace moduscope {

/// The one or two boxes of a prediction about an object.
struct CloseUp {
    CloseUp(const Findings& findings, const Prediction& prediction);

    /// A square around them with some room, as far as an image of that size has it.
    Box regionIn(Preprocessing::Size size) const;
    /// That region with both outlines, and `side` pixels on its longer side.
    Image cutFrom(const Image& image, int side) const;

    std::optional<Box> truth;
    std::optional<Box> found;
};

/// In every picture. The first is also dashed, so colour is not all that tells them apart.
inline constexpr std::array<uint8_t, 3> colourOfTruth = {255, 214, 0};
inline constexpr std::array<uint8_t, 3> colourOfFound = {0, 200, 255};

} // namespace moduscope
