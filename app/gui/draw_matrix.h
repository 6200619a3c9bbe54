#pragma once

namespace moduscope {

/// `moduscope --draw-matrix JOB.json`, through which moduscope-cli, which has no Qt, gets its
/// pictures. It makes its own application object, which needs no display. Throws Error.
///
/// The job has "labels", "names" (which may be empty), "cells" (a row, a column and a count for
/// each that is not 0), "normalization" (none, rows, columns or total), "unit", and "outputs": a
/// list of {"format": png or pdf, "path"}.
void drawMatrix(char* program, const char* jobPath);

} // namespace moduscope
