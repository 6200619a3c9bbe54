#pragma once

#include "model/transforms/step.h"

#include <filesystem>

namespace moduscope {

using Recipe = std::vector<Step>;

/// Checks all that can be checked without a model. Throws Error naming the step and the cause.
Recipe parseRecipe(std::string_view text);
std::string recipeText(const Recipe& recipe);

// Their errors name the file.
Recipe loadRecipe(const std::filesystem::path& path);
/// Copies beside it the files that travel with a step, and those in the folder `passing`, which
/// will not last.
void saveRecipe(const Recipe& recipe, const std::filesystem::path& path,
                const std::filesystem::path& passing = {});

} // namespace moduscope
