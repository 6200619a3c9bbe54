#pragma once

#include "model/handoff/plan.h"

namespace moduscope {

/// The plan as a Python file. Names from the model appear in it only as string literals.
std::string planScript(const TrainingPlan& plan, const std::string& weightsFile);

} // namespace moduscope
