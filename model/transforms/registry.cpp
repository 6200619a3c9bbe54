#include "model/transforms/registry.h"

namespace moduscope {

const std::vector<Transform>& allTransforms()
{
    static const std::vector<Transform> transforms = {
        freezeTransform(),     unfreezeTransform(),   scaleTransform(),
        expressionTransform(), reinitTransform(),     pruneTransform(),
        quantizeTransform(),   activationTransform(), loadWeightsTransform(),
    };
    return transforms;
}

} // namespace moduscope
