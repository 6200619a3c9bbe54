#include "widgets/history/history_panel.h"

#include "model/document/document.h"
#include "widgets/common/tables.h"

#include <QAction>
#include <QBoxLayout>
#include <QLabel>
#include <QListView>
#include <QMouseEvent>
#include <QToolButton>

namespace moduscope {
namespace {

/// Errors name steps by these numbers.
class NumberingDelegate : public CheckBoxDelegate {
public:
    using CheckBoxDelegate::CheckBoxDelegate;

protected:
    void initStyleOption(QStyleOptionViewItem* option, const QModelIndex& index) const override
    {
        CheckBoxDelegate::initStyleOption(option, index);
        if (index.row() > 0)
            option->text.prepend(QString::number(index.row()) + "  ");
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

HistoryPanel::HistoryPanel(Document& document, QWidget* parent)
    : QWidget(parent)
    , m_document(document)
{
    auto* list = new StepList;
    list->onDoubleClick = [this] { m_goTo->trigger(); };
    m_list = list;
    m_list->setObjectName("history");
    m_list->setAccessibleName(tr("History"));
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
    QAction* load = addAction(tr("Load…"), this, &HistoryPanel::loadRequested);
    m_save = addAction(tr("Save…"), this, &HistoryPanel::saveRequested);

    auto* top = new QHBoxLayout;
    top->addWidget(new QLabel(tr("History")), 1);
    const auto addButton = [&](QAction* action, const char* name, const QString& help) {
        action->setToolTip(help);
        auto* button = new QToolButton;
        button->setObjectName(name);
        button->setDefaultAction(action);
        button->setFocusPolicy(Qt::TabFocus);
        top->addWidget(button);
    };
    addButton(m_goTo, "goToStep", tr("Show the model as it was after this step (double-click)"));
    addButton(m_remove, "removeStep", tr("Remove this step and replay the later ones (Delete)"));
    addButton(load, "loadSteps", tr("Add the steps of a recipe"));
    addButton(m_save, "saveSteps", tr("Save these steps as a recipe"));
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(0, 4, 0, 0);
    layout->setSpacing(3);
    layout->addLayout(top);
    layout->addWidget(m_list);

    connect(&document, &Document::opened, this, &HistoryPanel::refresh);
    connect(&document.undoStack(), &QUndoStack::indexChanged, this, &HistoryPanel::refresh);
    connect(&m_model, &HistoryModel::enabledRequested, &document, &Document::setStepEnabled);
    connect(m_list->selectionModel(), &QItemSelectionModel::selectionChanged, this,
            &HistoryPanel::updateActions);
    updateActions();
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
