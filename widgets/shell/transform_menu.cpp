#include "widgets/shell/transform_menu.h"

#include "model/document/convert.h"
#include "model/document/document.h"
#include "widgets/common/plain_text.h"

namespace moduscope {

TransformMenu::TransformMenu(const Document& document, QWidget* parent)
    : QMenu(tr("&Transform"), parent)
    , m_document(document)
{
    setToolTipsVisible(true);
    for (const bool needsProgram : {false, true}) {
        for (const Transform& transform : allTransforms()) {
            // That one is in the File menu, with a dialog of its own.
            if (transform.needsProgram != needsProgram || transform.name == "load_weights")
                continue;
            QAction* action =
                addAction(QString(), this, [this, &transform] { emit chosen(transform); });
            action->setObjectName(toQt(transform.name));
            m_entries.emplace_back(action, &transform);
            if (transform.name == "unfreeze")
                addSeparator();
        }
        addSeparator();
    }
    connect(&document, &Document::openingChanged, this, &TransformMenu::updateActions);
    connect(&document, &Document::opened, this, &TransformMenu::updateActions);
    updateActions();
}

void TransformMenu::updateActions()
{
    const Snapshot& network = m_document.network();
    for (const auto& [action, transform] : m_entries) {
        const bool lacksProgram = network && transform->needsProgram && !network->hasProgram();
        action->setEnabled(network && !m_document.isOpening() && !lacksProgram);
        action->setText(toQt(transform->title)
                        + (lacksProgram ? tr(" (needs a forward pass)") : "…"));
        action->setToolTip(
            lacksProgram ? tr(
                "This file has only weights. File > Choose the architecture makes a model of them.")
                         : plainToolTip(toQt(transform->help)));
    }
}

} // namespace moduscope
