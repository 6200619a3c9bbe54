#pragma once

#include <QMenu>

namespace moduscope {

class Workspace;

/// The presets of model/transforms/presets.h. Their icon texts are short enough for buttons.
class PresetMenu : public QMenu {
    Q_OBJECT
public:
    PresetMenu(Workspace& workspace, QWidget* parent);

private:
    void askForBlocks();
    void updateActions();

    Workspace& m_workspace;
    QAction* m_before = nullptr;
};

} // namespace moduscope
