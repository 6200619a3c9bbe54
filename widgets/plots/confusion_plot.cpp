#include "widgets/plots/confusion_plot.h"

#include "model/document/convert.h"
#include "widgets/plots/index_ticker.h"
#include "widgets/plots/matrix_figure.h"

#include <algorithm>

namespace moduscope {

ConfusionPlot::ConfusionPlot(QWidget* parent)
    : HeatMap(parent)
{
    xAxis->setLabel(tr("Predicted"));
    yAxis->setLabel(tr("True"));
    for (QCPAxis* axis : {xAxis, yAxis, colourBar().axis()}) {
        axis->setPadding(2);
        axis->setLabelPadding(2);
        axis->setTickLabelPadding(2);
    }
    axisRect()->setMinimumMargins({2, 8, 2, 2});
    setFocusPolicy(Qt::StrongFocus);
    setAccessibleName(tr("Confusion matrix"));
}

void ConfusionPlot::setMatrix(const std::shared_ptr<const ConfusionMatrix>& matrix, bool normalized)
{
    setDisplay(std::make_shared<IndexedMatrix>(*matrix),
               {normalized ? Normalization::Rows : Normalization::None});
}

void ConfusionPlot::setDisplay(const IndexedMatrixPtr& matrix, const MatrixStyle& style)
{
    const auto display = std::make_shared<const MatrixDisplay>(matrix, style);
    const std::optional<Cell> before = m_selected;
    if (const std::optional<Confusion> cell = selection()) {
        const std::vector<int64_t>& labels = matrix->matrix.labels;
        const auto find = [&](size_t index) {
            const int64_t label = m_display->source()->matrix.labels[index];
            return size_t(std::ranges::find(labels, label) - labels.begin());
        };
        const size_t row = find(cell->row);
        const size_t column = find(cell->column);
        m_selected.reset();
        if (row < labels.size() && column < labels.size())
            m_selected = Cell{display->placeOf(row), display->placeOf(column)};
    }
    m_display = display;

    IndexTicker::install(*xAxis, display->names());
    IndexTicker::install(*yAxis, display->names());
    if (display->style().normalization != Normalization::None)
        colourBar().axis()->setTicker(QSharedPointer<QCPAxisTicker>::create());
    else
        IndexTicker::install(*colourBar().axis(), {});
    colourBar().setLabel(display->legend());

    auto filled = std::make_shared<std::vector<Cell>>();
    filled->reserve(display->filled().size());
    for (const auto& [row, column] : display->filled())
        filled->push_back({row, column});
    const Grid grid{
        .rows = display->size(),
        .columns = display->size(),
        .value = [display](Cell cell) -> std::optional<double> {
            if (display->isHidden(cell.row, cell.column))
                return std::nullopt;
            return display->shadeAt(cell.row, cell.column);
        },
        .label = [display](Cell cell) { return display->labelAt(cell.row, cell.column); },
        .filled = filled,
    };
    applyPalette();
    setGrid(grid, QCPRange(display->lowest(), display->highest()));
    if (m_selected && m_selected != before)
        bringIntoView(*m_selected);
}

std::optional<Confusion> ConfusionPlot::selection() const
{
    if (!m_selected)
        return std::nullopt;
    const size_t row = m_display->classAt(m_selected->row);
    const size_t column = m_display->classAt(m_selected->column);
    return Confusion{row, column, m_display->source()->matrix.at(row, column)};
}

QString ConfusionPlot::describeAt(const QPoint& position) const
{
    const std::optional<Cell> cell = cellNear(position);
    return cell ? m_display->describe(cell->row, cell->column) : QString();
}

QString ConfusionPlot::saveInto(const QString& folder, const QString& prefix) const
{
    return fromPath(
        saveMatrixInto(*m_display, MatrixFormat::Png, toPath(folder), prefix.toStdString()));
}

void ConfusionPlot::applyPalette()
{
    HeatMap::applyPalette();
    if (m_display)
        setColours(m_display->colours(palette().base().color().lightness() < 128));
}

void ConfusionPlot::drawOverlay(QCPPainter& painter) const
{
    HeatMap::drawOverlay(painter);
    if (!m_selected)
        return;
    const QPointF centre = centreOf(*m_selected);
    QRectF box({}, cellSize().expandedTo({9, 9}));
    box.moveCenter(centre);
    // Lines lead to the names. Black under white shows on every colour.
    const QRect area = axisRect()->rect();
    const QList<QLineF> leads = {{double(area.left()), centre.y(), box.left(), centre.y()},
                                 {centre.x(), box.bottom(), centre.x(), double(area.bottom())}};
    painter.setBrush(Qt::NoBrush);
    painter.setPen(QPen(QColor(0, 0, 0, 70), 0));
    painter.drawLines(leads);
    painter.setPen(QPen(QColor(255, 255, 255, 150), 0, Qt::DotLine));
    painter.drawLines(leads);
    painter.setPen(QPen(Qt::black, 4));
    painter.drawRect(box);
    painter.setPen(QPen(Qt::white, 2));
    painter.drawRect(box);
}

} // namespace moduscope
