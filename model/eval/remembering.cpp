#include "model/eval/remembering.h"
#include "model/inspect/classifier.h"

namespace moduscope {

Network remembering(Network network, const Evaluation& evaluation)
{
    const bool namesFit = std::ssize(evaluation.modelClassNames) == likelyClassCount(network);
    network.amendOrigin([&](Origin& origin) {
        if (evaluation.preprocessing)
            origin.preprocessing = std::make_shared<const Preprocessing>(*evaluation.preprocessing);
        if (namesFit && !evaluation.modelClassNames.empty())
            origin.setClassNames(evaluation.modelClassNames);
    });
    return network;
}

} // namespace moduscope
