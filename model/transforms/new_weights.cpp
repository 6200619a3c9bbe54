#include "model/transforms/new_weights.h"

#include "model/inspect/classifier.h"
#include "model/inspect/weight_norm.h"

#include <algorithm>

namespace moduscope {

void noteNewWeights(Network& network, const Strings& tensors, const Origin& file)
{
    const std::optional<size_t> head = findClassifier(network);
    const bool setsHead = head
        && std::ranges::count(tensors, weightOf(network, network.outline().nodes()[*head].path))
            > 0;
    const bool namesFit = std::ssize(file.classNames) == likelyClassCount(network);
    network.amendOrigin([&](Origin& origin) {
        origin.weightFiles.push_back(file.path);
        // Tuning goes on from the weights before it, which keep what they have learnt.
        if (file.fits.empty())
            origin.forgetFits(tensors);
        for (Fit fit : file.fits) {
            // Its names are the file's, which may have been changed on the way.
            std::erase_if(fit.tensors, [&](const std::string& name) {
                return std::ranges::count(tensors, name) == 0;
            });
            origin.fits.push_back(
                {fit.tensors.empty() ? tensors : fit.tensors, std::move(fit.samples)});
        }
        if (setsHead)
            origin.isHeadUntrained = file.isHeadUntrained;
        if (namesFit && (setsHead || !file.fits.empty()))
            origin.setClassNames(file.classNames);
        if (file.preprocessing)
            origin.preprocessing = file.preprocessing;
    });
}

} // namespace moduscope
