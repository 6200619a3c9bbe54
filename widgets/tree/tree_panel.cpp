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
    m_view->setContextMenuPolicy(Qt::ActionsContextMenu);

    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addWidget(m_filterBox);
    layout->addWidget(m_filterNote);
    layout->addWidget(m_view);

    connect(&workspace.document, &Document::opened, this, &TreePanel::showNewModel);
    connect(&workspace.document, &Document::edited, this, &TreePanel::followEdit);
    connect(&workspace.preview, &Preview::changed, this, &TreePanel::showShapes);
    connect(&m_model, &ModuleTreeModel::trainableRequested, this, &TreePanel::setTrainable);
    m_fitSoon.setSingleShot(true);
    connect(&m_fitSoon, &QTimer::timeout, this, &TreePanel::fitColumns);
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
        if (const QStringList& paths = m_filter.matches().roots; !paths.isEmpty()) {
            select(paths, paths.front());
            m_view->setFocus();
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
    const bool isWholeFilter = QSet(outermost.begin(), outermost.end())
        == QSet(matches.roots.begin(), matches.roots.end());
    if (!outermost.isEmpty() && !isWholeFilter)
        return selectorFor(outermost);
    return matches.selector.isEmpty() ? "." : matches.selector;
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
    m_model.setNetwork(m_workspace.document.network());
    m_model.setShapes({});
    m_filterBox->clear();
    applyFilter(selectedPaths());
    // A small model fits on the screen whole.
    constexpr size_t fewNodes = 60;
    const bool isSmall = m_model.network()->outline().nodes().size() <= fewNodes;
    m_view->collapseAll();
    m_view->expandToDepth(isSmall ? 2 : 1);
    m_fitSoon.start();
}

void TreePanel::followEdit()
{
    const QStringList selected = selectedPaths();
    m_model.setNetwork(m_workspace.document.network());
    applyFilter(selected);
    showShapes();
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
                              ? toQt(counted(matches.paths.size(), "match", "matches"))
                              : matches.problem);
    m_filterNote->setVisible(!matches.selector.isEmpty());
}

void TreePanel::revealMatches()
{
    // What was selected before would otherwise take the edit that is meant for the matches.
    if (!m_filter.matches().selector.isEmpty())
        m_view->clearSelection();
    m_view->expand(m_filter.index(0, 0));
    for (const QString& path : m_filter.matches().paths) {
        for (QModelIndex row = indexOf(path).parent(); row.isValid(); row = row.parent())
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
    const auto& result = m_workspace.preview.result();
    m_model.setShapes(result ? result->shapes : QHash<QString, QString>());
    m_view->resizeColumnToContents(ModuleTreeModel::ShapeColumn);
}

void TreePanel::fitColumns()
{
    using Model = ModuleTreeModel;
    for (int column = 0; column < Model::ColumnCount; ++column)
        m_view->resizeColumnToContents(column);
    // Long names give way, so that the shapes stay in view.
    const int letter = fontMetrics().averageCharWidth();
    m_view->setColumnWidth(Model::TypeColumn,
                           std::min(16 * letter, m_view->columnWidth(Model::TypeColumn)));
    int room = m_view->viewport()->width() - 18 * letter;
    for (const int column : {Model::TypeColumn, Model::ParametersColumn, Model::DtypeColumn})
        room -= m_view->columnWidth(column);
    m_view->setColumnWidth(
        Model::NameColumn,
        std::min(std::max(room, 38 * letter), m_view->columnWidth(Model::NameColumn)));
}

void TreePanel::setTrainable(const QString& path, bool trainable)
{
    const bool coversSelection = selectedPaths().contains(path);
    const QString select = coversSelection ? selector() : selectorFor({path});
    m_workspace.document.apply({{trainable ? "unfreeze" : "freeze", select.toStdString()}});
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
