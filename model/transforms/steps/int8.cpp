#include "model/core/adapters.h"
#include "model/graph/program.h"
#include "model/graph/traits.h"
#include "model/transforms/balanced_rounding.h"
#include "model/transforms/calibration.h"
#include "model/transforms/int8_weights.h"
#include "model/transforms/registry.h"
#include "model/transforms/surgery.h"
#include "model/transforms/value_edit.h"
#include <ATen/ops/empty_like.h>

namespace moduscope {
namespace {

/// How the forward pass uses a weight.
struct WeightUse {
    int64_t outputAxis = 0;
    /// The operators that multiply an activation with it. An embedding has none.
    std::vector<SiteId> products;
    /// Known only after calibrating.
    Tensor meanInput;
};

bool isProduct(const std::string& op)
{
    return op == "addmm" || hasTrait(op, Trait::MatrixProduct);
}

/// The weights of convolutions, linear layers and embeddings, by the name that they are read under.
std::map<std::string, WeightUse> findWeightUses(const Network& network)
{
    const Listing& listing = network.program().listing();
    std::map<std::string, WeightUse> uses;
    for (SiteId id = 0; id < std::ssize(listing.sites); ++id) {
        const Site& site = listing.sites[id];
        const std::string& op = listing.currentOperator(id);
        for (const std::string& name : site.weights) {
            if (!network.outline().findTensor(name)
                || network.tensor(name).value.shape().size() < 2)
                continue;
            const bool isTransposed = isProduct(op) || hasTrait(op, Trait::TransposedConvolution);
            const auto feedsProduct = [&](SiteId reader) {
                return isProduct(listing.sites[reader].op);
            };
            if (isTransposed || hasTrait(op, Trait::Linear) || hasTrait(op, Trait::Convolution)) {
                uses[name].outputAxis = isTransposed ? 1 : 0;
                uses[name].products.push_back(id);
            } else if (hasTrait(op, Trait::Embedding) || channelRuleOf(op) == ChannelRule::Splits) {
                // Cross-attention splits its projections before it multiplies.
                uses.try_emplace(name);
            } else if (channelRuleOf(op) == ChannelRule::Permutes
                       && std::ranges::all_of(site.readers, feedsProduct)) {
                // A decomposed linear layer.
                std::ranges::copy(site.readers, std::back_inserter(uses[name].products));
            }
        }
    }
    std::erase_if(uses, [&](const auto& use) {
        const TensorEntry& entry = network.tensor(use.first);
        return !entry.isParameter() || !entry.value.torch().is_floating_point()
            || entry.value.elementCount() == 0 || !use.first.ends_with("weight")
            || use.first.find("lora_") != std::string::npos;
    });
    return uses;
}

/// The shortcut of a residual block whose branch ends in a convolution, if another one makes or
/// reads it. With it rounded too, only bytes pass from block to block.
std::vector<CalibrationRequest::Operand> findShortcuts(const Listing& listing,
                                                       const std::set<SiteId>& rounded)
{
    const auto isRoundedConvolution = [&](SiteId id) {
        return rounded.contains(id) && hasTrait(listing.sites[id].op, Trait::Convolution);
    };
    const auto endsBranch = [&](SiteId id) {
        const Site& site = listing.sites[id];
        return isRoundedConvolution(hasTrait(site.op, Trait::BatchNorm) && site.sources.size() == 1
                                        ? site.sources.front()
                                        : id);
    };
    std::map<std::string, int> calls;
    for (const Site& site : listing.sites)
        calls[site.path] += site.isCall() ? 1 : 0;
    std::vector<CalibrationRequest::Operand> shortcuts;
    for (SiteId id = 0; id < std::ssize(listing.sites); ++id) {
        const Site& sum = listing.sites[id];
        if (listing.currentOperator(id) != "add" || sum.sources.size() != 2 || calls[sum.path] > 1)
            continue;
        for (size_t place = sum.inPlace ? 1 : 0; place < 2; ++place) {
            const SiteId shortcut = sum.sources[place];
            const bool isProjected = place == 1 && endsBranch(shortcut);
            if (endsBranch(sum.sources[1 - place])
                && (isProjected
                    || std::ranges::any_of(listing.sites[shortcut].readers, isRoundedConvolution)))
                shortcuts.emplace_back(id, place);
        }
    }
    return shortcuts;
}

Snippet roundingTo(const ByteGrid& grid)
{
    Snippet snippet;
    snippet.add("fake_quantize_per_tensor_affine", {},
                {{"self", Snippet::Input{}},
                 {"scale", grid.step},
                 {"zero_point", grid.zero},
                 {"quant_min", int64_t{0}},
                 {"quant_max", int64_t{UINT8_MAX}}});
    return snippet;
}

/// Returns on how many samples it has calibrated.
int64_t roundActivations(Edit& edit, std::map<std::string, WeightUse>& uses, Rewrite& rewrite)
{
    const Listing& listing = edit.network.program().listing();
    CalibrationRequest request{edit.option<std::string>("data"),
                               edit.option<std::string>(readingOption),
                               integerOption(edit, "samples", 1, 1'000'000)};
    std::set<SiteId> products;
    for (const auto& [name, use] : uses) {
        auto& group = request.groups.emplace_back();
        for (const SiteId site : use.products) {
            // Of a plain matrix product either side may be the weight.
            if (!hasTrait(listing.sites[site].op, Trait::MatrixProduct)
                && products.insert(site).second)
                group.emplace_back(site, 0);
        }
    }
    for (const CalibrationRequest::Operand& shortcut : findShortcuts(listing, products))
        request.groups.push_back({shortcut});
    const Calibrated found = calibrate(edit.network, request, edit.progress);
    for (size_t group = 0; group < request.groups.size(); ++group) {
        for (const auto& [site, place] : request.groups[group]) {
            if (const std::optional<ByteGrid>& grid = found.grids[group])
                rewrite.operands[{site, listing.sites[site].op == "addmm" ? 1 : place}] =
                    roundingTo(*grid);
        }
    }
    for (size_t group = 0; auto& entry : uses)
        entry.second.meanInput = found.means[group++];
    std::ranges::copy(found.warnings, std::back_inserter(edit.warnings));
    return found.samples;
}

/// `steps` are a weight over its scale.
at::Tensor wholeNumbersFor(const at::Tensor& steps, const WeightUse& use)
{
    if (!use.meanInput.defined() || (use.outputAxis != 0 && steps.dim() > 2))
        return steps.round();
    const at::Tensor byOutput = steps.transpose(0, use.outputAxis);
    const int64_t inputs = use.meanInput.elementCount();
    // They do not fit where a convolution has run without a batch axis.
    if (inputs % byOutput.size(1) != 0 || byOutput.size(0) % (inputs / byOutput.size(1)) != 0)
        return steps.round();
    return at::empty_like(steps).copy_(
        roundedInBalance(byOutput, use.meanInput.torch()).transpose(0, use.outputAxis));
}

/// Under each of the tensor's names, so that tied weights stay tied.
void storeAsInt8(TensorId id, const WeightUse& use, int64_t largest, Network& network,
                 Surgery& surgery)
{
    TensorEntry entry = network.tensor(id);
    const at::Tensor given = entry.value.torch();
    const at::Tensor scale = stepsPerChannel(given, use.outputAxis, largest);
    entry.value =
        Tensor(wholeNumbersFor(given.to(at::kFloat).div(scale).clamp_(-largest, largest), use)
                   .to(at::kChar));
    entry.requiresGrad = false;
    entry.isRecorded = true;
    network.tensor(id) = std::move(entry);
    const TensorId scaleId = network.addTensor({Tensor(scale), TensorKind::Buffer});
    for (const std::string& name : surgery.before().outline().namesOf(id)) {
        const std::string scaleName = scaleNameOf(name);
        if (surgery.before().outline().findTensor(scaleName))
            fail("the model has a tensor ", scaleName, " already");
        surgery.module(std::string(parentPath(name)))
            .tensors.push_back({std::string(lastComponent(scaleName)), scaleId});
        surgery.rewrite.adapted[name].add(
            "mul", "Tensor", {{"self", Snippet::Input{}}, {"other", Snippet::Weight{scaleName}}});
    }
}

void toInt8(Edit& edit)
{
    Surgery surgery(edit.network);
    const Network& before = surgery.before();
    const Outline& outline = before.outline();
    std::map<std::string, WeightUse> uses = findWeightUses(before);
    const std::vector<TensorId> picked =
        edit.tensors([&](size_t name) { return uses.contains(outline.tensorNames()[name].name); });
    if (picked.empty())
        fail(inQuotes(edit.step.select), " has no convolution, linear layer or embedding",
             int8WeightsOf(before).empty() ? "" : " that is not int8 already");
    std::erase_if(uses, [&](const auto& use) {
        return !std::ranges::binary_search(picked, outline.findTensor(use.first).value());
    });
    const bool hasData = !edit.option<std::string>("data").empty();
    const int64_t samples = hasData ? roundActivations(edit, uses, surgery.rewrite) : 0;

    // Of a tied weight's uses, a product decides.
    std::map<TensorId, WeightUse> decisive;
    for (const auto& [name, use] : uses) {
        WeightUse& known = decisive[outline.findTensor(name).value()];
        if (!use.products.empty())
            known = use;
    }
    for (const auto& [id, use] : decisive) {
        edit.progress.throwIfCancelled();
        const int64_t largest = hasData && !use.products.empty() ? largestPairedWeight : INT8_MAX;
        inContext(outline.namesOf(id).front(), [&, id = id, &use = use] {
            storeAsInt8(id, use, largest, edit.network, surgery);
        });
    }
    surgery.finish();
    edit.summary =
        concat("Stored ", counted(std::ssize(picked), "weight"), " as int8, so the model has ",
               bytesText(edit.network.byteCount()), " instead of ", bytesText(before.byteCount()),
               hasData ? concat(". Activations are calibrated on ", counted(samples, "sample"), '.')
                       : ". Without data, activations keep their dtype.");
}

} // namespace

Transform int8Transform()
{
    return {"int8",
            "Convert to int8",
            "Stores the weights of convolutions, linear layers and embeddings as bytes, with a "
            "scale for "
            "each channel. With data, their inputs are rounded too, and integer kernels run them.",
            {{.name = "data",
              .help = "Calibrate on",
              .initial = std::string(),
              .form = OptionSpec::Form::Data},
             {"samples", "Samples", 128.0},
             {.name = readingOption,
              .help = "Data settings",
              .initial = std::string(),
              .isRare = true}},
            toInt8,
            /*needsProgram=*/true};
}

} // namespace moduscope
