#include "model/image/preprocessing_json.h"

#include <algorithm>

namespace moduscope {
namespace {

using Size = Preprocessing::Size;

const Strings sizingNames = {"stretch", "cover", "contain"};

int sideOf(const OrderedJson& side)
{
    if (!side.is_number_integer() || side < 1 || side > PreprocessingRequest::largestSide)
        fail(jsonText(side), " is not the length of an image's side");
    return side.get<int>();
}

/// [height, width], or one number for a square.
Size sizeOf(const OrderedJson& size)
{
    return size.is_array() ? Size{sideOf(size.at(1)), sideOf(size.at(0))}
                           : Size{sideOf(size), sideOf(size)};
}

/// The place of the key's text among `names`, of which the first is the default.
size_t choiceOf(const OrderedJson& json, const char* key, const Strings& names)
{
    const auto found = std::ranges::find(names, json.value(key, names.front()));
    if (found == names.end())
        fail(inQuotes(key), " must be one of ", join(names));
    return found - names.begin();
}

} // namespace

OrderedJson storedForm(const Preprocessing& steps)
{
    OrderedJson json = {{"interpolation", filterName(steps.filter)},
                        {"mean", steps.meanOrZeros()},
                        {"std", steps.deviationOrOnes()}};
    if (steps.resize)
        json["resize"] = *steps.resize;
    else if (steps.box)
        json["resize"] = {steps.box->height, steps.box->width};
    if (steps.box && steps.sizing != Preprocessing::Sizing::Stretch)
        json["sizing"] = sizingNames[size_t(steps.sizing)];
    if (steps.crop)
        json["crop"] = {steps.crop->height, steps.crop->width};
    if (steps.cropStyle.roundsDown)
        json["crop_rounding"] = "down";
    if (steps.cropStyle.fill != CropStyle().fill)
        json["fill"] = steps.cropStyle.fill;
    if (steps.isBgr)
        json["channel_order"] = "bgr";
    if (!steps.processor.empty())
        json["processor"] = parseJson(steps.processor);
    if (steps.source == Preprocessing::Source::Assumed)
        json["normalisation_assumed"] = true;
    return json;
}

Preprocessing preprocessingFrom(const OrderedJson& json)
{
    const bool isRecorded = (json.contains("mean") || json.contains("std"))
        && !json.value("normalisation_assumed", false);
    Preprocessing steps{.mean = json.value("mean", std::vector<double>()),
                        .deviation = json.value("std", std::vector<double>()),
                        .sizing = Preprocessing::Sizing(choiceOf(json, "sizing", sizingNames)),
                        .filter = filterNamed(json.value("interpolation", "bilinear")),
                        .cropStyle = {choiceOf(json, "crop_rounding", {"even", "down"}) == 1,
                                      json.value("fill", CropStyle().fill)},
                        .isBgr = choiceOf(json, "channel_order", {"rgb", "bgr"}) == 1,
                        .source = isRecorded ? Preprocessing::Source::File
                                             : Preprocessing::Source::Assumed};
    if (std::ranges::count(steps.deviation, 0.0) > 0)
        fail("std must not be 0");
    if (const OrderedJson resize = json.value("resize", OrderedJson()); resize.is_array())
        steps.box = sizeOf(resize);
    else if (!resize.is_null())
        steps.resize = sideOf(resize);
    if (const OrderedJson crop = json.value("crop", OrderedJson()); !crop.is_null())
        steps.crop = sizeOf(crop);
    if (json.contains("processor"))
        steps.processor = jsonText(json.at("processor"));
    return steps;
}

} // namespace moduscope
