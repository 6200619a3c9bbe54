#pragma once

#include <QLockFile>
#include <QStringList>
#include <QTemporaryDir>

#include <filesystem>
#include <optional>

namespace moduscope {

/// A window's own folder, for its autosave and for the files that its steps refer to, which any
/// undo or replay may read again. It is removed with the window, and so outlasts only a crash.
class ScratchFolder {
public:
    /// The folder that has those of all windows.
    static QString home();
    /// Succeeds unless the window that a folder belongs to is still running.
    static std::unique_ptr<QLockFile> tryLock(const QString& folder);

    /// It is made on the first call; if that fails, writing into it says so.
    std::filesystem::path path();
    bool contains(const std::filesystem::path& file) const;
    /// Writes the demo's model and data into it.
    std::pair<QString, QString> extractDemo();
    bool isOfDemo(const std::filesystem::path& file) const;
    /// A path that was not given out before: "probe.safetensors", then "probe-2.safetensors".
    std::filesystem::path newFile(const QString& stem, const QString& suffix);

private:
    std::optional<QTemporaryDir> m_folder;
    /// After the folder, so that it removes its own file first.
    std::unique_ptr<QLockFile> m_lock;
    QStringList m_stems;
};

} // namespace moduscope
