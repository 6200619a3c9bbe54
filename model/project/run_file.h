#pragma once

#include "model/base/progress.h"
#include "model/base/zip_writer.h"
#include "model/eval/evaluation.h"

namespace moduscope {

// An evaluation as projects store it. docs/reference/project-files.md has the layout.

Pieces piecesOfRun(std::shared_ptr<const Evaluation> evaluation);

/// `read` fills a buffer with the next of `size` bytes, or throws. Throws Error unless they are an
/// evaluation whose parts fit each other.
Evaluation parseRun(const std::function<void(std::span<char>)>& read, uint64_t size,
                    const Progress& progress = {});

// As a file of its own. Their errors name it.
void saveRun(const std::shared_ptr<const Evaluation>& evaluation, const std::filesystem::path& path,
             const Progress& progress = {});
Evaluation loadRun(const std::filesystem::path& path, const Progress& progress = {});

} // namespace moduscope
