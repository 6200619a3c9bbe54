#pragma once

#include "model/document/autosaver.h"

#include <QDateTime>

namespace moduscope {

/// Offers back what windows that did not close have autosaved, newest first. An offer that is not
/// answered stands at the next start.
class Recovery : public QObject {
    Q_OBJECT
public:
    struct Offer {
        QString folder;
        QDateTime time;
        /// "resnet18.pt2, with 3 steps and 1 run".
        QString contents;
        /// So that no other window makes the same offer.
        std::shared_ptr<QLockFile> lock;
    };

    Recovery(ProjectKeeper& keeper, Autosaver& autosaver, Jobs& jobs, Reporter& reporter,
             ScratchFolder& scratch);

    /// It also removes the abandoned folders that have nothing to offer.
    void search();
    /// Null if there is none.
    const Offer* offer() const { return m_offers.empty() ? nullptr : &m_offers.front(); }
    /// If that fails, the offer stands.
    void accept();
    void discard();

signals:
    void changed();

private:
    ProjectKeeper& m_keeper;
    Jobs& m_jobs;
    Reporter& m_reporter;
    ScratchFolder& m_scratch;
    std::vector<Offer> m_offers;
    /// Those that are open, until this window's own autosave or a project has their changes.
    std::vector<Offer> m_accepted;
    NewestJob m_copying;
};

} // namespace moduscope
