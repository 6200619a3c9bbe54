#include "widgets/module/module_panel.h"

#include "model/core/training_state.h"
#include "model/document/workspace.h"
#include "widgets/common/plain_text.h"
#include "widgets/common/steady_box.h"
#include "widgets/common/tables.h"
#include "widgets/module/comparison_view.h"
#include "widgets/module/contents_view.h"
#include "widgets/module/health_view.h"
#include "widgets/module/module_facts.h"
#include "widgets/module/portrait_view.h"
#include "widgets/module/tensor_table_model.h"

#include <QAction>
#include <QHeaderView>
#include <QLabel>
#include <QSplitter>
#include <QTabWidget>
#include <QTableView>
#include <QVBoxLayout>

namespace moduscope {
namespace {

enum List { TensorList, HealthList, ComparisonList, ContentsList };

} // namespace

ModulePanel::ModulePanel(Workspace& workspace, QWidget* parent)
    : QWidget(parent)
    , m_workspace(workspace)
    , m_tensors(new TensorTableModel(workspace.tensors, this))
    , m_table(createTable(*m_tensors))
    , m_hint(hintLabel(
          tr("No parameters or buffers here. The Activations tab shows what it outputs.")))
    , m_lists(new QTabWidget)
    , m_comparison(new ComparisonView(workspace))
{
    m_table->setObjectName("tensors");
    m_table->setAccessibleName(tr("Tensors"));
    // Names are what tells rows apart, so in a narrow window the figures scroll out instead.
    m_table->horizontalHeader()->setSectionResizeMode(QHeaderView::ResizeToContents);
    m_table->setHorizontalScrollMode(QAbstractItemView::ScrollPerPixel);
    m_table->horizontalHeader()->moveSection(TensorTableModel::TiesColumn,
                                             TensorTableModel::StateColumn + 1);
    // Fitted to its contents, it would have all columns measured again at every freeze.
    m_table->horizontalHeader()->setSectionResizeMode(TensorTableModel::StateColumn,
                                                      QHeaderView::Fixed);
    m_table->setColumnWidth(TensorTableModel::StateColumn,
                            fontMetrics().horizontalAdvance("not recorded")
                                + 2 * fontMetrics().height() + 4);
    m_table->setItemDelegate(new CheckBoxDelegate(m_table));
    m_table->setContextMenuPolicy(Qt::ActionsContextMenu);
    m_table->addAction(tr("&Freeze or unfreeze"), Qt::Key_Space, this, &ModulePanel::toggleTensor)
        ->setShortcutContext(Qt::WidgetShortcut);
    auto* tensors = new QWidget;
    auto* stack = new QVBoxLayout(tensors);
    stack->setContentsMargins({});
    stack->addWidget(m_table);
    stack->addWidget(m_hint);
    auto* contents = new ContentsView(workspace);

    m_lists->setObjectName("moduleLists");
    m_lists->setDocumentMode(true);
    m_lists->addTab(tensors, tr("Tensors"));
    m_lists->addTab(new HealthView(workspace), {});
    m_lists->addTab(m_comparison, tr("Comparison"));
    m_lists->addTab(contents, {});
    auto* splitter = new QSplitter(Qt::Vertical);
    splitter->addWidget(m_lists);
    splitter->addWidget(new PortraitView(workspace));
    splitter->setSizes({4500, 5500});
    auto* layout = new QVBoxLayout(this);
    layout->addWidget(new SteadyBox(new ModuleFacts(workspace)));
    layout->addWidget(splitter, 1);

    connect(m_tensors, &TensorTableModel::stepRequested, this,
            [this](const Step& step) { m_workspace.document.apply({step}); });
    connect(contents, &ContentsView::keyRequested, this, &ModulePanel::keyRequested);
    connect(&workspace.preview, &Preview::focusChanged, this, &ModulePanel::showTensors);
    connect(&workspace.document, &Document::edited, this, &ModulePanel::showTensors);
    connect(&workspace.tensors, &TensorInspector::portraitChanged, this,
            &ModulePanel::showCurrentTensor);
    connect(&workspace.health, &HealthCheck::changed, this, &ModulePanel::showCounts);
    connect(&workspace.document, &Document::opened, this,
            [this] { m_lists->setCurrentIndex(TensorList); });
    onRowChosen(*m_table,
                [this](int row) { m_workspace.tensors.setCurrent(m_tensors->nameAt(row)); });
}

void ModulePanel::compare()
{
    m_lists->setCurrentIndex(ComparisonList);
    m_comparison->chooseFile();
}

void ModulePanel::showTensors()
{
    const Snapshot& network = m_workspace.document.network();
    m_tensors->setSubtree(
        network,
        network->outline().findNode(m_workspace.preview.focus().toStdString()).value_or(0));
    m_table->setColumnHidden(TensorTableModel::TiesColumn, !hasTies(*network));
    m_table->setVisible(m_tensors->rowCount({}) > 0);
    m_hint->setVisible(m_tensors->rowCount({}) == 0);
    showCurrentTensor();
}

void ModulePanel::toggleTensor()
{
    const QModelIndex box =
        m_table->selectionModel()->selectedRows(TensorTableModel::StateColumn).value(0);
    const bool isChecked = box.data(Qt::CheckStateRole).toInt() == Qt::Checked;
    m_tensors->setData(box, isChecked ? Qt::Unchecked : Qt::Checked, Qt::CheckStateRole);
}

void ModulePanel::showCurrentTensor()
{
    const QModelIndex row = m_tensors->indexOf(m_workspace.tensors.current());
    if (row.isValid() && !m_table->selectionModel()->isRowSelected(row.row()))
        m_table->selectRow(row.row());
}

void ModulePanel::showCounts()
{
    const auto titled = [](const QString& title, size_t count) {
        return count == 0 ? title : QString("%1 (%L2)").arg(title).arg(count);
    };
    const auto& findings = m_workspace.health.findings();
    m_lists->setTabText(HealthList, titled(tr("Health"), findings ? findings->size() : 0));
    m_lists->setTabText(
        ContentsList,
        titled(tr("Also in the file"), m_workspace.document.network()->origin().contents.size()));
}

} // namespace moduscope
