#include "widgets/shell/preset_menu.h"

#include "model/document/convert.h"
#include "model/document/workspace.h"
#include "model/inspect/blocks.h"
#include "widgets/common/plain_text.h"

#include <QInputDialog>

namespace moduscope {

PresetMenu::PresetMenu(Workspace& workspace, QWidget* parent)
    : QMenu(tr("&Presets"), parent)
    , m_workspace(workspace)
{
    setToolTipsVisible(true);
    const auto add = [this](Preset preset, const char* name, const QString& text,
                            const QString& brief, const QString& help) {
        QAction* action = addAction(text, this, [this, preset] {
            if (preset == Preset::LastBlocks)
                askForBlocks();
            else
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
    add(Preset::LastBlocks, "lastBlocks", tr("Train only the &last blocks…"), tr("Last blocks…"),
        tr("Freeze all but the last few blocks and what follows them"));
    add(Preset::OnlyAttention, "onlyAttention", tr("Train only &attention"), tr("Attention"),
        tr("Freeze all but the attention modules"));
    add(Preset::OnlyMlp, "onlyMlp", tr("Train only the ML&Ps"), tr("MLPs"),
        tr("Freeze all but the blocks' feed-forward layers"));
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

void PresetMenu::askForBlocks()
{
    Document& document = m_workspace.document;
    const Snapshot network = document.network();
    const std::vector<size_t> blocks = findBlocks(*network);
    if (blocks.empty()) {
        document.applyPreset(Preset::LastBlocks); // which says why it cannot be
        return;
    }
    auto* dialog = new QInputDialog(parentWidget());
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle(tr("Train only the last blocks"));
    dialog->setLabelText(tr("How many of the %L1 blocks should train?").arg(blocks.size()));
    dialog->setIntRange(1, int(blocks.size()));
    dialog->setIntValue(2);
    connect(dialog, &QInputDialog::intValueSelected, this, [&document, network, blocks](int count) {
        document.applyPreset(Preset::LastBlocks,
                             toQt(network->outline().nodes()[blocks[blocks.size() - count]].path));
    });
    dialog->open();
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
