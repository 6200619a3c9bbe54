#pragma once

#include "app/cli/commands.h"
#include "model/eval/evaluation.h"

namespace moduscope::cli {

/// Throws Error if --matrix cannot be written, so call it before any long work.
void checkMatrixFolder(const Arguments& arguments);
/// Does nothing without --matrix.
void saveMatrix(const Evaluation& evaluation, const Arguments& arguments, const Progress& progress,
                Output& output);

} // namespace moduscope::cli
