#pragma once

#include "model/base/progress.h"
#include "model/document/evaluation_result.h"
#include "widgets/plots/matrix_figure.h"

#include <QMenu>

#include <functional>
#include <memory>
#include <ostream>

namespace moduscope {

class Workspace;

/// All ways of getting the run under review out of the window. Files are written on the long lane.
class SaveMenu : public QMenu {
    Q_OBJECT
public:
    /// Gives the matrix that is in view, in its present style.
    using DisplayGetter = std::function<std::shared_ptr<const MatrixDisplay>()>;

    SaveMenu(Workspace& workspace, DisplayGetter display, QWidget* parent);

private:
    using Writer = std::function<void(const EvaluationResult&, std::ostream&, const Progress&)>;

    void saveMatrix(MatrixFormat format);
    /// An item that asks for a file, whose suggested name has `ending`.
    void addFile(const QString& text, const QString& ending, const Writer& write);
    /// `work` returns the path that it has written.
    void start(const std::function<QString(const Progress&)>& work);

    Workspace& m_workspace;
    DisplayGetter m_display;
};

} // namespace moduscope
