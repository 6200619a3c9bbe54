#include "widgets/plots/matrix_view.h"

#include "model/document/convert.h"
#include "widgets/common/fields.h"
#include "widgets/common/file_dialogs.h"
#include "widgets/common/icons.h"
#include "widgets/common/plain_text.h"
#include "widgets/common/sorted_table.h"
#include "widgets/common/tables.h"
#include "widgets/plots/confusion_plot.h"
#include "widgets/plots/matrix_controls.h"

#include <QHeaderView>
#include <QLineEdit>
#include <QMenu>
#include <QScopedValueRollback>
#include <QTabWidget>
#include <QTableView>
#include <QToolButton>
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

MatrixView::MatrixView(const char* name, const QString& rankHeader, Jobs& jobs, Reporter& reporter,
                       QWidget* other)
    : m_jobs(jobs)
    , m_reporter(reporter)
    , m_plot(new ConfusionPlot)
    , m_controls(new MatrixControls)
    , m_search(newField("classSearch", tr("Find a class")))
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

    auto* saving = new QMenu(tr("Save the matrix"), this);
    saving->setIcon(icon("download"));
    saving->menuAction()->setObjectName("saveMatrix");
    saving->addAction(tr("&Matrix as PNG…"), this, [this] { save(MatrixFormat::Png); });
    saving->addAction(tr("Matrix as P&DF…"), this, [this] { save(MatrixFormat::Pdf); });
    saving->addAction(tr("Matrix as CS&V…"), this, [this] { save(MatrixFormat::Csv); });
    QToolButton* saveButton = iconButtonFor(*saving->menuAction());
    saveButton->setPopupMode(QToolButton::InstantPopup);
    auto* searchRow = new QHBoxLayout;
    searchRow->addWidget(m_search, 1);
    if (other == nullptr)
        searchRow->addWidget(saveButton);

    auto* ranking = new QWidget;
    auto* rankingLayout = new QVBoxLayout(ranking);
    rankingLayout->setContentsMargins({});
    rankingLayout->setSpacing(4);
    rankingLayout->addLayout(searchRow);
    rankingLayout->addWidget(m_found);
    rankingLayout->addWidget(m_rankingView, 1);
    auto* side = new QWidget;
    auto* layout = new QVBoxLayout(side);
    layout->setContentsMargins({});
    layout->setSpacing(4);
    layout->addWidget(m_controls);
    if (other != nullptr) {
        auto* tabs = new QTabWidget;
        tabs->setObjectName("changeTabs");
        tabs->setDocumentMode(true);
        tabs->setCornerWidget(saveButton);
        tabs->addTab(other, tr("Classes"));
        tabs->addTab(ranking, tr("Confusions"));
        rankingLayout->setContentsMargins(0, 4, 0, 0);
        layout->addWidget(tabs, 1);
    } else {
        layout->addWidget(ranking, 1);
    }
    addWidget(m_plot);
    addWidget(side);
    setSizes({6600, 3400});
    setFocusProxy(m_plot);
    setChildrenCollapsible(false);

    connect(m_controls, &MatrixControls::changed, this,
            [this] { m_plot->setDisplay(m_matrix, m_controls->matrixStyle()); });
    connect(m_search, &QLineEdit::textChanged, this, &MatrixView::search);
    connect(m_search, &QLineEdit::returnPressed, this, &MatrixView::jumpToNextMatch);

    connect(m_plot, &ConfusionPlot::selectionMoved, this, [this] {
        markRankedRow();
        if (!m_isSettingCell)
            emit cellChosen();
    });
    onRowChosen(*m_rankingView, [this](int row) {
        const Confusion& cell = m_ranked[m_ranking->itemAt(row)];
        if (!m_isMarking)
            m_plot->jumpTo(cell.row, cell.column);
    });
}

void MatrixView::addControl(QWidget* control)
{
    qobject_cast<QBoxLayout*>(m_controls->parentWidget()->layout())->insertWidget(1, control);
}

void MatrixView::setMatrix(const IndexedMatrixPtr& matrix)
{
    m_matrix = matrix;
    m_controls->adaptTo(*matrix);
    m_plot->setDisplay(matrix, m_controls->matrixStyle());
    search();
}

std::optional<ClassPair> MatrixView::cell() const
{
    const std::optional<Confusion> selected = m_plot->selection();
    if (!selected)
        return std::nullopt;
    return ClassPair{m_matrix->matrix.labels[selected->row],
                     m_matrix->matrix.labels[selected->column]};
}

void MatrixView::setCell(const std::optional<ClassPair>& cell)
{
    if (!m_matrix || cell == this->cell())
        return;
    const QScopedValueRollback setting(m_isSettingCell, true);
    const std::vector<int64_t>& labels = m_matrix->matrix.labels;
    const auto indexOf = [&labels](int64_t id) {
        return size_t(std::ranges::find(labels, id) - labels.begin());
    };
    if (cell && indexOf(cell->truth) < labels.size() && indexOf(cell->predicted) < labels.size())
        m_plot->jumpTo(indexOf(cell->truth), indexOf(cell->predicted));
    else
        m_plot->clearSelection();
}

void MatrixView::save(MatrixFormat format)
{
    using Kind = IndexedMatrix::Kind;
    const char* prefix = m_matrix->kind == Kind::Counts ? ""
        : m_matrix->kind == Kind::Entities              ? "Entity_"
                                                        : "Difference_";
    askForFolder(this, tr("Save the matrix into"),
                 [this, display = m_plot->display(), format, prefix](const QString& folder) {
                     saveInBackground(m_jobs, m_reporter, [=](const Progress&) {
                         return fromPath(saveMatrixInto(*display, format, toPath(folder), prefix));
                     });
                 });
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
