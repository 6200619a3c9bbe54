#include "model/inspect/classifier.h"

#include "model/graph/program.h"
#include "model/inspect/score_kind.h"
#include "model/inspect/weight_norm.h"

#include <algorithm>
#include <set>

namespace moduscope {
namespace {

bool isLayer(const Network& network, const Outline::Node& node)
{
    const auto weight = network.outline().findTensor(weightOf(network, node.path));
    const std::string_view type = node.module->type();
    return weight && network.tensor(*weight).isParameter()
        && network.tensor(*weight).value.shape().size() > 1 && !type.starts_with("Embedding")
        && !type.ends_with("Norm") && node.path.find(".lora_") == std::string::npos;
}

bool hasUsualName(const std::string& path)
{
    static const std::set<std::string> names = {"fc",         "head",        "heads",
                                                "classifier", "lm_head",     "score",
                                                "logits",     "last_linear", "qa_outputs"};
    // Inside a numbered block, `fc` is not the model's last layer.
    for (const std::string& name : split(path, '.')) {
        if (names.contains(name))
            return true;
        if (name.find_first_not_of("0123456789") == std::string::npos)
            break;
    }
    return false;
}

/// By site: whether an output is computed from it.
std::vector<bool> ancestorsOf(const Listing& listing, const OutputSpec& output)
{
    std::vector<bool> isAncestor(listing.sites.size());
    for (std::vector<SiteId> pending = output.sources; !pending.empty();) {
        const SiteId site = pending.back();
        pending.pop_back();
        if (site == 0 || isAncestor[site])
            continue;
        isAncestor[site] = true;
        std::ranges::copy(listing.sites[site].sources, std::back_inserter(pending));
    }
    return isAncestor;
}

/// The layers that an output is computed from, in the order in which they last run.
std::vector<size_t> layersBefore(const Network& network, const OutputSpec& output)
{
    const Listing& listing = network.program().listing();
    const std::vector<bool> isAncestor = ancestorsOf(listing, output);
    std::vector<size_t> layers;
    // The others serve only to rank one output against another.
    const bool wantsAll = listing.outputs.size() > 1;
    for (size_t site = isAncestor.size(); site-- > 0 && (wantsAll || layers.empty());) {
        if (!isAncestor[site])
            continue;
        // Code may also take a layer's weight without calling the layer.
        Strings paths = {listing.sites[site].path};
        for (const std::string& weight : listing.sites[site].weights)
            paths.emplace_back(parentPath(weight));
        for (; !paths.empty(); paths.pop_back()) {
            const auto node = network.outline().findNode(paths.back());
            if (node && isLayer(network, network.outline().nodes()[*node]))
                layers.push_back(*node);
        }
    }
    std::ranges::reverse(layers);
    return layers;
}

int64_t widthOf(const Network& network, size_t layer)
{
    return network.tensor(weightOf(network, network.outline().nodes()[layer].path))
        .value.shape()
        .front();
}

std::string nameOf(const Network& network, size_t output)
{
    const std::vector<OutputSpec>& outputs = network.program().listing().outputs;
    const std::string& name = outputs[output].name;
    const bool isUnique =
        !name.empty() && std::ranges::count(outputs, name, &OutputSpec::name) == 1;
    return isUnique ? name : std::to_string(output);
}

/// `feedsHead` says that another output is made from this one's layer by a further one.
int rankOf(const Network& network, const ScoreOutput& output, bool feedsHead)
{
    static const std::set<std::string_view> usualNames = {"out", "output", "scores", "pred_logits"};
    const std::string name = lowercase(network.program().listing().outputs[output.index].name);
    const std::string path = output.layer ? network.outline().nodes()[*output.layer].path : "";
    const bool isAuxiliary = (name + ' ' + lowercase(path)).find("aux") != std::string::npos;
    int rank = 0;
    for (const bool sign :
         {name == "logits", !isAuxiliary, usualNames.contains(name), !feedsHead, output.isDirect,
          output.isDirect
              && widthOf(network, *output.layer) == std::ssize(network.origin().classNames),
          output.isDirect && hasUsualName(path)})
        rank = 2 * rank + (sign ? 1 : 0);
    return rank;
}

} // namespace

std::vector<ScoreOutput> rankOutputs(const Network& network)
{
    if (!network.hasProgram())
        return {};
    const Listing& listing = network.program().listing();
    const ScoreSettings& settings = network.origin().scores;
    std::vector<ScoreOutput> outputs;
    std::set<size_t> feedingHeads;
    for (size_t index = 0; index < listing.outputs.size(); ++index) {
        const OutputSpec& spec = listing.outputs[index];
        const bool isWanted = settings.output.empty()
            ? spec.mayBeFloating
            : settings.output == spec.name || settings.output == std::to_string(index);
        if (!isWanted)
            continue;
        const std::vector<size_t> layers = layersBefore(network, spec);
        const Ending ending = endingOf(listing, spec);
        outputs.push_back({index, settings.kind ? settings.kind : ending.kind,
                           layers.empty() ? std::nullopt : std::optional(layers.back()),
                           ending.isDirect && !layers.empty(),
                           ending.isLogarithm && !settings.kind});
        if (outputs.back().isDirect)
            std::ranges::remove_copy(layers, std::inserter(feedingHeads, feedingHeads.end()),
                                     layers.back());
    }
    for (ScoreOutput& output : outputs)
        output.rank = rankOf(network, output, output.layer && feedingHeads.contains(*output.layer));
    std::ranges::stable_sort(outputs, std::greater(), &ScoreOutput::rank);
    return outputs;
}

void requireClearOutput(const Network& network, const std::vector<ScoreOutput>& ranked)
{
    std::set<size_t> heads;
    Strings described;
    std::vector<Answer> answers;
    for (const ScoreOutput& output : ranked) {
        if (output.rank < ranked.front().rank || !output.isDirect
            || !heads.insert(*output.layer).second)
            continue;
        const std::string name = nameOf(network, output.index);
        described.push_back(
            concat(name, " (", counted(widthOf(network, *output.layer), "score"), " from ",
                   describePath(network.outline().nodes()[*output.layer].path), ')'));
        answers.push_back({Answer::Setting::Output, name, "Output " + described.back()});
    }
    if (answers.size() > 1) {
        throw Error(concat("it is unclear which of the model's outputs holds the class scores: ",
                           abridged(described),
                           ". Name it with --scores-from, which eval also takes as --output"),
                    {}, answers);
    }
}

bool isCausalLanguageModel(const Network& network)
{
    return std::ranges::any_of(network.outline().nodes(), [](const Outline::Node& node) {
        const std::string_view type = node.module->type();
        return type.ends_with("ForCausalLM") || type.ends_with("LMHeadModel");
    });
}

std::optional<size_t> findClassifier(const Network& network, size_t within)
{
    const auto& nodes = network.outline().nodes();
    if (const std::vector<ScoreOutput> outputs = rankOutputs(network); !outputs.empty()) {
        std::vector<size_t> layers =
            layersBefore(network, network.program().listing().outputs[outputs.front().index]);
        std::erase_if(layers,
                      [&](size_t node) { return node < within || node >= nodes.at(within).end; });
        if (!layers.empty())
            return layers.back();
    }
    std::optional<size_t> found;
    std::pair<int, size_t> best;
    for (size_t node = within; node < nodes.at(within).end; ++node) {
        if (!isLayer(network, nodes[node]))
            continue;
        const std::vector<SiteId>& sites = nodes[node].module->sites;
        const bool isNamed = hasUsualName(nodes[node].path);
        if (sites.empty() && !isNamed && !network.origin().orderIsKnown && node != within)
            continue;
        const std::pair rank(sites.empty() ? int(isNamed) : 2 + sites.back(), node);
        if (!found || rank > best) {
            found = node;
            best = rank;
        }
    }
    return found;
}

int64_t likelyClassCount(const Network& network)
{
    const auto node = findClassifier(network);
    if (!node)
        return 0;
    const std::string weight = weightOf(network, network.outline().nodes()[*node].path);
    const bool isTransposed =
        network.outline().nodes()[*node].module->type().starts_with("ConvTranspose");
    // One logit tells two classes apart.
    return std::max<int64_t>(2, network.tensor(weight).value.shape()[isTransposed ? 1 : 0]);
}

} // namespace moduscope
