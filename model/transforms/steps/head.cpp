#include "model/core/adapters.h"
#include "model/image/preprocessing.h"
#include "model/inspect/classifier.h"
#include "model/inspect/roles.h"
#include "model/inspect/weight_norm.h"
#include "model/transforms/registry.h"
#include "model/transforms/step_check.h"
#include "model/transforms/surgery.h"
#include "model/transforms/value_edit.h"

#include <ATen/CPUGeneratorImpl.h>

namespace moduscope {
namespace {

/// A container, the model included, stands for its last layer.
std::set<size_t> layersOf(const Edit& edit)
{
    const auto& nodes = edit.network.outline().nodes();
    std::set<size_t> layers;
    for (size_t node = 0; node < nodes.size(); ++node) {
        if (!edit.selection.named[node])
            continue;
        if (node == 0)
            requireClearOutput(edit.network, rankOutputs(edit.network));
        const auto layer = findClassifier(edit.network, node);
        if (!layer)
            fail(describePath(nodes[node].path),
                 " has no linear layer or convolution that is known to be its last; select the "
                 "classifier");
        layers.insert(*layer);
        if (const auto twin = node == 0 ? findTwinHead(edit.network, *layer) : std::nullopt)
            layers.insert(findClassifier(edit.network, *twin).value_or(*layer));
        node = nodes[node].end - 1;
    }
    if (layers.empty())
        fail(inQuotes(edit.step.select), " names no module");
    return layers;
}

/// Returns the old number of classes.
int64_t replaceLayer(const std::string& path, int64_t classes, const at::Generator& generator,
                     Surgery& surgery, Edit& edit)
{
    const Network& network = surgery.before();
    const std::string weightName = weightOf(network, path);
    const bool hasAdapter =
        network.module(path)->child("lora_A") && network.module(path)->child("lora_B");
    if (hasAdapter) {
        surgery.module(path).removeChild("lora_A");
        surgery.module(path).removeChild("lora_B");
        edit.warnings.push_back(
            concat("The adapter of ", path,
                   " was removed, and the new weight is trainable in its place."));
    }
    if (network.module(path)->type().starts_with("ConvTranspose")
        || hasInputsFirst(network, weightName))
        fail(path, " keeps its outputs along axis 1, which a head cannot");
    Shape shape = network.tensor(weightName).value.shape();
    const int64_t old = std::exchange(shape.front(), classes);
    const int64_t fanIn =
        network.tensor(weightName).value.elementCount() / std::max<int64_t>(1, old);

    for (const std::string& name : {weightName, joinPath(path, "bias")}) {
        const auto id = network.outline().findTensor(name);
        if (!id)
            continue;
        TensorEntry entry = network.tensor(*id);
        entry.value =
            freshValues(name == weightName ? shape : Shape{classes}, fanIn, entry.value, generator);
        entry.requiresGrad = entry.requiresGrad || (hasAdapter && name == weightName);
        if (entry.isRecorded && !entry.requiresGrad && name == weightName)
            edit.warnings.push_back(
                concat(path, " is frozen, as it was; unfreeze it to train it."));
        if (const Strings aliases = network.outline().aliasesOf(name); !aliases.empty())
            edit.warnings.push_back(concat(name, " was untied from ", abridged(aliases), '.'));
        if (const auto norm = findWeightNorm(network, name)) {
            TensorEntry length = network.tensor(norm->length);
            length.value = Tensor(lengthsOf(entry.value.torch(), length.value.shape()));
            surgery.setTensor(norm->length, std::move(length));
        }
        surgery.setTensor(name, std::move(entry));
    }
    return old;
}

/// A count that the code has baked in, as in `view(-1, 10)`, can give nonsense without an error.
void requireFittingOutputs(const Capture& before, const Capture& after,
                           const std::set<int64_t>& oldCounts, int64_t classes)
{
    for (size_t i = 0; i < before.outputs.size(); ++i) {
        const Shape old = before.outputs[i].value.shape();
        const Shape now = after.outputs.at(i).value.shape();
        if (!std::ranges::equal(old, now, [&](int64_t was, int64_t is) {
                return was == is || (oldCounts.contains(was) && is == classes);
            }))
            fail("the model's code depends on the old number of classes: its output would go from ",
                 shapeText(old), " to ", shapeText(now));
    }
}

void newHead(Edit& edit)
{
    const int64_t classes = integerOption(edit, "classes", 1, 10'000'000);
    const at::Generator generator =
        at::detail::createCPUGenerator(integerOption(edit, "seed", 0, UINT32_MAX));
    Surgery surgery(edit.network);
    const Network& before = surgery.before();
    Strings paths;
    std::set<int64_t> oldCounts;
    const std::set<size_t> layers = layersOf(edit);
    for (const size_t layer : layers) {
        paths.push_back(before.outline().nodes()[layer].path);
        oldCounts.insert(replaceLayer(paths.back(), classes, generator, surgery, edit));
    }
    surgery.finish();
    if (const StepCheck check(before, edit.progress);
        check.ranOrWarns(edit, "what follows the head takes the new shape"))
        requireFittingOutputs(check.before(), check.after(edit.network), oldCounts, classes);
    if (const auto last = findClassifier(before);
        !before.hasProgram() && last && !layers.contains(*last))
        edit.warnings.push_back(concat("The model's last layer seems to be ",
                                       before.outline().nodes()[*last].path, '.'));

    edit.network.amendOrigin([&](Origin& origin) {
        if (oldCounts != std::set{classes})
            origin.setClassNames({});
        origin.hadImageNetHead |= oldCounts.contains(imageNetClasses) && !origin.preprocessing;
        origin.isHeadUntrained |= layers.contains(findClassifier(before).value_or(*layers.begin()));
        for (const std::string& path : paths) {
            origin.forgetFits({weightOf(before, path), joinPath(path, "bias")});
            if (std::ranges::count(origin.newHead, path) == 0)
                origin.newHead.push_back(path);
        }
    });
    edit.summary = concat("Gave ", abridged(paths, 3), " new weights for ",
                          counted(classes, "class", "classes"), " instead of ",
                          groupedDigits(*oldCounts.begin()), '.');
}

} // namespace

Transform headTransform()
{
    return {"head",
            "New head",
            "Gives the classifier new weights for another number of classes. A container, or the "
            "whole model, stands for its last layer.",
            {{"classes", "Classes", 10.0, /*required=*/true},
             {.name = "seed", .help = "Seed", .initial = 0.0, .isRare = true}},
            newHead,
            /*needsProgram=*/false,
            /*bearsOnData=*/true};
}

} // namespace moduscope
