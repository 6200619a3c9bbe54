#include "model/core/torch_types.h"
#include "model/graph/program.h"
#include "model/runtime/runner.h"
#include "model/transforms/fold_pairs.h"
#include "model/transforms/registry.h"
#include "model/transforms/surgery.h"

#include <ATen/ops/empty_like.h>
#include <ATen/ops/scalar_tensor.h>

namespace moduscope {
namespace {

void fold(const FoldPair& pair, Surgery& surgery)
{
    const Network& network = surgery.before();
    const auto valuesOf = [&](const std::string& module, const char* name, double otherwise) {
        const auto id = network.outline().findTensor(joinPath(module, name));
        return id ? network.tensor(*id).value.torch().to(at::kDouble)
                  : at::scalar_tensor(otherwise, at::kDouble);
    };
    const at::Tensor scale =
        valuesOf(pair.norm, "weight", 1)
            .div(valuesOf(pair.norm, "running_var", 1).add(pair.epsilon).sqrt());
    const at::Tensor shift = valuesOf(pair.layer, "bias", 0)
                                 .sub(valuesOf(pair.norm, "running_mean", 0))
                                 .mul(scale)
                                 .add(valuesOf(pair.norm, "bias", 0));

    // A transposed convolution's weight is [inputs, outputs / groups, ...].
    const at::Tensor old = valuesOf(pair.layer, "weight", 1);
    if (scale.numel() == 0 || old.numel() == 0
        || (pair.isTransposed && (old.dim() < 2 || scale.numel() < old.size(1))))
        fail("its channels are not those of ", pair.layer);
    const int64_t groups = pair.isTransposed ? scale.numel() / old.size(1) : 1;
    const int64_t rows = pair.isTransposed ? old.size(0) / groups : 1;
    const at::Tensor scaled =
        old.reshape({groups, rows, scale.numel() / groups, -1}).mul(scale.view({groups, 1, -1, 1}));

    const std::string biasName = joinPath(pair.layer, "bias");
    TensorEntry weight = network.tensor(joinPath(pair.layer, "weight"));
    TensorEntry bias = network.outline().findTensor(biasName) ? network.tensor(biasName) : weight;
    bias.value = Tensor(shift.to(bias.value.torch().scalar_type()));
    weight.value = Tensor(at::empty_like(weight.value.torch()).copy_(scaled.view(old.sizes())));
    surgery.setTensor(joinPath(pair.layer, "weight"), weight);
    surgery.setTensor(biasName, bias);
    for (const SiteId site :
         network.outline().findTensor(biasName) ? std::vector<SiteId>() : pair.layerSites)
        surgery.rewrite.biases[site] = biasName;

    if (pair.isPlain) {
        surgery.bypass(pair.norm);
        return;
    }
    for (const SiteId site : pair.normSites)
        surgery.rewrite.edits.push_back({site, passingOn()});
    for (const char* name :
         {"weight", "bias", "running_mean", "running_var", "num_batches_tracked"})
        surgery.removeTensor(joinPath(pair.norm, name));
    for (Module::Child& child : surgery.module(pair.norm).children) {
        if (child.module->isWrapper() && child.module->sites.front() == pair.normSites.front())
            child.module =
                share({.kind = ModuleKind::Function, .op = "alias", .sites = child.module->sites});
    }
}

/// The largest relative difference between the outputs.
double driftOf(const Network& before, const Edit& edit, const StepCheck& check)
{
    const NamedTensors expected = seededOutputs(before, check.inputs(), edit.progress);
    const NamedTensors actual = inContext("the model would no longer run", [&] {
        return seededOutputs(edit.network, check.inputs(), edit.progress);
    });
    double drift = 0;
    for (size_t i = 0; i < expected.size(); ++i) {
        if (expected[i].value.isDifferentiable())
            drift = std::max(drift,
                             relativeError(actual.at(i).value.torch(), expected[i].value.torch()));
    }
    return drift;
}

bool hasReducedTensors(const Network& network)
{
    return std::ranges::any_of(network.outline().tensorNames(),
                               [&](const Outline::TensorName& name) {
                                   return at::isReducedFloatingType(
                                       network.tensor(name.tensor).value.torch().scalar_type());
                               });
}

void foldNorms(Edit& edit)
{
    const bool wasInTraining = edit.network.program().listing().recordedInTraining;
    Surgery surgery(edit.network);
    const Network& before = surgery.before();
    const StepCheck check(before, edit.progress);
    const FoldFinder finder(before, check);
    const auto isCovered = [&](const std::string& path) {
        const auto node = before.outline().findNode(path);
        return node && edit.selection.covered[*node];
    };

    int64_t folded = 0;
    Strings skipped;
    for (const std::string& norm : finder.norms()) {
        if (!isCovered(norm))
            continue;
        std::optional<FoldPair> pair;
        try {
            pair = finder.pairOf(norm);
        } catch (const Error& reason) {
            skipped.push_back(concat(norm, " (", reason.what(), ')'));
            continue;
        }
        inContext(norm, [&] { fold(*pair, surgery); });
        ++folded;
    }
    if (folded == 0 && skipped.empty())
        fail(inQuotes(edit.step.select), " has no BatchNorm");
    if (!skipped.empty())
        edit.warnings.push_back(concat("Not folded: ", abridged(skipped, 10), '.'));
    edit.summary = concat("Folded ", counted(folded, "BatchNorm layer"), " of ",
                          folded + std::ssize(skipped), '.');
    if (folded == 0)
        return;

    surgery.finish();
    if (wasInTraining)
        edit.warnings.emplace_back("The model is in train mode. The running statistics were "
                                   "folded, as eval mode uses them.");
    if (!check.ranOrWarns(edit, "the outputs stay the same"))
        return;
    const double drift = driftOf(before, edit, check);
    const std::string amount = concat(std::setprecision(2), drift);
    if (drift > (hasReducedTensors(before) ? 0.2 : 1e-2))
        fail("the outputs would change by ", amount,
             " of their size; fold fewer layers to find the cause");
    edit.summary += concat(" The outputs changed by ", amount, " of their size.");
}

} // namespace

Transform foldBatchNormTransform()
{
    return {
        .name = "fold_batchnorm",
        .title = "Fold BatchNorm",
        .help =
            "Merges each selected BatchNorm into the convolution or linear layer before it, where "
            "that is safe.",
        .apply = foldNorms,
        .needsProgram = true,
        .needsFloatWeights = true};
}

} // namespace moduscope
