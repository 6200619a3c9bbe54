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
void saveRecipe(const Recipe& recipe, const std::filesystem::path& path);

} // namespace moduscope
