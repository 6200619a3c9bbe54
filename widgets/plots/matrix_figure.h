#pragma once

#include "widgets/plots/matrix_display.h"

#include <filesystem>
#include <ostream>
#include <string>

namespace moduscope {

// These use no widget, so a worker may call them. They throw Error.

enum class MatrixFormat { Png, Pdf, Csv };

/// The whole matrix, on white. A PDF names every class, and a PNG as many as have room.
void writeMatrix(const MatrixDisplay& display, MatrixFormat format, std::ostream& stream);

/// Saves it under the name that freeMatrixPath() gives, and returns that.
std::filesystem::path saveMatrixInto(const MatrixDisplay& display, MatrixFormat format,
                                     const std::filesystem::path& folder,
                                     const std::string& prefix);

} // namespace moduscope
