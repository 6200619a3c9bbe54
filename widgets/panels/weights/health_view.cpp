#include "widgets/panels/weights/health_view.h"

#include "model/document/convert.h"
#include "model/document/document.h"
#include "model/document/health_check.h"
#include "model/document/module_selection.h"
#include "widgets/common/banner.h"
#include "widgets/common/plain_text.h"
#include "widgets/common/tables.h"
#include "widgets/common/text_table_model.h"

#include <QHeaderView>
#include <QLabel>
#include <QPushButton>
#include <QTableView>
#include <QVBoxLayout>

namespace moduscope {

HealthView::HealthView(Document& document, ModuleSelection& selection, HealthCheck& health)
    : m_document(document)
    , m_selection(selection)
    , m_health(health)
    , m_findings(new TextTableModel({tr("Tensor"), tr("Finding")}, this))
    , m_table(m_findings->createView())
    , m_problem(new Banner)
    , m_hint(hintLabel())
    , m_start(new QPushButton)
{
    m_table->setObjectName("health");
    m_table->horizontalHeader()->setSectionResizeMode(QHeaderView::Stretch);
    m_start->setObjectName("checkHealth");
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addWidget(m_problem);
    layout->addWidget(m_table, 1);
    layout->addWidget(m_hint, 1);
    layout->addWidget(m_start, 1, Qt::AlignHCenter | Qt::AlignTop);

    connect(m_start, &QPushButton::clicked, &health, &HealthCheck::start);
    connect(&health, &HealthCheck::changed, this, &HealthView::refresh);
    onRowChosen(*m_table, [this](int row) { jumpTo(row); });
    refresh();
}

void HealthView::refresh()
{
    const HealthCheck& health = m_health;
    std::vector<TextTableModel::Row> rows;
    for (const Finding& finding : health.result() ? *health.result() : std::vector<Finding>())
        rows.push_back({{toQt(finding.tensor)}, {toQt(finding.text)}});
    m_table->setVisible(!rows.empty());
    m_hint->setVisible(rows.empty());
    m_findings->setRows(std::move(rows));

    const QString kinds = tr("NaN, infinity, all-zero or constant tensors, dead channels, or "
                             "values too large for float16");
    m_hint->setText(health.result()          ? tr("Found no %1.").arg(kinds)
                        : health.isRunning() ? tr("Reading all weights…")
                                             : tr("Look for %1.").arg(kinds));
    m_start->setText(tr("Read all %1").arg(toQt(bytesText(m_document.network()->byteCount()))));
    m_start->setVisible(!health.result() && !health.isRunning());
    m_problem->hide();
    if (const auto& problem = health.problem())
        m_problem->showProblem(*problem);
}

void HealthView::jumpTo(int row)
{
    m_selection.chooseTensor(m_health.result()->at(row).tensor);
}

} // namespace moduscope
