#include "model/document/scratch_folder.h"

#include "model/document/convert.h"

#include <QDir>

namespace moduscope {

std::filesystem::path ScratchFolder::newFile(const QString& stem, const QString& suffix)
{
    const QString pattern = QDir::temp().absoluteFilePath("moduscope-XXXXXX");
    if (!m_folder || !m_folder->isValid())
        m_folder.emplace(pattern);
    m_stems.append(stem);
    const qsizetype uses = m_stems.count(stem);
    const QString name = stem + (uses > 1 ? '-' + QString::number(uses) : QString()) + suffix;
    return toPath(m_folder->isValid() ? m_folder->path() : pattern) / toPath(name);
}

} // namespace moduscope
