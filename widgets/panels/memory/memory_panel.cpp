#include "widgets/panels/memory/memory_panel.h"

#include "model/document/convert.h"
#include "model/document/memory_meter.h"
#include "model/document/tuner.h"
#include "widgets/common/banner.h"
#include "widgets/common/plain_text.h"
#include "widgets/common/plan_settings.h"
#include "widgets/common/tables.h"
#include "widgets/common/text_table_model.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QHeaderView>
#include <QSpinBox>
#include <QTableView>

namespace moduscope {

MemoryPanel::MemoryPanel(MemoryMeter& meter)
    : m_meter(meter)
    , m_batchSize(new QSpinBox)
    , m_length(new QSpinBox)
    , m_precision(new QComboBox)
    , m_optimiser(new QComboBox)
    , m_banner(new Banner)
    , m_total(headingLabel({}, 1.3))
    , m_parts(new TextTableModel({tr("Part"), tr("Size")}, this))
{
    const TrainingSetup& setup = meter.setup();
    for (const auto& [box, name, value] :
         {std::tuple(m_batchSize, "memoryBatchSize", setup.batchSize),
          {m_length, "memoryLength", setup.length}}) {
        box->setObjectName(name);
        box->setRange(1, 1'048'576);
        box->setValue(int(value));
        box->setKeyboardTracking(false);
    }
    // In the orders of Precision and OptimiserKind.
    m_precision->setObjectName("memoryPrecision");
    m_precision->addItems({tr("That of the weights"), tr("Mixed bfloat16"), tr("Mixed float16")});
    m_optimiser->addItems(
        {optimiserTitle(OptimiserKind::AdamW), optimiserTitle(OptimiserKind::Sgd)});
    m_total->setObjectName("memoryTotal");
    QTableView* table = m_parts->createView();
    table->setObjectName("memoryParts");
    table->setAccessibleName(tr("Parts of the memory"));
    table->setItemDelegate(new BarDelegate(table));
    table->horizontalHeader()->hide();
    QLabel* limits = plainLabel(tr("For one step in plain PyTorch, without gradient checkpointing, "
                                   "sharding or the GPU's own overhead."));
    limits->setForegroundRole(QPalette::PlaceholderText);

    auto* row = new QHBoxLayout;
    addLabelled(*row, tr("Batch size"), m_batchSize, tr("Samples in one step on one device"));
    addLabelled(*row, tr("Tokens"), m_length, tr("The length of each text"));
    addLabelled(*row, tr("Precision"), m_precision, tr("Mixed precision is torch.autocast"));
    addLabelled(*row, tr("Optimiser"), m_optimiser, tr("SGD counts with momentum"));
    row->addStretch();
    auto* layout = new QVBoxLayout(this);
    layout->addLayout(row);
    layout->addWidget(m_banner);
    layout->addWidget(m_total);
    layout->addWidget(table, 1);
    layout->addWidget(limits);

    const auto submit = [this] {
        m_meter.setSetup({m_batchSize->value(), m_length->value(),
                          Precision(m_precision->currentIndex()),
                          OptimiserKind(m_optimiser->currentIndex())});
    };
    for (const QSpinBox* box : {m_batchSize, m_length})
        connect(box, &QSpinBox::valueChanged, this, submit);
    for (const QComboBox* box : {m_precision, m_optimiser})
        connect(box, &QComboBox::currentIndexChanged, this, submit);
    connect(&meter, &MemoryMeter::changed, this, &MemoryPanel::showEstimate);
    showEstimate();
}

void MemoryPanel::showEvent(QShowEvent* /*event*/)
{
    m_meter.setOn(true);
}

void MemoryPanel::hideEvent(QHideEvent* /*event*/)
{
    m_meter.setOn(false);
}

void MemoryPanel::showEstimate()
{
    const auto& estimate = m_meter.result();
    m_banner->showNews(m_meter.problem(), {});
    m_total->setForegroundRole(m_meter.isRunning() ? QPalette::PlaceholderText
                                                   : QPalette::WindowText);
    m_total->setText(m_meter.isRunning() ? tr("Estimating…") : QString());
    m_length->setEnabled(!estimate || estimate->length);
    std::vector<TextTableModel::Row> rows;
    if (estimate) {
        m_total->setText(tr("%1 in all, %2")
                             .arg(toQt(bytesText(estimate->total())),
                                  toQt(estimate->scope(m_meter.basis().second))));
        for (const auto& [title, bytes] : estimate->parts())
            rows.push_back(
                {{.text = toQt(title),
                  .fraction = double(bytes) / double(std::max<int64_t>(1, estimate->total()))},
                 {.text = toQt(bytesText(bytes)), .isNumber = true}});
    }
    m_parts->setRows(std::move(rows));
}

} // namespace moduscope
