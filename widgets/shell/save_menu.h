#pragma once

#include "model/base/progress.h"
#include "model/document/evaluation_result.h"

#include <QMenu>

#include <functional>
#include <memory>
#include <ostream>

namespace moduscope {

class Workspace;

/// Saves the run under review. A matrix is saved from the panel that shows it. Files are written on
/// the long lane.
class SaveMenu : public QMenu {
    Q_OBJECT
public:
    SaveMenu(Workspace& workspace, QWidget* parent);

private:
    /// As it was at the time of asking, since another run may finish while the dialog is open.
    struct Subject {
        RunPtr run;
        Decisions decisions;
        /// Its data goes with the window, as the demo's does.
        bool hasPassingData = false;
        std::filesystem::path target;
    };
    using Writer = std::function<void(const Subject&, std::ostream&, const Progress&)>;

    /// An item that asks for a file, whose suggested name has `ending`.
    void addFile(const QString& text, const QString& ending, const Writer& write);

    Workspace& m_workspace;
};

} // namespace moduscope
