#include "model/core/adapters.h"
#include "model/graph/program.h"
#include "model/graph/traits.h"
#include "model/transforms/attention_heads.h"
#include "model/transforms/registry.h"
#include "model/transforms/step_check.h"
#include "model/transforms/value_edit.h"

#include <algorithm>

namespace moduscope {
namespace {

/// The places along one axis of a tensor that become 0.
struct Blank {
    int64_t axis = 0;
    std::vector<int64_t> places;
};
using Blanks = std::map<TensorId, Blank>;

void requireBelow(const std::vector<int64_t>& numbers, int64_t count, const std::string& path,
                  std::string_view noun)
{
    if (numbers.back() >= count)
        fail(describePath(path), " has ", counted(count, noun),
             ", which are numbered from 0, so there is no ", noun, ' ', numbers.back());
}

/// Null unless the `lora` step or PEFT has given the weight one.
const Adapter* adapterOn(const std::vector<Adapter>& adapters, const std::string& weight)
{
    const auto found = std::ranges::find(adapters, weight, &Adapter::base);
    if (found != adapters.end() && !found->magnitude.empty())
        fail(found->layer, " has a DoRA adapter, which rescales its weight; merge that first");
    return found == adapters.end() ? nullptr : &*found;
}

void blankOut(Edit& edit, const Blanks& blanks)
{
    std::vector<TensorId> tensors;
    for (const auto& entry : blanks)
        tensors.push_back(entry.first);
    replaceValues(edit, tensors, [&](const at::Tensor& values, TensorId id) {
        return values.index_fill(blanks.at(id).axis,
                                 Tensor::fromIntegers(blanks.at(id).places).torch(), 0);
    });
}

/// The output projection reads each head of queries in a stretch of its own, however many share
/// their keys and values. Without that stretch it is as if the head gave 0.
void ablateHeads(Edit& edit, const std::vector<int64_t>& heads)
{
    const Network& network = edit.network;
    const Outline& outline = network.outline();
    std::vector<AttentionLayer> layers = findAttention(network);
    std::erase_if(layers, [&](const AttentionLayer& layer) {
        const size_t node = outline.findNode(layer.path).value();
        const auto isSelected = [&](size_t child) {
            const std::vector<SiteId>& sites = outline.nodes()[child].module->sites;
            return edit.selection.named[child] && std::ranges::count(sites, layer.site) > 0;
        };
        for (size_t child = node + 1; child < outline.nodes()[node].end; ++child) {
            if (isSelected(child))
                return false;
        }
        return !edit.selection.covered[node];
    });
    if (layers.empty())
        fail(inQuotes(edit.step.select), " runs no attention");
    const int64_t given = integerOption(edit, "head_count", 0, 1 << 20);
    const std::vector<int64_t> counts = given > 0 ? std::vector(layers.size(), given)
                                                  : headCountsOf(network, layers, edit.progress);

    const std::vector<Adapter> adapters = findAdapters(network);
    Blanks blanks;
    for (size_t index = 0; index < layers.size(); ++index) {
        const auto& [path, site, projections] = layers[index];
        requireBelow(heads, counts[index], path, "head");
        if (projections.empty())
            fail("the heads of ", describePath(path), " do not go straight into a linear layer");
        for (const std::string& name : projections) {
            Blank blank{hasInputsFirst(network, name) ? 0 : 1};
            const int64_t inputs = network.tensor(name).value.shape()[blank.axis];
            if (inputs % counts[index] != 0)
                fail(name, " has ", inputs, " inputs, which ", counts[index],
                     " heads cannot share");
            const int64_t width = inputs / counts[index];
            for (const int64_t head : heads) {
                for (int64_t place = head * width; place < (head + 1) * width; ++place)
                    blank.places.push_back(place);
            }
            if (const Adapter* adapter = adapterOn(adapters, name))
                blanks[outline.findTensor(adapter->down).value()] = {1, blank.places};
            blanks[outline.findTensor(name).value()] = std::move(blank);
        }
    }
    blankOut(edit, blanks);
    edit.summary =
        concat("Ablated ", counted(std::ssize(heads), "head"), " in ",
               layers.size() == 1 ? describePath(layers.front().path)
                                  : "each of " + counted(std::ssize(layers), "attention module"),
               '.');
}

/// The names of the tensors that a node's output is made with last, adapters apart.
Strings lastWeightsOf(const Network& network, const Outline::Node& node)
{
    const Listing& listing = network.program().listing();
    const Module* layer = node.module->child("base_layer") ? node.module->child("base_layer").get()
                                                           : node.module.get();
    if (layer->sites.empty())
        fail("the file records no call of ", node.path, " (a container, an identity, or unused)");
    const SiteId call = layer->sites.back();
    const std::vector<SiteId> operators =
        listing.sites[call].isCall() ? listing.operatorsOf(call) : std::vector{call};
    for (SiteId id = operators.empty() ? 0 : operators.back(); id != 0;) {
        const Site& site = listing.sites[id];
        if (!site.weights.empty())
            return site.weights;
        // Before the node, a layer may be changed only if nothing else reads it.
        const bool isInside =
            site.sources.size() == 1 && listing.isWithin(site.sources.front(), call);
        if (site.sources.size() != 1
            || (!isInside && listing.sites[site.sources.front()].readers.size() != 1))
            break;
        id = site.sources.front();
    }
    fail("the output of ", describePath(node.path),
         " is not that of one layer. Select a linear layer, a "
         "convolution or a normalisation in it");
}

/// Only a run can tell, since what follows a layer need not keep a 0.
void requireBlank(const Network& network, const Strings& paths,
                  const std::vector<int64_t>& channels, Edit& edit)
{
    const StepCheck check(network, edit.progress);
    if (!check.ranOrWarns(edit, "those channels are 0"))
        return;
    const Capture pass = capture(network, check.inputs(), {.taps = paths}, edit.progress);
    const at::Tensor places = Tensor::fromIntegers(channels).torch();
    for (const std::string& path : paths) {
        const NamedTensors outputs = pass.tensorsOf(path);
        const auto isBlankAlong = [&](int64_t axis) {
            const at::Tensor& output = outputs.front().value.torch();
            return output.dim() > 1 && output.size(axis) > channels.back()
                && !output.index_select(axis, places).ne(0).any().item<bool>();
        };
        if (!outputs.empty() && !isBlankAlong(1) && !isBlankAlong(-1))
            fail("the weights of ", describePath(path),
                 " cannot make those channels 0. Select the layer before it");
    }
}

void ablateChannels(Edit& edit, const std::vector<int64_t>& channels)
{
    const Network& network = edit.network;
    const Outline& outline = network.outline();
    const std::vector<Adapter> adapters = findAdapters(network);
    Blanks blanks;
    Strings paths;
    for (size_t node = 0; node < outline.nodes().size(); ++node) {
        if (!edit.selection.isShown(network, node))
            continue;
        const std::string& path = paths.emplace_back(outline.nodes()[node].path);
        for (const std::string& name : lastWeightsOf(network, outline.nodes()[node])) {
            const std::optional<TensorId> id = outline.findTensor(name);
            if (!id || !network.tensor(*id).isParameter())
                continue;
            const Shape shape = network.tensor(*id).value.shape();
            const std::string_view type = network.module(std::string(parentPath(name)))->type();
            const bool hasOutputsLast = shape.size() > 1
                && (hasInputsFirst(network, name) || type.starts_with("ConvTranspose")
                    || type.ends_with("Embedding"));
            requireBelow(channels, shape.empty() ? 0 : shape[hasOutputsLast ? 1 : 0], path,
                         "channel");
            blanks[*id] = {hasOutputsLast ? 1 : 0, channels};
            if (const Adapter* adapter = adapterOn(adapters, name))
                blanks[outline.findTensor(adapter->up).value()] = {0, channels};
            if (const Strings aliases = outline.aliasesOf(name); !aliases.empty())
                edit.warnings.push_back(
                    concat("Tied to the selection, so changed too: ", abridged(aliases), '.'));
        }
    }
    if (paths.empty())
        fail(inQuotes(edit.step.select), " names no module");
    blankOut(edit, blanks);
    requireBlank(network, paths, channels, edit);
    Strings titles;
    std::ranges::transform(paths, std::back_inserter(titles), describePath);
    edit.summary = concat("Ablated ", counted(std::ssize(channels), "channel"), " of ",
                          abridged(titles, 3), '.');
}

void ablate(Edit& edit)
{
    const auto numbers = [&](const char* key) {
        return inContext(inQuotes(key),
                         [&] { return parseIndices(edit.option<std::string>(key)); });
    };
    const std::vector<int64_t> heads = numbers("heads");
    const std::vector<int64_t> channels = numbers("channels");
    if (heads.empty() == channels.empty())
        fail("give either 'heads' or 'channels'");
    if (heads.empty())
        ablateChannels(edit, channels);
    else
        ablateHeads(edit, heads);
}

} // namespace

Transform ablateTransform()
{
    using Form = OptionSpec::Form;
    return {
        "ablate",
        "Ablate heads or channels",
        "Makes the output of some attention heads 0, or some output channels of each layer named.",
        {{.name = "heads",
          .help = "Heads, such as 0, 3-5",
          .initial = std::string(),
          .form = Form::Indices},
         {.name = "channels",
          .help = "Or channels",
          .initial = std::string(),
          .form = Form::Indices},
         {.name = "head_count",
          .help = "Number of heads (0 finds it)",
          .initial = 0.0,
          .isRare = true}},
        ablate,
        /*needsProgram=*/true};
}

} // namespace moduscope
