#include "widgets/panels/sweep/head_map.h"

#include "model/document/convert.h"
#include "widgets/panels/sweep/sweep_text.h"
#include "widgets/plots/index_ticker.h"

#include <map>

namespace moduscope {

namespace {

/// Of paths such as model.layers.3.self_attn, the numbers say most.
QStringList withoutSharedParts(QStringList paths)
{
    const auto areAlike = [&](int part) {
        const QString first = paths.front().section('.', part, part);
        return !first.isEmpty() && !first.front().isDigit()
            && std::ranges::all_of(paths, [&](const QString& path) {
                   return path.contains('.') && path.section('.', part, part) == first;
               });
    };
    for (const int end : {0, -1}) {
        while (areAlike(end)) {
            for (QString& path : paths)
                path = end == 0 ? path.section('.', 1) : path.section('.', 0, -2);
        }
    }
    return paths;
}

} // namespace

HeadMap::HeadMap()
{
    setObjectName("headMap");
    setAccessibleName(tr("The cost of each head"));
    setSquareCells(false);
    xAxis->setLabel(tr("Head"));
    yAxis->setLabel(tr("Block"));
    IndexTicker::install(*xAxis, {});
    HeadMap::applyPalette();
    connect(this, &QCustomPlot::mousePress, this, [this](const QMouseEvent* event) {
        if (const auto found = std::ranges::find(m_cells, cellAt(event->pos()));
            found != m_cells.end())
            emit chosen(found - m_cells.begin());
    });
}

void HeadMap::setSweep(const std::shared_ptr<const Sweep>& sweep)
{
    QStringList modules;
    std::map<std::pair<int64_t, int64_t>, size_t> points;
    // At least a little, so that noise does not take the deepest colours.
    double largest = sweep->perplexity ? *sweep->perplexity / 100 : 1;
    m_cells.clear();
    for (size_t index = 0; index < sweep->paths.size(); ++index) {
        if (index == 0 || sweep->paths[index] != sweep->paths[index - 1])
            modules.append(toQt(sweep->paths[index]));
        if (index >= sweep->points.size())
            continue;
        const Cell& cell = m_cells.emplace_back(Cell{modules.size() - 1, sweep->heads[index]});
        if (const Sweep::Point& point = sweep->points[index]; point.isMeasured()) {
            points[{cell.row, cell.column}] = index;
            largest = std::max(largest, withinPlotLimits(std::abs(sweep->costOf(point))));
        }
    }
    IndexTicker::install(*yAxis, withoutSharedParts(modules));
    colourBar().setLabel(costTitle(*sweep));
    const auto cost = [sweep, points](Cell cell) -> std::optional<double> {
        const auto found = points.find({cell.row, cell.column});
        return found == points.end() ? std::nullopt
                                     : std::optional(sweep->costOf(sweep->points[found->second]));
    };
    const auto describe = [sweep, points](Cell cell) {
        return pointText(*sweep, points.at({cell.row, cell.column}));
    };
    setGrid({modules.size(), std::ranges::max(sweep->heads) + 1, cost, describe},
            QCPRange(-largest, largest));
}

void HeadMap::setCurrent(std::optional<size_t> index)
{
    m_current = index;
    replotSoon();
}

void HeadMap::applyPalette()
{
    HeatMap::applyPalette();
    // One head often costs a hundred times as much as most.
    setColours({palette().base().color().lightness() < 128 ? ColourMap::Kind::DivergingOnDark
                                                           : ColourMap::Kind::DivergingOnLight,
                /*boostsFaint=*/true});
}

void HeadMap::drawOverlay(QCPPainter& painter) const
{
    if (!m_current || *m_current >= m_cells.size())
        return;
    QRectF frame({}, cellSize());
    frame.moveCenter(centreOf(m_cells[*m_current]));
    painter.setPen(QPen(palette().text(), 2));
    painter.setBrush(Qt::NoBrush);
    painter.drawRect(frame);
}

} // namespace moduscope
