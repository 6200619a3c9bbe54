#pragma once

#include "model/core/network.h"
#include "model/image/resample.h"

namespace moduscope {

inline constexpr int64_t imageNetClasses = 1000;

/// What the user asked for. Each member changes only the step that it names.
struct PreprocessingRequest {
    static constexpr int largestSide = 16'384;

    /// 0 skips the step.
    std::optional<int> resize;
    std::optional<int> crop;
    std::vector<double> mean;
    std::vector<double> deviation;
    /// Turn image files as their EXIF data says. It is no step, so isEmpty() ignores it.
    bool followsExif = false;
    /// One of normalisationNames(). If empty, what the model's file records, or else "auto".
    std::string normalisation;
    std::optional<Filter> filter;

    bool isEmpty() const { return *this == PreprocessingRequest{.followsExif = followsExif}; }
    bool operator==(const PreprocessingRequest&) const = default;
};

/// A usual way to normalise pixels that are scaled to 0..1.
struct Normalisation {
    std::string name;
    /// For people: "ImageNet's".
    std::string title;
    /// One value a channel. Both are empty for "data" until that is measured.
    std::vector<double> mean;
    std::vector<double> deviation;
};

/// "none", "half", "imagenet", "clip", "data" and "bytes", for images of 1 or 3 channels.
std::vector<Normalisation> usualNormalisations(int channels);
/// Their names, and "auto".
Strings normalisationNames();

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

    enum class Sizing {
        /// To exactly its size, whatever that does to the proportions.
        Stretch,
        /// To the smallest size that covers it.
        Cover,
        /// To the largest size that fits into it.
        Contain,
    };
    /// Where the mean and the deviation come from.
    enum class Source { Options, File, Measured, Assumed };

    /// 3 for RGB, 1 for grey.
    int channels = 3;
    /// The length of the shorter side.
    std::optional<int> resize;
    std::optional<Size> crop;
    /// One value a channel, or empty.
    std::vector<double> mean;
    std::vector<double> deviation;

    /// Instead of `resize`: a box, and how the image is brought to it.
    std::optional<Size> box;
    Sizing sizing = Sizing::Stretch;
    Filter filter = Filter::Bilinear;
    CropStyle cropStyle;
    /// Blue comes first, in `mean` and `deviation` too.
    bool isBgr = false;
    /// The configuration of an image processor of transformers, which then does all the resizing
    /// and cropping, in Python. Nearly always empty.
    std::string processor;
    Source source = Source::Assumed;

    std::vector<double> meanOrZeros() const;
    std::vector<double> deviationOrOnes() const;
    /// "resize to 256, centre crop 224 × 224, RGB scaled to 0..1".
    std::string describe() const;

    bool operator==(const Preprocessing&) const = default;
};

/// What the model's file says, or else what its input and classes imply, with the changes that the
/// request names. `commonSize` is the size of the images, if they all seem to have the same. Images
/// that `areGrey` stay so unless the model takes colour.
Preprocessing choosePreprocessing(const Network& network, const PreprocessingRequest& request,
                                  std::optional<Preprocessing::Size> commonSize,
                                  bool areGrey = false);
/// The same for images with masks or boxes. Unless the file or the request says so, nothing is
/// cropped away, and they are resized only for a model of one size.
Preprocessing chooseUncropped(const Network& network, const PreprocessingRequest& request,
                              std::optional<Preprocessing::Size> commonSize);
/// The same for images that already have the shape that the model takes.
Preprocessing chooseNormalisation(const Network& network, const PreprocessingRequest& request,
                                  int channels);

} // namespace moduscope
