#pragma once

#include "model/base/files.h"
#include "model/base/zip_reader.h"

#include <optional>

namespace moduscope {

/// A file, opened far enough to tell its format.
struct ModelFile {
    explicit ModelFile(std::filesystem::path file)
        : path(std::move(file))
        , start(readStart(path, 512))
    {
        if (ZipReader::looksLikeZip(start))
            archive.emplace(path).enterTopFolder();
    }

    /// Whether it is a zip archive with that entry.
    bool contains(const std::string& entry) const { return archive && archive->contains(entry); }

    std::filesystem::path path;
    /// The first bytes.
    std::string start;
    std::optional<ZipReader> archive;
};

} // namespace moduscope
