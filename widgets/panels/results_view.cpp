#include "widgets/panels/results_view.h"

#include "model/document/convert.h"
#include "widgets/common/file_dialogs.h"
#include "widgets/common/plain_text.h"
#include "widgets/panels/text_table_model.h"
#include "widgets/plots/confusion_plot.h"

namespace moduscope {
namespace {

TextTableModel::Cell ratioCell(double value)
{
    return {QString::number(value, 'f', 4), true};
}

TextTableModel::Row rowOf(const Report::Row& row)
{
    return {{toQt(row.name)},
            ratioCell(row.precision),
            ratioCell(row.recall),
            ratioCell(row.f1),
            {QString::number(row.support), true}};
}

} // namespace

ResultsView::ResultsView(Reporter& reporter, QWidget* parent)
    : QWidget(parent)
    , m_reporter(reporter)
    , m_summary(plainLabel())
    , m_normalize(new QCheckBox(tr("&Normalise rows")))
    , m_plot(new ConfusionPlot)
    , m_report(new TextTableModel(
          {tr("Class"), tr("Precision"), tr("Recall"), tr("F1"), tr("Support")}, this))
{
    QFont bold = font();
    bold.setBold(true);
    m_summary->setFont(bold);
    m_summary->setObjectName("evaluationSummary");
    m_normalize->setObjectName("normalize");
    auto* save = new QPushButton(tr("Save matrix…"));
    save->setObjectName("saveMatrix");
    auto* copy = new QPushButton(tr("Copy report"));
    copy->setObjectName("copyReport");
    QTableView* table = m_report->createView();
    table->setObjectName("report");
    table->setTextElideMode(Qt::ElideRight);

    auto* splitter = new QSplitter;
    splitter->addWidget(m_plot);
    splitter->addWidget(table);
    splitter->setSizes({5900, 4100});
    auto* controls = new QHBoxLayout;
    controls->addWidget(m_summary, 1);
    controls->addWidget(m_normalize);
    controls->addWidget(save);
    controls->addWidget(copy);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addLayout(controls);
    layout->addWidget(splitter, 1);

    connect(m_normalize, &QCheckBox::toggled, this, &ResultsView::showMatrix);
    connect(save, &QPushButton::clicked, this, [this] {
        askForFolder(this, tr("Save the matrix into"),
                     [this](const QString& folder) { saveMatrix(folder); });
    });
    connect(copy, &QPushButton::clicked, this, [this] {
        QGuiApplication::clipboard()->setText(toQt(m_result->report.text()));
        emit m_reporter.done(tr("Copied the report."), {});
    });
}

void ResultsView::setResult(const std::shared_ptr<const EvaluationResult>& result)
{
    m_result = result;
    setVisible(result != nullptr);
    if (!result)
        return;
    setStale(false);
    showMatrix();

    const Report& report = result->report;
    std::vector<TextTableModel::Row> rows;
    std::ranges::transform(report.classes, std::back_inserter(rows), rowOf);
    rows.push_back({{"accuracy"},
                    {},
                    {},
                    ratioCell(report.accuracy),
                    {QString::number(report.macroAverage.support), true}});
    rows.push_back(rowOf(report.macroAverage));
    rows.push_back(rowOf(report.weightedAverage));
    m_report->setRows(std::move(rows));
}

void ResultsView::setStale(bool stale)
{
    if (!m_result)
        return;
    const QString summary = toQt(m_result->evaluation.summary());
    m_summary->setText(stale ? tr("⚠ Out of date; evaluate again. Before: %1").arg(summary)
                             : summary);
    m_summary->setForegroundRole(stale ? QPalette::PlaceholderText : QPalette::WindowText);
}

void ResultsView::showMatrix()
{
    m_plot->setMatrix({m_result, &m_result->evaluation.matrix}, m_normalize->isChecked());
}

void ResultsView::saveMatrix(const QString& folder)
{
    try {
        emit m_reporter.done(tr("Saved %1.").arg(m_plot->saveInto(folder)), {});
    } catch (const Error& error) {
        emit m_reporter.failed(Problem::from(error));
    }
}

} // namespace moduscope
