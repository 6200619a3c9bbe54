#include "widgets/shell/preset_menu.h"

#include "model/document/convert.h"
#include "model/document/workspace.h"
#include "widgets/common/plain_text.h"

namespace moduscope {

PresetMenu::PresetMenu(Workspace& workspace, QWidget* parent)
    : QMenu(tr("&Presets"), parent)
    , m_workspace(workspace)
{
    setToolTipsVisible(true);
    const auto add = [this](Preset preset, const char* name, const QString& text,
                            const QString& brief, const QString& help) {
        QAction* action = addAction(text, this, [this, preset] {
            m_workspace.document.applyPreset(preset, m_workspace.selection.current());
        });
        action->setObjectName(name);
        action->setIconText(brief);
        action->setToolTip(help);
        return action;
    };
    add(Preset::AllButHead, "allButHead", tr("Freeze all but the &head"), tr("Head"),
        tr("Freeze all but the classifier"));
    m_before = add(Preset::AllBefore, "allBefore", tr("Freeze everything before this &module"),
                   tr("From here on"), {});
    add(Preset::OnlyNormalisation, "onlyNormalisation", tr("Train only &normalisation layers"),
        tr("Norms"), tr("Freeze all but the normalisation layers"));
    add(Preset::OnlyBiases, "onlyBiases", tr("Train only &biases"), tr("Biases"),
        tr("Freeze all but the biases"));
    add(Preset::Invert, "invert", tr("&Invert"), tr("Invert"), tr("Swap frozen and trainable"));

    connect(&workspace.document, &Document::openingChanged, this, &PresetMenu::updateActions);
    connect(&workspace.selection, &ModuleSelection::currentChanged, this,
            &PresetMenu::updateActions);
    updateActions();
}

void PresetMenu::updateActions()
{
    const Snapshot& network = m_workspace.document.network();
    const bool isEditable = network && !m_workspace.document.isOpening();
    for (QAction* action : actions())
        action->setEnabled(isEditable);
    if (!isEditable)
        return;
    const QString& focus = m_workspace.selection.current();
    const QString obstacle = toQt(obstacleToFreezingBefore(*network, focus.toStdString()));
    m_before->setEnabled(obstacle.isEmpty());
    m_before->setToolTip(plainToolTip(
        obstacle.isEmpty() ? tr("Freeze everything before %1, and unfreeze the rest").arg(focus)
                           : obstacle));
}

} // namespace moduscope
