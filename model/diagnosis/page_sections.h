#pragma once

#include "model/eval/report/review_page.h"

namespace moduscope {

/// For ReviewContext::sections: the map of the samples, the suspected labels and the slices, as far
/// as the run and the context allow. `runsModel` says whether the context's network is the one that
/// has run.
std::string diagnosisSections(const Evaluation& run, const ReviewContext& context, bool runsModel,
                              const Progress& progress);

} // namespace moduscope
