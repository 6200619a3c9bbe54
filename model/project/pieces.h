#pragma once

// Private to the engine.

#include "model/base/atomic_file.h"
#include "model/base/progress.h"
#include "model/base/zip_writer.h"

namespace moduscope {

/// `progress` must outlive the result.
inline Pieces cancellable(Pieces pieces, const Progress& progress)
{
    return [pieces = std::move(pieces), &progress] {
        progress.throwIfCancelled();
        return pieces();
    };
}

/// Writes the file whole or not at all.
inline void savePieces(const Pieces& next, const std::filesystem::path& path)
{
    AtomicFile file(path);
    file.write([&](std::ostream& stream) {
        for (std::string piece = next(); !piece.empty(); piece = next())
            stream << piece;
    });
    file.commit();
}

} // namespace moduscope
