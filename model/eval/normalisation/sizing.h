#pragma once

#include "model/data/image/image_set.h"

namespace moduscope {

struct Sizing {
    Preprocessing steps;
    /// How they were chosen. Empty if there was nothing to choose.
    std::string finding;
    /// Set if the likeliest sizes cannot all be tried.
    std::optional<Error> question;
};

/// The normalisation of `other`, and all else of `sizing`.
Preprocessing withSizingOf(Preprocessing sizing, const Preprocessing& other);

/// A checkpoint does not say how its images were resized and cropped. Unless the options do, this
/// tries the usual ways by the loss, and keeps that of `assumed` if none is clearly better.
Sizing measureSizing(const ImageSet& images, const Preprocessing& assumed,
                     const DataRequest& request);

} // namespace moduscope
