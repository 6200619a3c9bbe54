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
    using Writer = std::function<void(const EvaluationResult&, std::ostream&, const Progress&)>;

    /// An item that asks for a file, whose suggested name has `ending`.
    void addFile(const QString& text, const QString& ending, const Writer& write);

    Workspace& m_workspace;
};

} // namespace moduscope
