#include "widgets/panels/matrix/matrix_panel.h"

#include "model/document/evaluator.h"
#include "model/document/jobs.h"
#include "model/document/reporter.h"
#include "model/document/sample_review.h"
#include "widgets/common/commands.h"
#include "widgets/common/entity_switch.h"
#include "widgets/panels/matrix/threshold_sliders.h"
#include "widgets/plots/confusion_plot.h"
#include "widgets/plots/matrix_view.h"

#include <QVBoxLayout>

namespace moduscope {

MatrixPanel::MatrixPanel(Evaluator& evaluator, SampleReview& review, Jobs& jobs, Reporter& reporter,
                         const Commands& commands)
    : m_evaluator(evaluator)
    , m_review(review)
    , m_commands(commands)
    , m_view(new MatrixView("matrix", tr("Count"), jobs, reporter))
{
    auto* layout = new QVBoxLayout(this);
    layout->addWidget(new EntitySwitch(review));
    layout->addWidget(new ThresholdSliders(evaluator));
    layout->addWidget(m_view, 1);
    setFocusProxy(m_view);

    connect(m_view, &MatrixView::cellChosen, this,
            [this] { m_review.show(SampleReview::Source::Matrix, m_view->cell()); });
    connect(&m_view->plot(), &ConfusionPlot::selectionEntered, this, [this] {
        m_review.chooseFirst();
        m_commands.reveal("samples");
    });
    connect(&review, &SampleReview::changed, this, &MatrixPanel::refresh);
    refresh();
}

void MatrixPanel::refresh()
{
    const RunPtr& run = m_evaluator.result();
    if (!run)
        return;
    const IndexedMatrixPtr& matrix = m_review.showsEntities() ? run->entityMatrix : run->matrix;
    if (const auto& shown = m_view->plot().display(); !shown || shown->source() != matrix)
        m_view->setMatrix(matrix);
    const ReviewRequest& asked = m_review.asked();
    m_view->setCell(asked.source == SampleReview::Source::Matrix ? asked.cell : std::nullopt);
}

} // namespace moduscope
