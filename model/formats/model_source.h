#pragma once

#include "model/base/zip_reader.h"
#include "model/graph/program.h"

namespace moduscope {

/// What the reader of a format is given.
struct ModelSource {
    const std::filesystem::path& path;
    const ZipReader& archive;
    ExtraFiles extraFiles;
    const Progress& progress;
};

} // namespace moduscope
