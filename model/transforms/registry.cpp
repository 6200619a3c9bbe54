#include "model/transforms/registry.h"

namespace moduscope {

const std::vector<Transform>& allTransforms()
{
    static const std::vector<Transform> transforms = {
        freezeTransform(),      unfreezeTransform(),      modeTransform(),
        headTransform(),        loraTransform(),          mergeLoraTransform(),
        activationTransform(),  bypassTransform(),        ablateTransform(),
        removeBiasTransform(),  foldBatchNormTransform(), castTransform(),
        scaleTransform(),       expressionTransform(),    reinitTransform(),
        pruneTransform(),       quantizeTransform(),      setTensorsTransform(),
        loadWeightsTransform(), scoresTransform(),        pruneChannelsTransform(),
        int8Transform(),
    };
    return transforms;
}

} // namespace moduscope
