#include "widgets/evaluation/matrix_page.h"

#include "model/document/convert.h"
#include "model/eval/tasks/tokens/entities.h"
#include "widgets/evaluation/matrix_view.h"
#include "widgets/evaluation/sample_list.h"
#include "widgets/plots/confusion_plot.h"

#include <QVBoxLayout>

namespace moduscope {

MatrixPage::MatrixPage(SampleShelf& shelf, bool showsEntities, QWidget* parent)
    : QWidget(parent)
    , m_showsEntities(showsEntities)
    , m_samples(new SampleList(shelf, "cellSamples"))
    , m_view(new MatrixView(showsEntities ? "entityMatrix" : "matrix", tr("Count"), m_samples))
{
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(0, 3, 0, 0);
    layout->addWidget(m_view);
    connect(m_view, &MatrixView::cellChanged, this, &MatrixPage::listSamples);
    connect(m_samples, &SampleList::chosen, this, &MatrixPage::sampleChosen);
}

void MatrixPage::setRun(const RunPtr& run)
{
    m_run = run;
    if (run)
        m_view->setMatrix(m_showsEntities ? run->entityMatrix : run->matrix);
    else
        listSamples();
}

ConfusionPlot& MatrixPage::plot() const
{
    return m_view->plot();
}

void MatrixPage::listSamples()
{
    const std::optional<Confusion> cell = plot().selection();
    if (!cell || !m_run) {
        m_samples->showHint(tr("Click a cell to see its samples."));
        return;
    }
    const IndexedMatrix& indexed = *plot().display()->source();
    const ConfusionMatrix& matrix = indexed.matrix;
    const Evaluation& evaluation = m_run->evaluation;
    std::vector<SampleModel::Item> items;
    for (const size_t prediction :
         predictionsIn(m_showsEntities ? evaluation.entities->predictions : evaluation.predictions,
                       matrix.labels[cell->row], matrix.labels[cell->column]))
        items.push_back({prediction});

    constexpr size_t longestName = 60;
    const QString heading = tr("%1 → %2: %3")
                                .arg(toQt(shortened(matrix.nameAt(cell->row), longestName)),
                                     toQt(shortened(matrix.nameAt(cell->column), longestName)),
                                     toQt(indexed.amountText(cell->count)));
    m_samples->showSamples(heading, m_run, std::move(items), m_showsEntities);
}

} // namespace moduscope
