#pragma once

#include <QTemporaryDir>

#include <filesystem>
#include <optional>

namespace moduscope {

/// For the files that steps made in the window refer to, which any undo or replay may read again.
class ScratchFolder {
public:
    /// A path that was not given out before: "probe.safetensors", then "probe-2.safetensors". The
    /// folder is made on the first call; if that fails, writing the file says so.
    std::filesystem::path newFile(const QString& stem, const QString& suffix);

private:
    std::optional<QTemporaryDir> m_folder;
    QStringList m_stems;
};

} // namespace moduscope
