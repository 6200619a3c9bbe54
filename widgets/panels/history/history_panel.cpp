#include "widgets/panels/history/history_panel.h"

#include "model/document/document.h"
#include "widgets/common/commands.h"
#include "widgets/common/fields.h"
#include "widgets/common/icons.h"

#include <QAction>
#include <QBoxLayout>
#include <QListView>
#include <QMouseEvent>
#include <QStyledItemDelegate>
#include <QToolButton>

namespace moduscope {
namespace {

/// Errors name steps by these numbers.
class NumberingDelegate : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

protected:
    void initStyleOption(QStyleOptionViewItem* option, const QModelIndex& index) const override
    {
        QStyledItemDelegate::initStyleOption(option, index);
        if (index.row() > 0)
            option->text.prepend(QString::number(index.row()) + "  ");
    }

    QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& /*index*/) const override
    {
        return {1, option.fontMetrics.height() + 6};
    }
};

/// activated() would not do: some desktops send it for the click that only means to select.
class StepList : public QListView {
public:
    std::function<void()> onDoubleClick;

protected:
    void mouseDoubleClickEvent(QMouseEvent* event) override
    {
        const QModelIndex row = indexAt(event->pos());
        const bool isOnBox = edit(row, DoubleClicked, event);
        if (row.isValid() && !isOnBox && event->button() == Qt::LeftButton)
            onDoubleClick();
    }
};

} // namespace

HistoryPanel::HistoryPanel(Document& document, const Commands& commands)
    : m_document(document)
{
    auto* list = new StepList;
    list->onDoubleClick = [this] { m_goTo->trigger(); };
    m_list = list;
    m_list->setObjectName("history");
    m_list->setAccessibleName(tr("History"));
    m_list->setUniformItemSizes(true);
    m_list->setModel(&m_model);
    m_list->setItemDelegate(new NumberingDelegate(m_list));
    m_list->setContextMenuPolicy(Qt::ActionsContextMenu);
    // A step's options come after its selector, which can be very long.
    m_list->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    m_list->setTextElideMode(Qt::ElideMiddle);

    m_goTo = m_list->addAction(tr("&Go to"), Qt::Key_Return, this,
                               [this] { m_document.goToStep(m_model.idAt(selectedRow())); });
    m_switch = m_list->addAction(tr("Switch &off"), this, [this] {
        const QVariant state = m_model.index(selectedRow()).data(Qt::CheckStateRole);
        m_document.setStepEnabled(m_model.idAt(selectedRow()), state.toInt() != Qt::Checked);
    });
    m_remove = m_list->addAction(tr("&Remove"), QKeySequence::Delete, this,
                                 [this] { m_document.removeStep(m_model.idAt(selectedRow())); });
    for (QAction* action : m_list->actions())
        action->setShortcutContext(Qt::WidgetShortcut);
    QAction* load = addAction(tr("Load…"), commands.applyRecipe, &QAction::trigger);
    m_save = addAction(tr("Save…"), commands.saveRecipe, &QAction::trigger);
    m_list->setFrameShape(QFrame::NoFrame);
    setFocusProxy(m_list);

    auto* tools = new QVBoxLayout;
    tools->setSpacing(0);
    const auto addButton = [&](QAction* action, const char* name, const char* iconName,
                               const QString& help) {
        action->setObjectName(name);
        action->setIcon(icon(iconName));
        action->setToolTip(help);
        QToolButton* button = iconButtonFor(*action);
        button->setFixedHeight(fontMetrics().height() + 7);
        tools->addWidget(button);
    };
    addButton(m_goTo, "goToStep", "box-arrow-in-right",
              tr("Show the model as it was after this step (double-click)"));
    addButton(m_remove, "removeStep", "trash",
              tr("Remove this step and replay the later ones (Delete)"));
    addButton(load, "loadSteps", "folder2-open", tr("Add the steps of a recipe"));
    addButton(m_save, "saveSteps", "save", tr("Save these steps as a recipe"));
    tools->addStretch();

    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins(6, 4, 4, 0);
    layout->setSpacing(2);
    layout->addWidget(m_list, 1);
    layout->addLayout(tools);

    connect(&document, &Document::opened, this, &HistoryPanel::refresh);
    connect(&document.undoStack(), &QUndoStack::indexChanged, this, &HistoryPanel::refresh);
    connect(&m_model, &HistoryModel::enabledRequested, &document, &Document::setStepEnabled);
    connect(m_list->selectionModel(), &QItemSelectionModel::selectionChanged, this,
            &HistoryPanel::updateActions);
    refresh();
}

void HistoryPanel::refresh()
{
    const int before = m_model.presentRow();
    m_model.setHistory(m_document.history());
    // After a removal the user's place matters more.
    if (m_model.presentRow() > before || !m_list->hasFocus())
        m_list->scrollTo(m_model.index(m_model.presentRow()));
    updateActions();
}

void HistoryPanel::updateActions()
{
    const QModelIndex row = m_model.index(selectedRow());
    const bool isAppliedStep = row.flags().testFlag(Qt::ItemIsUserCheckable);
    m_goTo->setEnabled(row.isValid() && row.row() != m_model.presentRow());
    m_switch->setEnabled(isAppliedStep);
    m_switch->setText(row.data(Qt::CheckStateRole) == Qt::Unchecked ? tr("Switch &on")
                                                                    : tr("Switch &off"));
    m_remove->setEnabled(isAppliedStep);
    m_save->setEnabled(m_model.presentRow() > 0);
}

int HistoryPanel::selectedRow() const
{
    return m_list->selectionModel()->selectedRows().value(0).row();
}

} // namespace moduscope
