#include "model/eval/normalisation/sizing.h"

#include "model/core/binding.h"
#include "model/eval/normalisation/fitness.h"
#include "model/graph/program.h"
#include "model/image/pixels.h"
#include "model/inspect/classifier.h"

#include <algorithm>
#include <list>

namespace moduscope {
namespace {

struct SizingTrial : Fitness {
    ImageSelection selection;
};

bool isSizingOpen(const ImageSet& images, const DataRequest& request)
{
    const Origin& origin = request.network.origin();
    const PreprocessingRequest& wanted = request.options.preprocessing;
    return origin.binding && request.network.isRunnable() && !wanted.resize && !wanted.crop
        && (!origin.preprocessing || origin.preprocessing->source == Preprocessing::Source::Assumed)
        && !images.batchesHaveLabels() && hasLoss(images, request.network);
}

Preprocessing::Size recordedSize(const Network& network)
{
    const Shape& shape = network.program().listing().inputs.at(0).recordedShape.value();
    return {int(shape.at(3)), int(shape.at(2))};
}

/// The size that all have, if they have one.
std::optional<Preprocessing::Size> commonSize(const std::vector<Image>& images)
{
    const Preprocessing::Size first{images.front().width, images.front().height};
    const auto hasIt = [&](const Image& image) {
        return Preprocessing::Size{image.width, image.height} == first;
    };
    return std::ranges::all_of(images, hasIt) ? std::optional(first) : std::nullopt;
}

bool mightBeFedWhole(const Preprocessing::Size& size)
{
    constexpr int largestSide = 512;
    return std::max(size.width, size.height) <= largestSide;
}

/// Asks whether the model was trained on images of this size, which its graph does not take.
Error questionOfSize(const Preprocessing::Size& own, const Network& network)
{
    const int64_t channels = network.program().listing().inputs.at(0).recordedShape.value().at(1);
    std::vector<Answer> answers;
    for (const auto& [width, height] : {own, recordedSize(network)})
        answers.push_back({Answer::Setting::InputShape,
                           concat("1,", channels, ',', height, ',', width),
                           concat("It was trained on ", width, " × ", height)});
    return Error(concat("nothing records whether the model was trained on images of ", own.width,
                        " × ", own.height,
                        " pixels or on resized ones, and its graph is built for one size. Name "
                        "that with --input-shape ",
                        answers[0].value, " or ", answers[1].value),
                 {}, answers);
}

/// What training scripts do, the likeliest first. `originals` are images as they are stored.
std::vector<Preprocessing> usualSizings(const Preprocessing& assumed, const DataRequest& request,
                                        const std::vector<Image>& originals)
{
    using Size = Preprocessing::Size;
    const Size recorded = recordedSize(request.network);
    const bool isFree =
        request.network.program().listing().inputs.at(0).dimensions.value().at(2).size < 0;
    const std::optional<Size> own = commonSize(originals);

    const Preprocessing plain =
        withSizingOf({.channels = assumed.channels,
                      .filter = request.options.preprocessing.filter.value_or(Filter::Bilinear)},
                     assumed);
    std::vector<Preprocessing> all;
    const auto stretchTo = [&](Size size) { all.emplace_back(plain).box = size; };
    if (own == recorded)
        all.push_back(plain);
    all.push_back(assumed);
    if (own && isFree && mightBeFedWhole(*own))
        all.push_back(plain);
    stretchTo(recorded);
    for (const double shown : {0.875, 1.0}) {
        all.emplace_back(plain).resize = int(std::max(recorded.width, recorded.height) / shown);
        all.back().crop = recorded;
    }
    for (const int side : {32, 64, 96, 128, 160, 224}) {
        if (isFree)
            stretchTo({side, side});
    }
    return all;
}

/// One for each sizing that gives other pictures, and that the model takes.
std::list<SizingTrial> startTrials(const ImageSelection& originals, const Preprocessing& assumed,
                                   int64_t count, const DataRequest& request)
{
    std::list<SizingTrial> trials;
    for (const Preprocessing& steps : usualSizings(assumed, request, originals.images)) {
        try {
            SizingTrial trial{{},
                              ImageSelection(originals.set, steps, std::ssize(originals.images),
                                             request.progress)};
            const auto isAlike = [&](const SizingTrial& other) {
                return std::ranges::equal(trial.selection.images, other.selection.images, {},
                                          &Image::pixels, &Image::pixels);
            };
            if (trial.selection.samples != originals.samples
                || std::ranges::any_of(trials, isAlike))
                continue;
            gatherResponses(request.network, trial.selection, count, {{&steps, &trial.responses}},
                            request.progress);
            trials.push_back(std::move(trial));
        } catch (const Error&) {
            continue; // too small for its strides
        }
    }
    return trials;
}

double lossOfTrial(const SizingTrial& trial)
{
    return meanOf(trial.losses);
}

} // namespace

Preprocessing withSizingOf(Preprocessing sizing, const Preprocessing& other)
{
    sizing.mean = other.mean;
    sizing.deviation = other.deviation;
    sizing.isBgr = other.isBgr;
    sizing.source = other.source;
    return sizing;
}

Sizing measureSizing(const ImageSet& images, const Preprocessing& assumed,
                     const DataRequest& request)
{
    constexpr int64_t most = 128;
    if (!isSizingOpen(images, request))
        return {assumed};
    const std::vector<InputSpec>& inputs = request.network.program().listing().inputs;
    if (inputs.size() != 1 || inputs.front().recordedShape.value_or(Shape()).size() != 4)
        return {assumed};
    request.progress.announce("Measuring the size of the images");
    const ImageSelection originals(images, {}, most, request.progress);
    const int64_t all = std::ssize(originals.images);
    if (all == 0)
        return {assumed};
    if (const auto own = commonSize(originals.images);
        request.network.origin().binding->isSizeArbitrary && own && mightBeFedWhole(*own)
        && own != recordedSize(request.network))
        return {assumed, {}, questionOfSize(*own, request.network)};
    int64_t count = std::min<int64_t>(16, all);
    std::list<SizingTrial> trials = startTrials(originals, assumed, count, request);
    if (trials.empty())
        return {assumed};

    // The library's way is that of its published weights, but people tune with their own.
    const double needed = likelyClassCount(request.network) == imageNetClasses ? 3 : 2;
    const Preprocessing likeliest = trials.front().selection.steps;
    for (;; count = std::min(2 * count, all)) {
        std::vector<const Fitness*> left;
        for (SizingTrial& trial : trials) {
            if (trial.responses.size() < count)
                gatherResponses(request.network, trial.selection, count,
                                {{&trial.selection.steps, &trial.responses}}, request.progress);
            left.push_back(&trial);
        }
        const Reordering order = likeliestOrder(images, left);
        for (SizingTrial& trial : trials)
            trial.score(order);
        const SizingTrial& best = *std::ranges::min_element(trials, {}, lossOfTrial);
        if (!best.beatsChance && count >= std::min<int64_t>(64, all))
            return {
                likeliest,
                "Nothing records the size of the model's images and the loss cannot tell it, so "
                "the usual one is assumed."};
        trials.remove_if([&](const SizingTrial& trial) {
            return best.beatsChance && lead(trial.losses, best.losses) > 3.5;
        });
        if (count == all || trials.size() == 1)
            break;
    }
    const SizingTrial& best = *std::ranges::min_element(trials, {}, lossOfTrial);
    const SizingTrial& first = trials.front();
    const bool staysFirst =
        first.selection.steps == likeliest && lead(first.losses, best.losses) < needed;
    const SizingTrial& chosen = staysFirst ? first : best;
    return {chosen.selection.steps,
            concat("Nothing records how the images were sized, so the usual ways were tried: the "
                   "loss of this one on ",
                   counted(count, "image"), " is ", chosen.result(), '.')};
}

} // namespace moduscope
