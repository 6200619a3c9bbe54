#include "widgets/dialogs/draft_view.h"

#include "model/document/convert.h"
#include "model/document/step_draft.h"
#include "widgets/common/banner.h"
#include "widgets/common/plain_text.h"

#include <QGridLayout>
#include <QPushButton>

namespace moduscope {
namespace {

QString transition(const std::string& before, const std::string& after)
{
    return before == after ? DraftView::tr("%1, unchanged").arg(toQt(before))
                           : toQt(concat(before, " → ", after));
}

QString transition(int64_t before, int64_t after, std::string (*format)(int64_t))
{
    if (before == after)
        return transition(format(before), format(after));
    return toQt(concat(format(before), " → ", format(after), after > before ? "  (+" : "  (−",
                       format(std::abs(after - before)), ')'));
}

QString outputText(const DraftOutputs& outputs)
{
    const OutputChange& change = outputs.change;
    QStringList lines = {
        DraftView::tr("Shape %1")
            .arg(transition(shapesText(change.before.shapes), shapesText(change.after.shapes)))};
    if (const std::optional<double> difference = change.largestDifference) {
        lines << (std::isinf(*difference)
                      ? DraftView::tr("NaN or infinity comes or goes")
                      : DraftView::tr("Largest difference %1, among values up to %2")
                            .arg(*difference, 0, 'g', 3)
                            .arg(change.largestValue, 0, 'g', 3));
    }
    if (!change.before.topClass.empty() && !change.after.topClass.empty())
        lines << DraftView::tr("Top class %1")
                     .arg(transition(change.before.topClass, change.after.topClass));
    lines << DraftView::tr("On %1").arg(outputs.sample);
    return lines.join('\n');
}

} // namespace

DraftView::DraftView(StepDraft& draft, QWidget* parent)
    : QGroupBox(parent)
    , m_draft(draft)
    , m_banner(new Banner)
    , m_summary(plainLabel())
    , m_insist(new QPushButton(tr("&Preview anyway")))
    , m_figures(new QWidget)
{
    m_summary->setObjectName("draftSummary");
    m_insist->setAutoDefault(false);
    auto* grid = new QGridLayout(m_figures);
    grid->setContentsMargins({});
    grid->setColumnStretch(1, 1);
    const auto addFigure = [&](const QString& title, const char* name) {
        QLabel* label = plainLabel();
        label->setObjectName(name);
        const int row = grid->count() / 2;
        grid->addWidget(new QLabel(title), row, 0, Qt::AlignTop);
        grid->addWidget(label, row, 1);
        return label;
    };
    m_parameters = addFigure(tr("Parameters"), "draftParameters");
    m_trainable = addFigure(tr("Trainable"), "draftTrainable");
    m_size = addFigure(tr("Size"), "draftSize");
    m_output = addFigure(tr("Output"), "draftOutput");
    auto* layout = new QVBoxLayout(this);
    layout->addWidget(m_summary);
    layout->addWidget(m_banner);
    layout->addWidget(m_insist, 0, Qt::AlignLeft);
    layout->addWidget(m_figures);
    layout->addStretch();

    connect(m_insist, &QPushButton::clicked, &draft, &StepDraft::insist);
    connect(&draft, &StepDraft::changed, this, &DraftView::refresh);
    refresh();
}

void DraftView::showMistake(const std::exception& mistake)
{
    m_banner->showProblem(Problem::from(mistake));
}

void DraftView::refresh()
{
    // Old figures stay, greyed, so that typing does not make the dialog jump.
    const bool isPending = m_draft.isPending();
    setTitle(isPending ? tr("Preview (trying the step…)") : tr("Preview"));
    for (QWidget* part : std::initializer_list<QWidget*>{m_summary, m_banner, m_insist, m_figures})
        part->setEnabled(!isPending);
    if (isPending)
        return;

    const auto& result = m_draft.result();
    m_summary->setVisible(result != nullptr);
    m_insist->setVisible(result && !result->applied);
    m_figures->setVisible(result && result->applied);
    QStringList warnings;
    if (result && result->applied) {
        const bool touchesAny = std::ranges::count(result->touched.nodes, true) > 0;
        m_summary->setText(toQt(result->applied->summary)
                           + (touchesAny ? QString() : tr(" That changes nothing.")));
        warnings = toQt(result->applied->warnings);
        showSizes(*result);
        showOutputs(*result, warnings);
    } else if (result) {
        m_summary->setText(tr("The selection has %1, and a preview may need as much memory.")
                               .arg(toQt(bytesText(result->selectedBytes))));
    }
    if (const auto& problem = m_draft.problem())
        m_banner->showProblem(*problem);
    else
        m_banner->showWarnings(warnings);
}

void DraftView::showSizes(const DraftResult& result)
{
    const auto& [before, after] = std::tie(result.before, result.after);
    m_parameters->setText(transition(before.count.total, after.count.total, groupedDigits));
    m_trainable->setText(transition(before.count.trainable, after.count.trainable, groupedDigits));
    m_size->setText(transition(before.bytes, after.bytes, bytesText));
}

void DraftView::showOutputs(const DraftResult& result, QStringList& warnings)
{
    const auto& outputs = m_draft.outputs();
    if (!result.network->isRunnable()) {
        m_output->setText(tr("Unknown, as this file cannot run"));
    } else if (outputs.isRunning()) {
        m_output->setText(tr("Running the model…"));
    } else if (outputs.problem()) {
        m_output->setText(tr("The forward pass fails"));
        warnings.prepend(outputs.problem()->message);
    } else if (!outputs.result()) {
        m_output->setText(tr("Unchanged"));
    } else if (outputs.result()->sample.isEmpty()) {
        m_output->setText(tr("Unknown until you choose data or an input"));
    } else {
        m_output->setText(outputText(*outputs.result()));
    }
}

} // namespace moduscope
