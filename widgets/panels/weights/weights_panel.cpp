#include "widgets/panels/weights/weights_panel.h"

#include "model/core/training_state.h"
#include "model/document/comparer.h"
#include "model/document/document.h"
#include "model/document/health_check.h"
#include "model/document/module_selection.h"
#include "model/document/tensor_inspector.h"
#include "widgets/common/commands.h"
#include "widgets/common/next_step.h"
#include "widgets/common/tables.h"
#include "widgets/panels/weights/comparison_view.h"
#include "widgets/panels/weights/contents_view.h"
#include "widgets/panels/weights/health_view.h"
#include "widgets/panels/weights/portrait_view.h"
#include "widgets/panels/weights/tensor_table_model.h"

#include <QAction>
#include <QHeaderView>
#include <QSplitter>
#include <QTabWidget>
#include <QTableView>
#include <QVBoxLayout>

namespace moduscope {
namespace {

enum List { TensorList, HealthList, ComparisonList, ContentsList };

} // namespace

WeightsPanel::WeightsPanel(Document& document, ModuleSelection& selection, TensorInspector& tensors,
                           HealthCheck& health, Comparer& comparer, const Commands& commands)
    : m_document(document)
    , m_selection(selection)
    , m_tensors(tensors)
    , m_health(health)
    , m_commands(commands)
    , m_rows(new TensorTableModel(tensors, this))
    , m_table(createTable(*m_rows))
    , m_hint(new NextStep("weightsHint", "box"))
    , m_lists(new QTabWidget)
    , m_comparison(new ComparisonView(document, selection, comparer, commands))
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

    m_table->setContextMenuPolicy(Qt::ActionsContextMenu);
    m_table->addAction(tr("&Freeze or unfreeze"), Qt::Key_Space, this, &WeightsPanel::toggleTensor)
        ->setShortcutContext(Qt::WidgetShortcut);
    auto* page = new QWidget;
    auto* stack = new QVBoxLayout(page);
    stack->setContentsMargins({});
    stack->addWidget(m_table);
    stack->addWidget(m_hint);
    auto* contents = new ContentsView(document, commands);

    m_lists->setObjectName("moduleLists");
    m_lists->setDocumentMode(true);
    m_lists->addTab(page, tr("Tensors"));
    m_lists->addTab(new HealthView(document, selection, health), {});
    m_lists->addTab(m_comparison, tr("Comparison"));
    m_lists->addTab(contents, {});
    auto* splitter = new QSplitter(Qt::Vertical);
    splitter->addWidget(m_lists);
    splitter->addWidget(new PortraitView(document, tensors));
    splitter->setSizes({4500, 5500});
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(8, 0, 8, 8);
    layout->addWidget(splitter, 1);

    connect(m_rows, &TensorTableModel::stepRequested, this,
            [this](const Step& step) { m_document.apply({step}); });
    auto* activations = new QAction(tr("Show what it outputs"), this);
    connect(activations, &QAction::triggered, this, [this] { m_commands.reveal("activations"); });
    m_hint->offer(tr("This node has no parameters or buffers."), {activations});
    setFocusProxy(m_table);
    connect(&selection, &ModuleSelection::currentChanged, this, &WeightsPanel::showTensors);
    connect(&document, &Document::edited, this, &WeightsPanel::showTensors);
    connect(&tensors, &TensorInspector::resultChanged, this, &WeightsPanel::showCurrentTensor);
    connect(&health, &HealthCheck::changed, this, &WeightsPanel::showCounts);
    connect(&document, &Document::opened, this, [this] { m_lists->setCurrentIndex(TensorList); });
    onRowChosen(*m_table, [this](int row) {
        if (m_rows->nameAt(row) != m_tensors.current())
            m_selection.chooseTensor(m_rows->nameAt(row), /*keepsModule=*/true);
    });
    showTensors();
    showCounts();
}

void WeightsPanel::showComparison()
{
    m_lists->setCurrentIndex(ComparisonList);
}

void WeightsPanel::showTensors()
{
    const Snapshot& network = m_document.network();
    m_rows->setSubtree(
        network, network->outline().findNode(m_selection.current().toStdString()).value_or(0));
    m_table->setColumnHidden(TensorTableModel::TiesColumn, !hasTies(*network));
    m_table->setVisible(m_rows->rowCount({}) > 0);
    m_hint->setVisible(m_rows->rowCount({}) == 0);
    showCurrentTensor();
}

void WeightsPanel::toggleTensor()
{
    const QModelIndex box =
        m_table->selectionModel()->selectedRows(TensorTableModel::StateColumn).value(0);
    const bool isChecked = box.data(Qt::CheckStateRole).toInt() == Qt::Checked;
    m_rows->setData(box, isChecked ? Qt::Unchecked : Qt::Checked, Qt::CheckStateRole);
}

void WeightsPanel::showCurrentTensor()
{
    const QModelIndex row = m_rows->indexOf(m_tensors.current());
    if (row.isValid() && !m_table->selectionModel()->isRowSelected(row.row()))
        m_table->selectRow(row.row());
}

void WeightsPanel::showCounts()
{
    const auto titled = [](const QString& title, size_t count) {
        return count == 0 ? title : QString("%1 (%L2)").arg(title).arg(count);
    };
    const auto& findings = m_health.result();
    m_lists->setTabText(HealthList, titled(tr("Health"), findings ? findings->size() : 0));
    m_lists->setTabText(
        ContentsList,
        titled(tr("Also in the file"), m_document.network()->origin().contents.size()));
}

} // namespace moduscope
