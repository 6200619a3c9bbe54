#include "widgets/tree/tree_panel.h"

#include "model/core/selector.h"
#include "model/document/convert.h"
#include "model/document/workspace.h"
#include "widgets/common/plain_text.h"
#include "widgets/tree/module_tree_view.h"

#include <QHeaderView>
#include <QLineEdit>
#include <QScopedValueRollback>
#include <QVBoxLayout>

namespace moduscope {
namespace {

/// Qt's views slow down with every row that is open or selected.
constexpr size_t mostRevealed = 300;
constexpr size_t mostSelected = 1000;

QString pathOf(const QModelIndex& index)
{
    return index.data(ModuleTreeModel::PathRole).toString();
}

QString selectorFor(const QStringList& paths)
{
    Strings terms;
    for (const QString& path : paths)
        terms.push_back(Selector::escape(path.toStdString()));
    return toQt(join(terms, ","));
}

} // namespace

TreePanel::TreePanel(Workspace& workspace, QWidget* parent)
    : QWidget(parent)
    , m_workspace(workspace)
    , m_filterBox(new QLineEdit)
    , m_filterNote(plainLabel())
    , m_view(new ModuleTreeView)
{
    m_filterBox->setObjectName("filter");
    m_filterBox->setAccessibleName(tr("Filter"));
    m_filterBox->setPlaceholderText(
        tr("Filter: layer1, **.bn1, type:Conv2d, op:relu, frozen, !fc"));
    m_filterBox->setToolTip(
        tr("A selector. Space is and, comma is or, ! is not.\nEnter selects the matches."));
    m_filterBox->setClearButtonEnabled(true);
    m_filterNote->setObjectName("filterNote");
    m_filterNote->hide();
    m_filter.setSourceModel(&m_model);
    m_view->setModel(&m_filter);
    m_view->setAccessibleName(tr("Modules"));
    m_view->header()->setResizeContentsPrecision(100);
    m_view->setContextMenuPolicy(Qt::ActionsContextMenu);

    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addWidget(m_filterBox);
    layout->addWidget(m_filterNote);
    layout->addWidget(m_view);

    connect(&workspace.document, &Document::opened, this, &TreePanel::showNewModel);
    connect(&workspace.document, &Document::edited, this, &TreePanel::followEdit);
    connect(&workspace.preview, &Preview::changed, this, &TreePanel::showShapes);
    connect(&workspace.preview, &Preview::focusChanged, this, &TreePanel::followFocus);
    connect(&workspace.draft, &StepDraft::resultChanged, this, &TreePanel::showDraft);
    connect(m_view->selectionModel(), &QItemSelectionModel::selectionChanged, this,
            &TreePanel::selectionChanged);
    connect(&m_model, &ModuleTreeModel::trainableRequested, this, &TreePanel::setTrainable);
    m_fitSoon.setSingleShot(true);
    connect(&m_fitSoon, &QTimer::timeout, m_view, &ModuleTreeView::fitColumns);
    connect(m_view, &QTreeView::expanded, this, [this](const QModelIndex& row) {
        if (m_filterBox->text().isEmpty())
            m_expanded.insert(pathOf(row));
        m_fitSoon.start();
    });
    connect(m_view, &QTreeView::collapsed, this, [this](const QModelIndex& row) {
        if (m_filterBox->text().isEmpty())
            m_expanded.remove(pathOf(row));
    });
    connect(m_filterBox, &QLineEdit::textChanged, this, [this] {
        if (m_filterBox->text().isEmpty()) {
            const QScopedValueRollback keep(m_expanded);
            m_view->collapseAll(); // of what the filter opened
        }
        applyFilter(selectedPaths());
        revealMatches();
    });
    connect(m_filterBox, &QLineEdit::returnPressed, this, [this] {
        if (const QStringList paths = matchRoots(); !paths.isEmpty()) {
            select(paths, paths.front());
            m_view->setFocus();
        } else if (!m_filter.matches().roots.empty()) {
            m_filterNote->setText(tr("Too many to select. With nothing selected, the Transform "
                                     "menu applies to all matches."));
        }
    });
    connect(m_view->selectionModel(), &QItemSelectionModel::currentRowChanged, this,
            [this](const QModelIndex& current) {
                if (current.isValid() && !m_isUpdating)
                    m_workspace.preview.setFocus(pathOf(current));
            });
}

QString TreePanel::selector() const
{
    const ModuleFilter::Matches& matches = m_filter.matches();
    const QStringList selected = selectedPaths();
    const QSet<QString> all(selected.begin(), selected.end());
    QStringList outermost;
    for (const QString& path : selected) {
        QModelIndex above = indexOf(path).parent();
        while (above.isValid() && !all.contains(pathOf(above)))
            above = above.parent();
        if (!above.isValid())
            outermost.append(path);
    }
    const QStringList roots = matchRoots();
    const bool isWholeFilter =
        QSet(outermost.begin(), outermost.end()) == QSet(roots.begin(), roots.end());
    if (!outermost.isEmpty() && !isWholeFilter)
        return selectorFor(outermost);
    return matches.selector.isEmpty() ? "." : matches.selector;
}

void TreePanel::choose(const QString& path, bool extends)
{
    if (!indexOf(path).flags().testFlag(Qt::ItemIsSelectable))
        m_filterBox->clear();
    QStringList paths = extends ? selectedPaths() : QStringList();
    if (!paths.removeOne(path))
        paths.append(path);
    const bool isInView = m_view->visualRect(indexOf(path)).intersects(m_view->viewport()->rect());
    select(paths, path);
    m_view->scrollTo(indexOf(path),
                     isInView ? QTreeView::EnsureVisible : QTreeView::PositionAtCenter);
}

void TreePanel::setShowReshapes(bool show)
{
    m_showReshapes = show;
    applyFilter(selectedPaths());
}

void TreePanel::focusFilter()
{
    m_filterBox->setFocus();
    m_filterBox->selectAll();
}

void TreePanel::addTreeActions(const QList<QAction*>& actions)
{
    m_view->addActions(actions);
}

void TreePanel::showNewModel()
{
    m_view->selectionModel()->clear();
    m_expanded.clear();
    m_model.reset(m_workspace.document.network());
    m_model.setShapes({});
    m_filterBox->clear();
    applyFilter(selectedPaths());
    // A small model fits on the screen whole.
    constexpr size_t fewNodes = 60;
    const auto& nodes = m_model.network()->outline().nodes();
    m_view->collapseAll();
    // Wrappers such as `module` and `model` have one child, and are opened as a matter of course.
    int depth = nodes.size() <= fewNodes ? 2 : 1;
    for (size_t node = 0; nodes[node].module->children.size() == 1; ++node)
        ++depth;
    m_view->expandToDepth(nodes.front().module->children.size() > mostRevealed ? 0 : depth);
    m_view->setColumnHidden(ModuleTreeModel::TypeColumn,
                            std::ranges::all_of(nodes, [](const Outline::Node& node) {
                                return node.module->qualifiedType.empty();
                            }));
    m_fitSoon.start();
    // Once the page is up. In the filter box, Ctrl+Z would undo typing instead of edits.
    QTimer::singleShot(0, m_view, qOverload<>(&QWidget::setFocus));
}

void TreePanel::followEdit()
{
    const QStringList selected = selectedPaths();
    const Snapshot& network = m_workspace.document.network();
    const Snapshot before = m_model.network();
    const bool keepsNodes = &before->outline() == &network->outline();
    m_view->setMarks({});
    m_model.setNetwork(network);
    if (!keepsNodes || !m_filterBox->text().isEmpty())
        applyFilter(selected);
    if (!keepsNodes)
        showShapes();
    if (!before->computesSameAs(*network))
        m_view->resizeColumnToContents(ModuleTreeModel::DtypeColumn);
}

void TreePanel::followFocus()
{
    const QString& focus = m_workspace.preview.focus();
    // An edit or another model moves the focus before the tree has heard of it.
    if (m_model.network() != m_workspace.document.network()
        || (m_view->currentIndex().isValid() && pathOf(m_view->currentIndex()) == focus))
        return;
    const QScopedValueRollback updating(m_isUpdating, true);
    if (!indexOf(focus).flags().testFlag(Qt::ItemIsSelectable))
        m_filterBox->clear();
    select({focus}, focus);
    m_view->scrollTo(indexOf(focus));
}

void TreePanel::applyFilter(const QStringList& selected)
{
    if (!m_model.network())
        return;
    const QScopedValueRollback updating(m_isUpdating, true);
    m_filter.apply(*m_model.network(), m_filterBox->text(), m_showReshapes);
    // A view forgets the rows that a filter or a reset took away. It also selects a neighbour
    // when its current row goes, and an edit must not hit that.
    if (m_filterBox->text().isEmpty()) {
        for (const QString& path : QSet(m_expanded))
            m_view->expand(indexOf(path));
    }
    m_view->viewport()->update();
    if (selectedPaths() != selected)
        select(selected, m_workspace.preview.focus());

    const ModuleFilter::Matches& matches = m_filter.matches();
    m_filterNote->setText(matches.problem.isEmpty()
                              ? toQt(counted(std::ssize(matches.nodes), "match", "matches"))
                              : matches.problem);
    m_filterNote->setVisible(!matches.selector.isEmpty());
}

void TreePanel::revealMatches()
{
    // What was selected before would otherwise take the edit that is meant for the matches.
    if (!m_filter.matches().selector.isEmpty())
        m_view->clearSelection();
    m_view->expand(m_filter.index(0, 0));
    const std::vector<size_t>& nodes = m_filter.matches().nodes;
    for (size_t i = 0; i < std::min(nodes.size(), mostRevealed); ++i) {
        for (QModelIndex row = m_filter.mapFromSource(m_model.indexAt(nodes[i])).parent();
             row.isValid(); row = row.parent())
            m_view->expand(row);
    }
    if (m_view->currentIndex().isValid())
        m_view->scrollTo(m_view->currentIndex());
}

void TreePanel::select(const QStringList& paths, const QString& current)
{
    QItemSelection rows;
    for (const QString& path : paths) {
        if (const QModelIndex row = indexOf(path); row.isValid())
            rows.select(row, row);
    }
    m_view->selectionModel()->setCurrentIndex(indexOf(current), QItemSelectionModel::NoUpdate);
    m_view->selectionModel()->select(
        rows, QItemSelectionModel::ClearAndSelect | QItemSelectionModel::Rows);
}

void TreePanel::showShapes()
{
    const auto& result = m_workspace.preview.resultSoFar();
    m_model.setShapes(result ? result->shapes : QHash<QString, QString>());
    m_view->resizeColumnToContents(ModuleTreeModel::ShapeColumn);
}

void TreePanel::showDraft()
{
    const auto& draft = m_workspace.draft.result();
    if (!draft || draft->network != m_model.network()) {
        m_view->setMarks({});
        return;
    }
    const std::vector<TouchMark> marks = touchMarks(draft->network->outline(), draft->touched);
    m_view->setMarks([this, marks](const QModelIndex& row) {
        return marks[m_filter.mapToSource(row).internalId()];
    });
}

void TreePanel::setTrainable(const QString& path, bool trainable)
{
    const bool coversSelection = selectedPaths().contains(path);
    const QString select = coversSelection ? selector() : selectorFor({path});
    m_workspace.document.apply({{trainable ? "unfreeze" : "freeze", select.toStdString()}});
}

QStringList TreePanel::matchRoots() const
{
    QStringList paths;
    if (const std::vector<size_t>& roots = m_filter.matches().roots; roots.size() <= mostSelected) {
        for (const size_t node : roots)
            paths.append(pathOf(m_model.indexAt(node)));
    }
    return paths;
}

QStringList TreePanel::selectedPaths() const
{
    QStringList paths;
    for (const QModelIndex& row : m_view->selectionModel()->selectedRows())
        paths.append(pathOf(row));
    return paths;
}

QModelIndex TreePanel::indexOf(const QString& path) const
{
    return m_filter.mapFromSource(m_model.indexOf(path));
}

} // namespace moduscope
