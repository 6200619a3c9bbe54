#pragma once

#include "model/base/glob.h"
#include "model/core/outline.h"

namespace moduscope {

/// Whether a selector's pattern picks children as Python would: `layers[2:5]`, `layers[-1].mlp`.
bool hasSlice(const std::string& pattern);
/// The pattern with its slices left out.
std::string withoutSlices(const std::string& pattern);

/// A pattern without slices for each child that they pick.
std::vector<Glob> expandSlices(const std::string& pattern, const Outline& outline);

} // namespace moduscope
