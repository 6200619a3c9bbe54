#include "model/data/preprocessing.h"

#include "model/data/pixels.h"
#include "model/program/program.h"

#include <ATen/core/Tensor.h>

#include <charconv>
#include <cmath>
#include <iomanip>

namespace moduscope {
namespace {

using Size = Preprocessing::Size;

/// What can be told about the images that a model takes.
struct ImageModel {
    int channels = 3;
    std::optional<Size> size;
    bool sizeIsFixed = false;
    bool hasImageNetHead = false;
};

ImageModel examine(const Network& network, bool areGrey)
{
    ImageModel model;
    std::optional<int64_t> channels;
    for (const Outline::TensorName& name : network.outline().tensorNames()) {
        const TensorEntry& entry = network.tensor(name.tensor);
        const Shape shape = entry.value.shape();
        if (!channels && shape.size() == 4 && name.name.ends_with("weight"))
            channels = shape[1];
        if (entry.isParameter() && shape.size() >= 2)
            model.hasImageNetHead = shape[0] == imageNetClasses || network.origin().hadImageNetHead;
    }

    const std::vector<InputSpec>& inputs = network.program().listing().inputs;
    const auto shape = inputs.empty() ? std::nullopt : inputs.front().recordedShape;
    if (areGrey && (shape ? shape->size() != 4 : !channels)) {
        channels = 1;
    } else if (shape) {
        if (shape->size() != 4 || ((*shape)[1] != 1 && (*shape)[1] != 3)) {
            fail("images become [batch, 1 or 3, height, width], but the model's input ",
                 inQuotes(inputs.front().name), " takes ", shapeText(*shape));
        }
        channels = (*shape)[1];
        model.size = Size{int((*shape)[3]), int((*shape)[2])};
        const auto& dimensions = inputs.front().dimensions;
        model.sizeIsFixed = !dimensions || (*dimensions)[2].size >= 0;
    }
    model.channels = channels == 1 ? 1 : 3;
    return model;
}

std::vector<double> perChannel(std::vector<double> values, int channels, std::string_view name)
{
    if (values.size() == 1)
        values.resize(channels, values.front());
    if (!values.empty() && std::ssize(values) != channels)
        fail(name, " has ", values.size(), " values, but the model takes ",
             counted(channels, "channel"));
    return values;
}

Preprocessing requested(const PreprocessingRequest& request, int channels)
{
    if (request.resize.value_or(1) < 1 || request.crop.value_or(1) < 1)
        fail("the resize and crop sizes must be at least 1");
    if (std::ranges::count(request.deviation, 0.0) > 0)
        fail("std must not be 0");
    Preprocessing result{channels, request.resize, std::nullopt,
                         perChannel(request.mean, channels, "mean"),
                         perChannel(request.deviation, channels, "std")};
    if (request.crop)
        result.crop = Size{*request.crop, *request.crop};
    return result;
}

} // namespace

std::string numbersText(const std::vector<double>& values)
{
    Strings texts;
    for (const double value : values)
        texts.push_back(concat(std::setprecision(15), value));
    return join(texts, ",");
}

std::vector<double> parseNumbers(std::string_view text)
{
    std::vector<double> values;
    for (const std::string& part : split(text, ',')) {
        const std::string_view digits = trimmed(part);
        double value = 0;
        const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value);
        if (error != std::errc() || end != digits.end() || !std::isfinite(value))
            fail(inQuotes(text), " is not a list of numbers such as 0.485,0.456,0.406");
        values.push_back(value);
    }
    return values;
}

Tensor Preprocessing::apply(const Image& rgb) const
{
    const Image image = fitted(rgb, *this);
    return Tensor(normalised({&image, 1}, *this).torch().squeeze(0));
}

std::string Preprocessing::describe() const
{
    Strings steps;
    if (resize)
        steps.push_back(concat("resize to ", *resize));
    else if (stretch)
        steps.push_back(concat("resize to ", stretch->width, " × ", stretch->height));
    if (!steps.empty() && filter != Filter::Bilinear)
        steps.back() += concat(" (", filterName(filter), ')');
    if (crop)
        steps.push_back(concat("centre crop ", crop->width, " × ", crop->height));
    steps.push_back(concat(channels == 1 ? "grey" : "RGB", " scaled to 0..1"));
    if (!mean.empty())
        steps.push_back("mean " + numbersText(mean));
    if (!deviation.empty())
        steps.push_back("std " + numbersText(deviation));
    if (mean.empty() && deviation.empty())
        steps.emplace_back("not normalised");
    return join(steps);
}

Preprocessing choosePreprocessing(const Network& network, const PreprocessingRequest& request,
                                  std::optional<Size> commonSize, bool areGrey)
{
    const ImageModel model = examine(network, areGrey);
    if (!request.isEmpty())
        return requested(request, model.channels);
    if (const auto& stored = network.origin().preprocessing) {
        Preprocessing result = *stored;
        result.channels = model.channels;
        result.mean = perChannel(stored->mean, model.channels, "the model's stored mean");
        result.deviation = perChannel(stored->deviation, model.channels, "the model's stored std");
        return result;
    }

    // ImageNet classifiers by convention see the middle 87.5% of a photo, normalised like this.
    const bool isImageNet = model.channels == 3 && model.hasImageNetHead;
    Preprocessing result{.channels = model.channels};
    if (isImageNet) {
        result.mean = {0.485, 0.456, 0.406};
        result.deviation = {0.229, 0.224, 0.225};
    }
    const Size usual{224, 224};
    const bool takesAnySize = !model.sizeIsFixed && !isImageNet;
    const Size size = takesAnySize && commonSize ? *commonSize : model.size.value_or(usual);
    if (commonSize != size) {
        result.resize = int(std::max(size.width, size.height) / (isImageNet ? 0.875 : 1.0));
        result.crop = size;
    }
    return result;
}

} // namespace moduscope
