#include "model/image/preprocessing.h"

#include "model/graph/program.h"

#include <ATen/core/Tensor.h>

#include <array>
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
    std::optional<Shape> shape = inputs.empty() ? std::nullopt : inputs.front().recordedShape;
    if (!areGrey && !inputs.empty() && inputs.front().isOneImage())
        shape->insert(shape->begin(), 1);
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
        model.sizeIsFixed = !dimensions || dimensions->rbegin()[1].size >= 0;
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

/// What the file says or its classes imply, before any request.
Preprocessing usualSteps(const Network& network, int channels, bool isImageNet)
{
    if (const auto& stored = network.origin().preprocessing) {
        Preprocessing result = *stored;
        result.channels = channels;
        result.mean = perChannel(stored->mean, channels, "the model's stored mean");
        result.deviation = perChannel(stored->deviation, channels, "the model's stored std");
        return result;
    }
    Preprocessing result{.channels = channels};
    if (isImageNet) {
        const std::vector<Normalisation> all = usualNormalisations(channels);
        const Normalisation& usual = *std::ranges::find(all, "imagenet", &Normalisation::name);
        result.mean = usual.mean;
        result.deviation = usual.deviation;
    }
    return result;
}

void changeGeometry(Preprocessing& steps, const PreprocessingRequest& request)
{
    if (request.resize.value_or(0) < 0 || request.crop.value_or(0) < 0)
        fail("the resize and crop sizes must not be negative");
    if (request.resize || request.crop || request.filter)
        steps.processor.clear();
    if (request.resize) {
        steps.resize = request.resize > 0 ? request.resize : std::nullopt;
        steps.box.reset();
    }
    if (request.crop)
        steps.crop =
            request.crop > 0 ? std::optional(Size{*request.crop, *request.crop}) : std::nullopt;
    steps.filter = request.filter.value_or(steps.filter);
}

void changeNormalisation(Preprocessing& steps, const PreprocessingRequest& request)
{
    using Source = Preprocessing::Source;
    if (std::ranges::count(request.deviation, 0.0) > 0)
        fail("std must not be 0");
    const std::string& name = request.normalisation;
    if (!name.empty() && std::ranges::count(normalisationNames(), name) == 0)
        fail("unknown normalisation ", inQuotes(name), "; use one of ", join(normalisationNames()));
    if (name == "auto" || name == "data")
        steps.source = Source::Assumed; // until the data has been measured
    for (const Normalisation& usual : usualNormalisations(steps.channels)) {
        if (usual.name == name && !usual.mean.empty()) {
            steps.mean = usual.mean;
            steps.deviation = usual.deviation;
            steps.source = Source::Options;
        }
    }
    if (!request.mean.empty())
        steps.mean = perChannel(request.mean, steps.channels, "mean");
    if (!request.deviation.empty())
        steps.deviation = perChannel(request.deviation, steps.channels, "std");
    const int given = int(!request.mean.empty()) + int(!request.deviation.empty());
    if (given == 2 || (given == 1 && steps.source != Source::Assumed))
        steps.source = Source::Options;
}

} // namespace

std::vector<Normalisation> usualNormalisations(int channels)
{
    using Values = std::vector<double>;
    const auto all = [&](double value) { return Values(channels, value); };
    const auto either = [&](const Values& rgb, double grey) {
        return channels == 1 ? all(grey) : rgb;
    };
    return {{"none", "none", all(0), all(1)},
            {"half", "0.5, 0.5", all(0.5), all(0.5)},
            {"imagenet", "ImageNet's", either({0.485, 0.456, 0.406}, 0.449),
             either({0.229, 0.224, 0.225}, 0.226)},
            {"clip", "CLIP's", either({0.48145466, 0.4578275, 0.40821073}, 0.449),
             either({0.26862954, 0.26130258, 0.27577711}, 0.269)},
            {"data", "the data's own", {}, {}},
            {"bytes", "bytes of 0 to 255", all(0), all(1.0 / 255)}};
}

Strings normalisationNames()
{
    Strings names;
    for (const Normalisation& usual : usualNormalisations(1))
        names.push_back(usual.name);
    names.emplace_back("auto");
    return names;
}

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

std::vector<double> Preprocessing::meanOrZeros() const
{
    return mean.empty() ? std::vector<double>(channels, 0) : mean;
}

std::vector<double> Preprocessing::deviationOrOnes() const
{
    return deviation.empty() ? std::vector<double>(channels, 1) : deviation;
}

std::string Preprocessing::describe() const
{
    constexpr std::array sizings = {"to ", "to cover ", "to fit into "};
    Strings steps;
    if (resize)
        steps.push_back(concat("resize to ", *resize));
    else if (box)
        steps.push_back(
            concat("resize ", sizings.at(size_t(sizing)), box->width, " × ", box->height));
    if (!steps.empty() && filter != Filter::Bilinear)
        steps.back() += concat(" (", filterName(filter), ')');
    if (crop)
        steps.push_back(
            concat(box == crop && sizing == Sizing::Contain ? "pad to " : "centre crop ",
                   crop->width, " × ", crop->height));
    if (!processor.empty())
        steps = {"sized by the library's own processor"};
    steps.push_back(concat(channels == 1 ? "grey" : isBgr ? "BGR" : "RGB", " scaled to 0..1"));
    const bool subtracts = std::ranges::count(mean, 0.0) < std::ssize(mean);
    const bool divides = std::ranges::count(deviation, 1.0) < std::ssize(deviation);
    if (subtracts)
        steps.push_back("mean " + numbersText(mean));
    if (divides)
        steps.push_back("std " + numbersText(deviation));
    if (!subtracts && !divides)
        steps.emplace_back("not normalised");
    return join(steps);
}

Preprocessing choosePreprocessing(const Network& network, const PreprocessingRequest& request,
                                  std::optional<Size> commonSize, bool areGrey)
{
    const ImageModel model = examine(network, areGrey);
    const bool isImageNet = model.channels == 3 && model.hasImageNetHead;
    Preprocessing result = usualSteps(network, model.channels, isImageNet);
    if (!network.origin().preprocessing) {
        const Size usual{224, 224};
        const bool takesAnySize = !model.sizeIsFixed && !isImageNet;
        const Size size = takesAnySize && commonSize ? *commonSize : model.size.value_or(usual);
        // ImageNet classifiers by convention see the middle 87.5% of a photo.
        if (commonSize != size)
            result.resize = int(std::max(size.width, size.height) / (isImageNet ? 0.875 : 1.0));
        // The crop is only there to give the model the size that it needs.
        if (request.resize ? !takesAnySize : commonSize != size)
            result.crop = size;
    }
    changeGeometry(result, request);
    changeNormalisation(result, request);
    return result;
}

Preprocessing chooseUncropped(const Network& network, const PreprocessingRequest& request,
                              std::optional<Size> commonSize)
{
    Preprocessing steps = choosePreprocessing(network, request, commonSize);
    if (!network.origin().preprocessing && !request.resize && !request.crop) {
        const ImageModel model = examine(network, false);
        steps.resize.reset();
        steps.crop.reset();
        if (model.sizeIsFixed && commonSize != model.size)
            steps.box = model.size;
    }
    return steps;
}

Preprocessing chooseNormalisation(const Network& network, const PreprocessingRequest& request,
                                  int channels)
{
    const Preprocessing usual = usualSteps(network, channels, /*isImageNet=*/false);
    Preprocessing result{.channels = channels,
                         .mean = usual.mean,
                         .deviation = usual.deviation,
                         .isBgr = usual.isBgr,
                         .source = usual.source};
    changeNormalisation(result, request);
    return result;
}

} // namespace moduscope
