#pragma once

// Private to the engine.

#include "model/base/json.h"
#include "model/data/data_settings.h"
#include "model/project/project.h"

namespace moduscope {

OrderedJson recipeJson(const Recipe& recipe, const PathWriter& writePath);
Recipe recipeFrom(const OrderedJson& json, const PathReader& readPath);

/// The text of project.json. `runs` has, for each run, where its evaluation is.
std::string projectText(const Project& project, const std::filesystem::path& folder,
                        const PathWriter& writePath, const Strings& runs);

/// Reads project.json, which has no evaluations: `runs` gets where they are. `readerFor` is given
/// the folder in which the project was saved.
Project parseProject(std::string_view text,
                     const std::function<PathReader(const std::filesystem::path&)>& readerFor,
                     Strings& runs);

} // namespace moduscope
