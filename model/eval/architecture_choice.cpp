#include "model/eval/architecture_choice.h"

#include "model/eval/normalisation/fitness.h"

#include <algorithm>
#include <list>

namespace moduscope {
namespace {

struct Rival : Fitness {
    Network network;
    std::shared_ptr<const ImageSet> images;

    const std::string& spec() const { return network.origin().binding->spec; }
};

} // namespace

Network buildForData(const Network& weights, const BuildRequest& request,
                     const std::filesystem::path& data, const DataOptions& options,
                     const Progress& progress)
{
    constexpr size_t mostRivals = 6;
    constexpr int64_t mostImages = 128;
    const Recognition recognition = recognise(weights);
    if (!request.architecture.spec.empty() || data.empty() || recognition.rivals.size() < 2
        || recognition.rivals.size() > mostRivals)
        return buildModel(weights, request, progress);
    const auto ask = [&](const std::string& finding) {
        inContext(weights.origin().path.string() + " cannot run",
                  [&] { throw recognition.question(finding); });
    };

    std::list<Rival> rivals;
    std::vector<const Fitness*> all;
    for (const std::string& spec : recognition.rivals) {
        BuildRequest own = request;
        own.architecture.spec = spec;
        Rival& rival = rivals.emplace_back(Fitness(), buildModel(weights, own, progress));
        rival.images = std::dynamic_pointer_cast<const ImageSet>(
            openDataset(data, rival.network, options, progress));
        if (!rival.images || !hasLoss(*rival.images, rival.network))
            ask({});
        const ImageSelection selection(*rival.images, rival.images->preprocessing().value(),
                                       mostImages, progress);
        if (selection.images.empty())
            ask({});
        gatherResponses(rival.network, selection, std::ssize(selection.images),
                        {{&selection.steps, &rival.responses}}, progress);
        all.push_back(&rival);
    }
    const Reordering order = likeliestOrder(*rivals.front().images, all);
    Strings results;
    for (Rival& rival : rivals) {
        rival.score(order);
        results.push_back(concat(rival.result(), " as ", rival.spec()));
    }
    const std::string finding =
        concat("The loss on ", counted(std::ssize(rivals.front().losses), "image"), " is ",
               join(results), '.');
    Rival& best =
        *std::ranges::min_element(rivals, {}, [](const Rival& one) { return meanOf(one.losses); });
    const auto isBeaten = [&](const Rival& other) {
        return &other == &best || lead(other.losses, best.losses) > 3;
    };
    if (!best.beatsChance || !std::ranges::all_of(rivals, isBeaten))
        ask(finding);
    best.network.amendOrigin([&, spec = best.spec()](Origin& origin) {
        origin.notes.push_back(concat("The data shows it to be ", spec, ". ", finding));
    });
    return best.network;
}

} // namespace moduscope
