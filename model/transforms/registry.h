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

} // namespace moduscope
