#include "widgets/evaluation/matrix_view.h"

#include "model/document/convert.h"
#include "widgets/common/fields.h"
#include "widgets/common/plain_text.h"
#include "widgets/common/tables.h"
#include "widgets/evaluation/matrix_controls.h"
#include "widgets/evaluation/sorted_table.h"
#include "widgets/plots/confusion_plot.h"

#include <QHeaderView>
#include <QLineEdit>
#include <QScopedValueRollback>
#include <QTableView>
#include <QVBoxLayout>

#include <algorithm>

namespace moduscope {
namespace {

/// A class whose id or whole name is the text comes before those that only contain it.
std::vector<size_t> classesMatching(const ConfusionMatrix& matrix, const QString& text)
{
    std::vector<size_t> exact;
    std::vector<size_t> partial;
    const QString wanted = QString(text).replace('_', ' ');
    for (size_t index = 0; index < matrix.size(); ++index) {
        const QString name = toQt(matrix.nameAt(index)).replace('_', ' ');
        if (name.compare(wanted, Qt::CaseInsensitive) == 0
            || QString::number(matrix.labels[index]) == text)
            exact.push_back(index);
        else if (!matrix.names.empty() && name.contains(wanted, Qt::CaseInsensitive))
            partial.push_back(index);
    }
    exact.insert(exact.end(), partial.begin(), partial.end());
    return exact;
}

} // namespace

MatrixView::MatrixView(const char* name, const QString& rankHeader, QWidget* detail,
                       QWidget* parent)
    : QSplitter(parent)
    , m_plot(new ConfusionPlot)
    , m_controls(new MatrixControls)
    , m_search(newField("classSearch", tr("Find a class by name or id")))
    , m_found(plainLabel())
    , m_ranking(new SortedTable({tr("True"), tr("Predicted"), rankHeader}, this))
    , m_rankingView(m_ranking->createView("confusions", tr("Worst confusions")))
{
    m_plot->setObjectName(name);
    m_search->setClearButtonEnabled(true);
    m_search->setAccessibleName(m_search->placeholderText());
    m_found->setObjectName("classesFound");
    m_found->setForegroundRole(QPalette::PlaceholderText);
    m_rankingView->horizontalHeader()->setSectionResizeMode(1, QHeaderView::Stretch);

    auto* finder = new QWidget;
    auto* layout = new QVBoxLayout(finder);
    layout->setContentsMargins({});
    layout->setSpacing(3);
    layout->addWidget(m_controls);
    layout->addWidget(m_search);
    layout->addWidget(m_found);
    layout->addWidget(m_rankingView, 1);
    auto* side = new QSplitter(Qt::Vertical);
    side->addWidget(finder);
    side->addWidget(detail);
    side->setSizes({4900, 5100});
    addWidget(m_plot);
    addWidget(side);
    setSizes({6500, 3500});
    setChildrenCollapsible(false);

    connect(m_controls, &MatrixControls::changed, this,
            [this] { m_plot->setDisplay(m_matrix, m_controls->matrixStyle()); });
    connect(m_search, &QLineEdit::textChanged, this, &MatrixView::search);
    connect(m_search, &QLineEdit::returnPressed, this, &MatrixView::jumpToNextMatch);
    connect(m_plot, &ConfusionPlot::selectionEntered, detail, qOverload<>(&QWidget::setFocus));
    connect(m_plot, &ConfusionPlot::selectionMoved, this, [this] {
        markRankedRow();
        emit cellChanged();
    });
    onRowChosen(*m_rankingView, [this](int row) {
        const Confusion& cell = m_ranked[m_ranking->itemAt(row)];
        if (!m_isMarking)
            m_plot->jumpTo(cell.row, cell.column);
    });
}

void MatrixView::setMatrix(const IndexedMatrixPtr& matrix)
{
    m_matrix = matrix;
    m_controls->adaptTo(*matrix);
    m_plot->setDisplay(matrix, m_controls->matrixStyle());
    search();
    emit cellChanged();
}

void MatrixView::search()
{
    const QString text = m_search->text().trimmed();
    const bool isDifference = m_matrix->kind == IndexedMatrix::Kind::Difference;
    m_jumps = 0;
    m_matches.clear();
    m_ranked = m_matrix->confusions;
    if (text.isEmpty()) {
        const QString worst =
            isDifference ? tr("Confusions that changed most") : tr("Worst confusions");
        const QString none = isDifference ? tr("No confusion has changed") : tr("No confusions");
        m_found->setText(m_ranked.empty() ? none : worst);
    } else {
        m_matches = classesMatching(m_matrix->matrix, text);
        std::vector<bool> isMatch(m_matrix->matrix.size());
        for (const size_t index : m_matches)
            isMatch[index] = true;
        std::erase_if(m_ranked, [&isMatch](const Confusion& cell) {
            return !isMatch[cell.row] && !isMatch[cell.column];
        });
        m_found->setText(m_matches.empty()
                             ? tr("No such class")
                             : tr("Confusions of %1. Enter jumps.")
                                   .arg(toQt(counted(std::ssize(m_matches), "class", "classes"))));
    }
    m_ranking->setItems(
        m_ranked.size(),
        [matrix = m_matrix, cells = m_ranked, isDifference](size_t item, int column) {
            using Cell = SortedTable::Cell;
            const auto& [truth, predicted, count] = cells[item];
            if (column < 2)
                return Cell{toQt(matrix->matrix.nameAt(column == 0 ? truth : predicted))};
            return isDifference ? Cell::change(double(count), 0) : Cell::count(count);
        });
    markRankedRow();
}

void MatrixView::jumpToNextMatch()
{
    if (m_matches.empty())
        return;
    const size_t index = m_matches[m_jumps++ % m_matches.size()];
    m_plot->jumpTo(index, index);
}

void MatrixView::markRankedRow()
{
    const QScopedValueRollback marking(m_isMarking, true);
    const std::optional<Confusion> selected = m_plot->selection();
    const auto found = std::ranges::find_if(m_ranked, [&selected](const Confusion& cell) {
        return selected && cell.row == selected->row && cell.column == selected->column;
    });
    if (found == m_ranked.end())
        m_rankingView->clearSelection();
    else
        m_rankingView->setCurrentIndex(
            m_ranking->index(m_ranking->rowOf(found - m_ranked.begin()), 0));
}

} // namespace moduscope
