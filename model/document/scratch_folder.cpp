#include "model/document/scratch_folder.h"

#include "model/document/convert.h"

#include <QDir>

// Resources in a static library are linked only if something asks for them, and the macro that
// does so cannot stand in a namespace.
static void linkDemoResources()
{
    Q_INIT_RESOURCE(demo);
}

namespace moduscope {
namespace {

constexpr auto demoModel = "fashion_resnet.pt2";
constexpr auto demoData = "fashion_test.npz";

} // namespace

QString ScratchFolder::home()
{
    const QString state = qEnvironmentVariable("XDG_STATE_HOME");
    return (state.startsWith('/') ? state : QDir::homePath() + "/.local/state") + "/moduscope";
}

std::unique_ptr<QLockFile> ScratchFolder::tryLock(const QString& folder)
{
    auto lock = std::make_unique<QLockFile>(folder + "/lock");
    lock->setStaleLockTime(0); // by its process alone, not by its age
    return lock->tryLock() ? std::move(lock) : nullptr;
}

std::filesystem::path ScratchFolder::path()
{
    const QString pattern = home() + "/window-XXXXXX";
    if (!m_folder || !m_folder->isValid()) {
        QDir().mkpath(home());
        m_folder.emplace(pattern);
        // With a home that cannot be written, all but recovery still works.
        if (!m_folder->isValid())
            m_folder.emplace();
        if (m_folder->isValid())
            m_lock = tryLock(m_folder->path());
    }
    return toPath(m_folder->isValid() ? m_folder->path() : pattern);
}

bool ScratchFolder::contains(const std::filesystem::path& file) const
{
    return m_folder && m_folder->isValid()
        && QFileInfo(fromPath(file))
               .canonicalFilePath()
               .startsWith(QFileInfo(m_folder->path()).canonicalFilePath() + '/');
}

std::pair<QString, QString> ScratchFolder::extractDemo()
{
    linkDemoResources();
    const auto extract = [folder = QDir(fromPath(path()))](const QString& name) {
        QFile::copy(":/demo/" + name, folder.filePath(name)); // a failure shows on opening
        return folder.filePath(name);
    };
    return {extract(demoModel), extract(demoData)};
}

bool ScratchFolder::isOfDemo(const std::filesystem::path& file) const
{
    return contains(file) && (file.filename() == demoModel || file.filename() == demoData);
}

std::filesystem::path ScratchFolder::newFile(const QString& stem, const QString& suffix)
{
    m_stems.append(stem);
    const qsizetype uses = m_stems.count(stem);
    return path() / toPath(stem + (uses > 1 ? '-' + QString::number(uses) : QString()) + suffix);
}

} // namespace moduscope
