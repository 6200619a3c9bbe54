#include "model/document/recovery.h"

#include "model/document/convert.h"

#include <QDir>

#include <algorithm>

namespace moduscope {
namespace {

namespace fs = std::filesystem;

QString contentsOf(const QString& file)
{
    try {
        const Project project = skimProject(toPath(file));
        Strings parts = {counted(std::ssize(project.recipe), "step")};
        if (!project.runs.empty())
            parts.push_back(counted(std::ssize(project.runs), "run"));
        return Recovery::tr("%1, with %2")
            .arg(toQt(displayName(project.savedAs.empty() ? project.model : project.savedAs)),
                 toQt(join(parts, " and ")));
    } catch (const Error&) {
        return file; // restoring it says what is wrong
    }
}

void removeFolderOf(const Recovery::Offer& offer)
{
    QFile::remove(offer.folder + '/' + Autosaver::fileName); // while no other window can offer it
    offer.lock->unlock();
    QDir(offer.folder).removeRecursively();
}

std::vector<Recovery::Offer> abandoned()
{
    // A window that has just made its folder may not have locked it yet.
    const QDateTime longAgo = QDateTime::currentDateTime().addSecs(-60);
    std::vector<Recovery::Offer> offers;
    for (const QFileInfo& entry :
         QDir(ScratchFolder::home()).entryInfoList({"window-*"}, QDir::Dirs | QDir::NoSymLinks)) {
        const QString folder = entry.filePath();
        const QFileInfo autosave(folder + '/' + Autosaver::fileName);
        if (!autosave.exists() && entry.lastModified() > longAgo)
            continue;
        Recovery::Offer offer{folder, autosave.lastModified(), {}, ScratchFolder::tryLock(folder)};
        if (offer.lock && QFileInfo::exists(autosave.filePath())) {
            offer.contents = contentsOf(autosave.filePath());
            offers.push_back(std::move(offer));
        } else if (offer.lock) {
            removeFolderOf(offer);
        }
    }
    std::ranges::sort(offers, std::greater(), &Recovery::Offer::time);
    return offers;
}

} // namespace

Recovery::Recovery(ProjectKeeper& keeper, Autosaver& autosaver, Jobs& jobs, Reporter& reporter,
                   ScratchFolder& scratch)
    : m_keeper(keeper)
    , m_jobs(jobs)
    , m_reporter(reporter)
    , m_scratch(scratch)
{
    const auto removeAccepted = [this] {
        for (const Offer& offer : m_accepted)
            removeFolderOf(offer);
        m_accepted.clear();
    };
    connect(&autosaver, &Autosaver::written, this, removeAccepted);
    connect(&keeper, &ProjectKeeper::used, this, removeAccepted);
}

void Recovery::search()
{
    m_jobs.start(
        Jobs::Lane::Quick, {}, [](const Progress&) { return abandoned(); },
        [this](const Outcome<std::vector<Offer>>& outcome) {
            if (outcome.value)
                std::ranges::copy(*outcome.value, std::back_inserter(m_offers));
            emit changed();
        });
}

void Recovery::accept()
{
    // The steps may refer to files in the folder, which must then last as long as this window.
    const auto copy = [from = toPath(m_offers.front().folder),
                       to = m_scratch.newFile("recovered", {})](const Progress&) {
        std::error_code error;
        fs::copy(from, to, fs::copy_options::recursive | fs::copy_options::create_hard_links,
                 error);
        if (error)
            fs::copy(from, to, fs::copy_options::recursive | fs::copy_options::skip_existing);
        return fromPath(to / Autosaver::fileName);
    };
    const auto opened = [this, folder = m_offers.front().folder] {
        if (const auto offer = std::ranges::find(m_offers, folder, &Offer::folder);
            offer != m_offers.end()) {
            m_accepted.push_back(std::move(*offer));
            m_offers.erase(offer);
        }
        emit changed();
    };
    m_copying.start(m_jobs, Jobs::Lane::Quick, {}, copy,
                    [this, opened](const Outcome<QString>& file) {
                        if (file.value)
                            m_keeper.open({*file.value, {}, true, opened});
                        else
                            m_reporter.reportUnfinished(tr("Restoring"), file);
                    });
}

void Recovery::discard()
{
    m_copying.drop();
    removeFolderOf(m_offers.front());
    m_offers.erase(m_offers.begin());
    emit changed();
}

} // namespace moduscope
