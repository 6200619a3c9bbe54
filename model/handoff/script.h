#pragma once

#include "model/handoff/plan.h"

namespace moduscope {

/// The plan as a Python file. Names from the model appear in it only as string literals.
std::string planScript(const TrainingPlan& plan, const std::string& weightsFile);

/// Anchored regular expressions, one to a line, that match just these names. Those that differ only
/// in the number of a block share one.
std::string expressionsFor(const Strings& names);

/// What matches just this text in Python's `re`.
std::string escapedForRegex(std::string_view text);

} // namespace moduscope
