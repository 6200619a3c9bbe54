#pragma once

#include "model/eval/metrics/confusion_matrix.h"

#include <filesystem>

namespace moduscope {

enum class ClassOrder {
    Id,
    /// The class with the largest share of mistakes first.
    Error,
    /// Classes that are confused with each other sit together.
    Confusion,
};

/// Indices into the matrix, in the order to show them.
std::vector<size_t> orderClasses(const ConfusionMatrix& matrix, ClassOrder order);

/// The fullest cells off the diagonal first. None is empty.
std::vector<Confusion> worstConfusions(const ConfusionMatrix& matrix, size_t limit);

/// A name in `folder`, which is made if need be, that no file has yet:
/// `<prefix>[Normalized_]Confusion_matrix_<YYYYmmdd-HHMMSS>.<extension>`. Throws Error.
std::filesystem::path freeMatrixPath(const std::filesystem::path& folder, const std::string& prefix,
                                     bool isNormalized, const std::string& extension);

} // namespace moduscope
