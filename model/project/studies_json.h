#pragma once

// Private to the engine.

#include "model/project/project_json.h"
#include "model/project/studies.h"

namespace moduscope {

/// The text of studies.json, which lacks the probes' evaluations.
std::string studiesText(const Studies& studies, const PathWriter& writePath);

/// `readProbe` gives the evaluation of the probe with an index.
Studies parseStudies(std::string_view text, const PathReader& readPath,
                     const std::function<Evaluation(size_t)>& readProbe);

} // namespace moduscope
