#pragma once

#include "model/core/network.h"
#include "model/data/resample.h"

namespace moduscope {

inline constexpr int64_t imageNetClasses = 1000;

/// What the user asked for. Once anything is given, a step not given is skipped.
struct PreprocessingRequest {
    static constexpr int largestSide = 16'384;

    std::optional<int> resize;
    std::optional<int> crop;
    std::vector<double> mean;
    std::vector<double> deviation;
    /// Turn image files as their EXIF data says. It is no step, so isEmpty() ignores it.
    bool followsExif = false;

    bool isEmpty() const { return !resize && !crop && mean.empty() && deviation.empty(); }
    bool operator==(const PreprocessingRequest&) const = default;
};

/// Reads "0.485, 0.456, 0.406". Throws Error for anything but finite numbers.
std::vector<double> parseNumbers(std::string_view text);
std::string numbersText(const std::vector<double>& values);

/// How an image becomes a tensor: resize, centre crop, scale to 0..1, normalise.
struct Preprocessing {
    struct Size {
        int width = 0;
        int height = 0;
        bool operator==(const Size&) const = default;
    };

    /// 3 for RGB, 1 for grey.
    int channels = 3;
    /// The length of the shorter side.
    std::optional<int> resize;
    std::optional<Size> crop;
    /// One value a channel, or empty.
    std::vector<double> mean;
    std::vector<double> deviation;

    /// Instead of `resize`: an exact size, whatever that does to the proportions.
    std::optional<Size> stretch;
    Filter filter = Filter::Bilinear;

    /// Channels by height by width.
    Tensor apply(const Image& rgb) const;
    /// "resize to 256, centre crop 224 × 224, RGB scaled to 0..1".
    std::string describe() const;
};

/// The request. If it is empty, what the model's file says, or else what its input and classes
/// imply. `commonSize` is the size of the images, if they all seem to have the same. Images
/// that `areGrey` stay so unless the model takes colour.
Preprocessing choosePreprocessing(const Network& network, const PreprocessingRequest& request,
                                  std::optional<Preprocessing::Size> commonSize,
                                  bool areGrey = false);

} // namespace moduscope
