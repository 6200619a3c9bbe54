// Zeroes the small weights of every convolution, freezes all but the head, and evaluates.

#include "model/core/traversal.h"
#include "model/eval/evaluate.h"
#include "model/formats/open.h"
#include "model/transforms/transform.h"

#include <algorithm>
#include <cmath>
#include <iostream>

using namespace moduscope;

namespace {

Tensor withoutSmallValues(const Tensor& tensor)
{
    std::vector<float> values = tensor.toFloats();
    std::ranges::replace_if(
        values, [](float value) { return std::abs(value) <= 0.02F; }, 0.0F);
    return Tensor::fromFloats(values, tensor.shape());
}

void pruneConvolutions(Network& network)
{
    map(network, [&](const Visit& at) {
        if (at.module->type() != "Conv2d")
            return at.module;
        // Modules never change, so the result is a copy that names a new tensor.
        Module pruned = *at.module;
        for (Module::Slot& slot : pruned.tensors) {
            if (slot.name != "weight")
                continue;
            TensorEntry entry = network.tensor(slot.tensor);
            entry.value = withoutSmallValues(entry.value);
            slot.tensor = network.addTensor(entry);
        }
        return share(pruned);
    });
}

void report(const char* title, const Network& network, const Dataset& data)
{
    const ParameterCount count = network.countParameters();
    const Evaluation result = evaluate(network, data, {.device = chooseDevice("auto")});
    std::cout << title << ": " << count.trainable << " of " << count.total
              << " parameters trainable, accuracy " << result.matrix.accuracy() << '\n';
}

} // namespace

int main(int argc, char** argv)
{
    if (argc != 3) {
        std::cerr << "Usage: prune-and-freeze MODEL DATA\n";
        return 2;
    }
    try {
        const Network original = openModel(argv[1]);
        const auto data = openDataset(argv[2], original);

        Network edited = original; // shares every tensor, and is independent
        pruneConvolutions(edited);
        edited = applyStep(edited, {.op = "freeze", .select = "!fc"}).network;

        report("original", original, *data);
        report("edited", edited, *data);
    } catch (const std::exception& exception) {
        std::cerr << toError(exception).what() << '\n';
        return 2;
    }
}
