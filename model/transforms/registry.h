#pragma once

#include "model/transforms/transform.h"

namespace moduscope {

// Each is defined in a file of its own and listed in registry.cpp.
Transform freezeTransform();
Transform unfreezeTransform();
Transform scaleTransform();
Transform expressionTransform();
Transform reinitTransform();
Transform pruneTransform();
Transform quantizeTransform();
Transform activationTransform();
Transform loadWeightsTransform();
Transform setTensorsTransform();
Transform modeTransform();
Transform castTransform();
Transform removeBiasTransform();
Transform bypassTransform();
Transform foldBatchNormTransform();
Transform headTransform();
Transform loraTransform();
Transform mergeLoraTransform();
Transform scoresTransform();
Transform ablateTransform();
Transform int8Transform();
Transform pruneChannelsTransform();

} // namespace moduscope
