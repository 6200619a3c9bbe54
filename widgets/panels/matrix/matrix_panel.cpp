#include "widgets/panels/matrix/matrix_panel.h"

#include "model/document/class_folding.h"
#include "model/document/convert.h"
#include "model/document/fixed_text.h"
#include "model/document/sample_review.h"
#include "widgets/common/commands.h"
#include "widgets/common/entity_switch.h"
#include "widgets/common/fields.h"
#include "widgets/common/icons.h"
#include "widgets/common/plain_text.h"
#include "widgets/panels/matrix/threshold_sliders.h"
#include "widgets/plots/confusion_plot.h"
#include "widgets/plots/matrix_view.h"

#include <QComboBox>
#include <QToolButton>
#include <QVBoxLayout>

namespace moduscope {

MatrixPanel::MatrixPanel(Evaluator& evaluator, SampleReview& review, ClassFolding& folding,
                         Jobs& jobs, Reporter& reporter, const Commands& commands)
    : m_evaluator(evaluator)
    , m_review(review)
    , m_folding(folding)
    , m_view(new MatrixView("matrix", tr("Count"), jobs, reporter))
    , m_note(plainLabel())
    , m_grouping(new QComboBox)
    , m_open(new QAction(icon("arrows-expand"), tr("Open the selected groups (Enter)"), this))
    , m_close(new QAction(icon("arrows-collapse"), tr("Close all groups"), this))
{
    m_note->setObjectName("matrixNote");
    m_view->addControl(createGrouping());
    auto* layout = new QVBoxLayout(this);
    layout->addWidget(new EntitySwitch(review));
    layout->addWidget(new ThresholdSliders(evaluator));
    layout->addWidget(m_view, 1);
    layout->addWidget(m_note);
    setFocusProxy(m_view);

    connect(m_view, &MatrixView::cellChosen, this, &MatrixPanel::chooseCell);
    connect(&m_view->plot(), &ConfusionPlot::selectionEntered, this, [this, &commands] {
        if (m_open->isEnabled()) {
            m_open->trigger();
            return;
        }
        m_review.chooseFirst();
        commands.reveal("samples");
    });
    connect(&review, &SampleReview::changed, this, &MatrixPanel::refresh);
    connect(&evaluator, &Evaluator::stateChanged, this, &MatrixPanel::refresh);
    connect(&folding, &ClassFolding::changed, this, [this] {
        m_unfolded.reset();
        refresh();
    });
    refresh();
}

QWidget* MatrixPanel::createGrouping()
{
    using Kind = ClassFolding::Kind;
    m_grouping->addItems({tr("Single classes"), tr("Fold by confusion"), tr("Fold by a file…")});
    m_grouping->setObjectName("classGroups");
    m_grouping->setAccessibleName(tr("Groups of classes"));
    m_open->setObjectName("openGroups");
    m_close->setObjectName("closeGroups");
    auto* row = new QWidget;
    auto* layout = new QHBoxLayout(row);
    layout->setContentsMargins({});
    layout->setSpacing(3);
    layout->addWidget(m_grouping, 1);
    layout->addWidget(iconButtonFor(*m_open));
    layout->addWidget(iconButtonFor(*m_close));
    connect(m_grouping, &QComboBox::activated, this, [this](int index) {
        if (Kind(index) == Kind::None) {
            m_folding.unfold();
        } else if (Kind(index) == Kind::Confusions) {
            m_folding.groupByConfusion();
        } else {
            m_grouping->setCurrentIndex(int(m_folding.kind()));
            askForFile(this, tr("Groups of classes"),
                       tr("Tables and JSON (*.csv *.tsv *.txt *.json *.xlsx)"),
                       [this](const QString& path) { m_folding.load(path); });
        }
    });
    connect(m_open, &QAction::triggered, this, [this] { m_folding.open(selectedGroups()); });
    connect(m_close, &QAction::triggered, &m_folding, &ClassFolding::closeAll);
    return row;
}

void MatrixPanel::refresh()
{
    const RunPtr& run = m_evaluator.result();
    if (!run)
        return;
    const auto& subset = m_review.asked().subset;
    const IndexedMatrixPtr part =
        subset && m_review.result() ? m_review.result()->subsetMatrix : nullptr;
    showMatrix(part ? part : m_review.showsEntities() ? run->entityMatrix : run->matrix);
    m_view->setCell(shownCell());
    m_open->setEnabled(!selectedGroups().empty());
    m_close->setEnabled(m_folding.hasOpenGroups());

    QStringList notes;
    if (const QString cause = m_evaluator.whyStale(*run); !cause.isEmpty() && !run->isTrial())
        notes.append(tr("⚠ Out of date: %1.").arg(cause));
    if (part)
        notes.append(tr("Only %1: %2 of %3 on the diagonal.")
                         .arg(subset->title, toQt(groupedDigits(part->matrix.correct())),
                              toQt(part->amountText(part->total))));
    if (const auto& corrected = run->evaluation.corrected; corrected && !part)
        notes.append(tr("Accuracy %1 with %2, and %3 without.")
                         .arg(run->headline(2), toQt(counted(corrected->labels, "corrected label")),
                              percentText(corrected->accuracyBefore, 2)));
    m_note->setText(notes.join(' '));
    m_note->setVisible(!notes.isEmpty());
}

void MatrixPanel::showMatrix(const IndexedMatrixPtr& matrix)
{
    if (std::exchange(m_unfolded, matrix) == matrix)
        return;
    m_grouping->setCurrentIndex(int(m_folding.kind()));
    m_entries.clear();
    if (m_folding.kind() == ClassFolding::Kind::None) {
        m_view->setMatrix(matrix);
        return;
    }
    FoldedMatrix folded = m_folding.folded(matrix->matrix);
    m_entries = std::move(folded.entries);
    m_view->setMatrix(
        std::make_shared<IndexedMatrix>(std::move(folded.matrix), matrix->unit, matrix->kind));
}

void MatrixPanel::chooseCell()
{
    using Source = SampleReview::Source;
    const Source source =
        m_review.asked().source == Source::Suspects ? Source::Suspects : Source::Matrix;
    const std::optional<ClassPair> cell = m_view->cell();
    if (!cell || m_entries.empty()) {
        m_review.show(source, cell);
        return;
    }
    const FoldedMatrix::Entry& row = m_entries[cell->truth];
    const FoldedMatrix::Entry& column = m_entries[cell->predicted];
    if (!row.isGroup && !column.isGroup) {
        m_review.show(source, ClassPair{row.classes.front(), column.classes.front()});
        return;
    }
    const auto titleOf = [this](const FoldedMatrix::Entry& entry) {
        return entry.isGroup ? toQt(entry.groups.back())
                             : classNameIn(m_unfolded->matrix, entry.classes.front());
    };
    m_review.show(
        source, std::nullopt,
        std::make_shared<ClassBlock>(ClassBlock{titleOf(row) + " → " + titleOf(column),
                                                {row.classes.begin(), row.classes.end()},
                                                {column.classes.begin(), column.classes.end()}}));
}

std::optional<ClassPair> MatrixPanel::shownCell() const
{
    const ReviewRequest& asked = m_review.asked();
    if (asked.comparesRuns() || (!asked.cell && !asked.block))
        return std::nullopt;
    if (m_entries.empty())
        return asked.cell;
    const auto placeOf = [this](const std::set<int64_t>& classes) -> int64_t {
        return std::ranges::find_if(
                   m_entries,
                   [&](const auto& entry) { return std::ranges::equal(entry.classes, classes); })
            - m_entries.begin();
    };
    const ClassBlock block =
        asked.cell ? ClassBlock{{}, {asked.cell->truth}, {asked.cell->predicted}} : *asked.block;
    return ClassPair{placeOf(block.truths), placeOf(block.predicted)};
}

std::vector<Strings> MatrixPanel::selectedGroups() const
{
    std::vector<Strings> groups;
    if (const std::optional<ClassPair> cell = m_view->cell(); cell && !m_entries.empty()) {
        for (const int64_t place : {cell->truth, cell->predicted}) {
            if (m_entries[place].isGroup)
                groups.push_back(m_entries[place].groups);
        }
    }
    return groups;
}

} // namespace moduscope
