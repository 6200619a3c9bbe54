#include "widgets/panels/modules/tree_panel.h"

#include "model/document/convert.h"
#include "model/document/document.h"
#include "model/document/module_selection.h"
#include "model/document/preview.h"
#include "model/document/step_draft.h"
#include "model/document/time_shares.h"
#include "widgets/common/commands.h"
#include "widgets/common/fields.h"
#include "widgets/common/icons.h"
#include "widgets/common/plain_text.h"
#include "widgets/panels/modules/module_tree_view.h"

#include <QHeaderView>
#include <QLabel>
#include <QLineEdit>
#include <QMenu>
#include <QScopedValueRollback>
#include <QVBoxLayout>

#include <QAction>
#include <QToolButton>
#include <algorithm>

namespace moduscope {

namespace {

/// Qt's views slow down with every row that is open.
constexpr size_t mostRevealed = 300;

QString keyOf(const QModelIndex& index)
{
    return index.data(ModuleTreeModel::KeyRole).toString();
}

} // namespace

TreePanel::TreePanel(Document& document, ModuleSelection& selection, Preview& preview,
                     StepDraft& draft, TimeShares& times, const Commands& commands)
    : m_document(document)
    , m_selection(selection)
    , m_preview(preview)
    , m_draft(draft)
    , m_times(times)
    , m_filterBox(new QLineEdit)
    , m_filterNote(plainLabel())
    , m_view(new ModuleTreeView)
{
    m_filterBox->setObjectName("filter");
    m_filterBox->setAccessibleName(tr("Filter"));
    m_filterBox->setPlaceholderText(tr("layer1, **.bn1, type:Conv2d, op:relu, frozen, !fc"));
    m_filterBox->setToolTip(
        tr("A selector. Space is and, comma is or, ! is not.\nEnter selects the matches."));
    m_filterBox->setClearButtonEnabled(true);
    m_filterBox->addAction(icon("funnel", QPalette::PlaceholderText), QLineEdit::LeadingPosition);
    m_filterNote->setObjectName("filterNote");
    m_filterNote->setForegroundRole(QPalette::PlaceholderText);
    m_filter.setSourceModel(&m_model);
    m_view->setModel(&m_filter);
    m_view->setAccessibleName(tr("Modules"));
    m_view->header()->setResizeContentsPrecision(100);
    m_view->setContextMenuPolicy(Qt::ActionsContextMenu);
    m_view->addActions(QList{commands.presets->menuAction()} + commands.transforms->actions());
    setFocusProxy(m_view);

    auto* timing = new QAction(icon("stopwatch"), tr("Show each module's share of the time"), this);
    timing->setCheckable(true);
    timing->setChecked(times.isOn());
    QToolButton* timeButton = iconButtonFor(*timing);
    timeButton->setObjectName("showTimes");
    m_view->header()->moveSection(ModuleTreeModel::TimeColumn, 1);

    auto* top = new QVBoxLayout;
    top->setContentsMargins(8, 8, 8, 0);
    auto* filterRow = new QHBoxLayout;
    filterRow->addWidget(m_filterBox);
    filterRow->addWidget(timeButton);
    top->addLayout(filterRow);
    top->addWidget(m_filterNote);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(2);
    layout->addLayout(top);
    auto* inset = new QHBoxLayout;
    inset->setContentsMargins(6, 0, 0, 0);
    inset->addWidget(m_view);
    layout->addLayout(inset);

    connect(&document, &Document::opened, this, &TreePanel::showNewModel);
    connect(&document, &Document::edited, this, &TreePanel::followEdit);
    connect(&selection, &ModuleSelection::filterChanged, this, &TreePanel::followFilter);
    connect(&selection, &ModuleSelection::changed, this, &TreePanel::showSelection);
    connect(&preview, &Preview::resultChanged, this, &TreePanel::showShapes);
    connect(&draft, &StepDraft::resultChanged, this, &TreePanel::showDraft);
    connect(&times, &TimeShares::changed, this, &TreePanel::showTimes);
    connect(timing, &QAction::toggled, &times, &TimeShares::setOn);
    connect(m_view->selectionModel(), &QItemSelectionModel::selectionChanged, this,
            &TreePanel::takeSelection);
    connect(m_view->selectionModel(), &QItemSelectionModel::currentRowChanged, this,
            &TreePanel::takeSelection);
    connect(&m_model, &ModuleTreeModel::trainableRequested, &selection,
            &ModuleSelection::setTrainable);

    m_fitSoon.setSingleShot(true);
    connect(&m_fitSoon, &QTimer::timeout, m_view, &ModuleTreeView::fitColumns);
    connect(m_view, &ModuleTreeView::widthChanged, &m_fitSoon, qOverload<>(&QTimer::start));
    connect(m_view, &QTreeView::expanded, this, [this](const QModelIndex& row) {
        if (m_selection.filter().isEmpty())
            m_expanded.insert(keyOf(row));
        m_fitSoon.start();
    });
    connect(m_view, &QTreeView::collapsed, this, [this](const QModelIndex& row) {
        if (m_selection.filter().isEmpty())
            m_expanded.remove(keyOf(row));
    });
    connect(m_filterBox, &QLineEdit::textChanged, &selection, &ModuleSelection::setFilter);
    connect(m_filterBox, &QLineEdit::returnPressed, this, [this] {
        if (m_selection.selectMatches())
            m_view->setFocus();
        else if (!m_selection.matches().roots.empty())
            m_filterNote->setText(tr("Too many to select. With nothing selected, the Transform "
                                     "menu applies to all matches."));
    });

    showNewModel();
    if (!selection.filter().isEmpty())
        followFilter();
    showSelection();
    showDraft();
}

void TreePanel::focusFilter()
{
    m_filterBox->setFocus();
    m_filterBox->selectAll();
}

void TreePanel::showNewModel()
{
    const QScopedValueRollback updating(m_isUpdating, true);
    m_view->setMarks({});
    m_expanded.clear();
    m_model.reset(m_document.network());
    showTimes();
    m_filterBox->setText(m_selection.filter());
    showMatches();
    showShapes();
    unfoldAtFirst();
    m_view->setColumnHidden(
        ModuleTreeModel::TypeColumn,
        std::ranges::all_of(m_model.network()->outline().nodes(), [](const Outline::Node& node) {
            return node.module->qualifiedType.empty();
        }));
    m_view->setColumnHidden(ModuleTreeModel::DtypeColumn, !m_model.mixesDtypes());
    m_fitSoon.start();
}

void TreePanel::unfoldAtFirst()
{
    // A small model fits on the screen whole.
    constexpr size_t fewNodes = 60;
    const Network& network = *m_model.network();
    const auto& nodes = network.outline().nodes();
    // Wrappers such as `module` and `model` have one child, and are opened as a matter of course.
    int depth = nodes.size() <= fewNodes ? 2 : 1;
    for (size_t node = 0; nodes[node].module->children.size() == 1; ++node)
        ++depth;
    m_view->collapseAll();
    m_view->expandToDepth(nodes.front().module->children.size() > mostRevealed ? 0 : depth);
    for (const QModelIndex& group : m_model.groups()) {
        if (m_expanded.contains(keyOf(group)))
            m_view->collapse(m_filter.mapFromSource(group));
    }

    // So is the way to a transformer's list of blocks.
    const auto blocks = std::ranges::find_if(nodes, [&](const Outline::Node& node) {
        const auto& children = node.module->children;
        return children.size() > 1 && children.size() <= mostRevealed
            && children.front().name == "0"
            && 3 * (node.tensorsEnd - node.tensorsBegin) > 2 * nodes.front().tensorsEnd;
    });
    if (blocks != nodes.end()) {
        for (QModelIndex row = indexOf(toQt(blocks->path)); row.isValid(); row = row.parent())
            m_view->expand(row);
    }
}

void TreePanel::followEdit()
{
    const Snapshot& network = m_document.network();
    const Snapshot before = m_model.network();
    const bool keepsNodes = &before->outline() == &network->outline();
    {
        const QScopedValueRollback updating(m_isUpdating, true);
        m_view->setMarks({});
        m_model.setNetwork(network);
        if (!keepsNodes || !m_filterBox->text().isEmpty())
            showMatches();
    }
    showSelection();
    if (!keepsNodes)
        showShapes();
    if (m_view->isColumnHidden(ModuleTreeModel::DtypeColumn) == m_model.mixesDtypes()) {
        m_view->setColumnHidden(ModuleTreeModel::DtypeColumn, !m_model.mixesDtypes());
        m_fitSoon.start();
    }
}

void TreePanel::followFilter()
{
    const QScopedValueRollback updating(m_isUpdating, true);
    const QString& text = m_selection.filter();
    if (m_filterBox->text() != text)
        m_filterBox->setText(text);
    if (text.isEmpty()) {
        const QScopedValueRollback keep(m_expanded);
        m_view->collapseAll(); // of what the filter opened
    }
    showMatches();

    m_view->expand(m_filter.index(0, 0));
    const std::vector<size_t>& nodes = m_selection.matches().nodes;
    for (size_t i = 0; i < std::min(nodes.size(), mostRevealed); ++i) {
        for (QModelIndex row = m_filter.mapFromSource(m_model.indexAt(nodes[i])).parent();
             row.isValid(); row = row.parent())
            m_view->expand(row);
    }
    if (const QModelIndex current = indexOf(m_selection.current()); current.isValid())
        m_view->scrollTo(current);
}

void TreePanel::showMatches()
{
    const ModuleMatches& matches = m_selection.matches();
    m_filter.setMatches(matches);
    // A view forgets the rows that a filter or a reset took away.
    if (m_filterBox->text().isEmpty()) {
        for (const QString& key : QSet(m_expanded))
            m_view->expand(indexOf(key));
    }
    m_view->viewport()->update();
    m_filterNote->setText(matches.problem.isEmpty()
                              ? toQt(counted(std::ssize(matches.nodes), "match", "matches"))
                              : matches.problem);
    m_filterNote->setVisible(!matches.selector.isEmpty());
}

void TreePanel::showSelection()
{
    if (m_isUpdating || !isUpToDate())
        return;
    const QScopedValueRollback updating(m_isUpdating, true);
    const ModuleSelection& chosen = m_selection;
    if (const QModelIndex current = indexOf(chosen.current());
        current != m_view->currentIndex().siblingAtColumn(0)) {
        const bool isInView = m_view->visualRect(current).intersects(m_view->viewport()->rect());
        m_view->selectionModel()->setCurrentIndex(current, QItemSelectionModel::NoUpdate);
        m_view->scrollTo(current,
                         isInView ? QTreeView::EnsureVisible : QTreeView::PositionAtCenter);
    }
    if (selectedPaths() == chosen.paths())
        return;
    QItemSelection rows;
    for (const QString& path : chosen.paths()) {
        if (const QModelIndex row = indexOf(path); row.isValid())
            rows.select(row, row);
    }
    m_view->selectionModel()->select(
        rows, QItemSelectionModel::ClearAndSelect | QItemSelectionModel::Rows);
}

void TreePanel::takeSelection()
{
    if (m_isUpdating)
        return;
    const QScopedValueRollback updating(m_isUpdating, true);
    const QVariant current = m_view->currentIndex().data(ModuleTreeModel::PathRole);
    m_selection.select(selectedPaths(),
                       current.isValid() ? current.toString() : QString(m_selection.current()));
}

void TreePanel::showShapes()
{
    const auto& result = m_preview.result();
    if (m_model.setShapes(result ? result->shapes : QHash<QString, QString>()))
        m_fitSoon.start();
}

void TreePanel::showTimes()
{
    m_model.setTimes(m_times.result() ? m_times.result()->shares : std::map<std::string, double>());
    m_view->setColumnHidden(ModuleTreeModel::TimeColumn, !m_times.isOn());
    if (m_times.problem()) {
        m_filterNote->setText(m_times.problem()->message);
        m_filterNote->show();
    }
    m_fitSoon.start();
}

void TreePanel::showDraft()
{
    const auto& tried = m_draft.result();
    if (!tried || tried->network != m_model.network()) {
        m_view->setMarks({});
        return;
    }
    const std::vector<TouchMark> marks = touchMarks(tried->network->outline(), tried->touched);
    m_view->setMarks([this, marks](const QModelIndex& row) {
        const QModelIndex source = m_filter.mapToSource(row);
        if (source.internalId() < marks.size())
            return marks[source.internalId()];
        for (int call = 0; call < m_model.rowCount(source); ++call) {
            if (marks[m_model.index(call, 0, source).internalId()] != TouchMark::None)
                return TouchMark::Inside;
        }
        return TouchMark::None;
    });
}

bool TreePanel::isUpToDate() const
{
    return m_model.network() == m_document.network();
}

QStringList TreePanel::selectedPaths() const
{
    QStringList paths;
    for (const QModelIndex& row : m_view->selectionModel()->selectedRows())
        paths.append(keyOf(row));
    return paths;
}

QModelIndex TreePanel::indexOf(const QString& key) const
{
    return m_filter.mapFromSource(m_model.indexOf(key));
}

} // namespace moduscope
