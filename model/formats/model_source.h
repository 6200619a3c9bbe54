#pragma once

#include "model/base/error.h"
#include "model/base/zip_reader.h"
#include "model/graph/program.h"

namespace moduscope {

/// What the reader of a format is given.
struct ModelSource {
    const std::filesystem::path& path;
    const ZipReader& archive;
    ExtraFiles extraFiles;
    const Progress& progress;
    /// Tensors that the archive leaves to another file.
    NamedTensors supplied;
};

/// The archive is whole, but LibTorch cannot load its code. Its weights may still be read.
class CannotCompile : public Error {
public:
    using Error::Error;
};

} // namespace moduscope
