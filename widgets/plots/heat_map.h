#pragma once

#include "widgets/common/colour_map.h"
#include "widgets/plots/themed_plot.h"

#include <functional>
#include <memory>
#include <optional>
#include <vector>

namespace moduscope {

/// A grid of values in viridis, with a colour bar, zoom and pan. Row 0 is at the top.
///
/// QCPColorMap drops cells when there are more than pixels, so it is given only the part in
/// view, reduced to the maxima of blocks. NaN is magenta and infinity red.
class HeatMap : public ThemedPlot {
    Q_OBJECT
public:
    struct Cell {
        int64_t row = 0;
        int64_t column = 0;

        bool operator==(const Cell&) const = default;
    };
    /// A block of cells that is a picture of its own.
    struct Tile {
        Cell corner;
        int64_t rows = 0;
        int64_t columns = 0;
        QString caption;
    };
    struct Grid {
        int64_t rows = 0;
        int64_t columns = 0;
        /// Nothing for a cell that is left empty.
        std::function<std::optional<double>(Cell)> value;
        /// The tooltip of a cell that has a value.
        std::function<QString(Cell)> describe;
        /// If set, drawn into the cells whenever they are large enough.
        std::function<QString(Cell)> label;
        /// Blocks keep the value that is farthest from 0, for values whose sign is incidental.
        bool keepsExtremes = false;
        std::vector<Tile> tiles;
        /// If not null, it shows through every tile.
        QImage backdrop;
        /// If set, all other cells are 0, and are not read to fill the view. The values must be
        /// finite, and blocks keep the extremes.
        std::shared_ptr<const std::vector<Cell>> filled;
    };

    explicit HeatMap(QWidget* parent = nullptr);

    /// Keeps the zoom if the size stays the same. The colours span the finite values unless a
    /// range is given.
    void setGrid(Grid grid, std::optional<QCPRange> range = std::nullopt);
    void setColours(const ColourMap& colours);
    void resetZoom();
    /// Leaves margins so that the whole grid has square cells. Otherwise it fills the widget.
    void setSquareCells(bool square) { m_squareCells = square; }

    QCPColorScale& colourBar() const { return *m_colourBar; }
    /// Nothing outside the grid.
    std::optional<Cell> cellAt(const QPoint& position) const;
    QPointF centreOf(Cell cell) const;
    QString describeAt(const QPoint& position) const override;

signals:
    /// A double click while there is no zoom for it to undo.
    void cellActivated(moduscope::HeatMap::Cell cell);

protected:
    void applyPalette() override;
    void adjustLayout() override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    /// Draws over the colours.
    virtual void drawOverlay(QCPPainter& painter) const;
    /// In pixels, at the present zoom.
    QSizeF cellSize() const;

private:
    class Overlay;
    /// The cells of one axis that are in view, and how many of them make one block.
    struct Span {
        int64_t first = 0;
        int64_t end = 0;
        int64_t step = 1;

        int blocks() const { return int((end - first + step - 1) / step); }
        bool operator==(const Span&) const = default;
    };

    static Span spanOf(const QCPAxis& axis, int64_t cells, int pixels);
    QCPRange finiteRange() const;
    std::optional<double> blockMaximum(Cell corner) const;
    void fillView();
    void fillSparsely(QCPColorMapData& blocks) const;
    void drawTiles(QCPPainter& painter) const;

    Grid m_grid;
    QCPColorMap* m_map;
    QCPColorScale* m_colourBar;
    std::optional<ColourMap> m_colours;
    bool m_squareCells = true;
    Span m_rows;
    Span m_columns;
    /// The top left cells of the blocks in view that hold an infinity.
    std::vector<Cell> m_infinities;
};

} // namespace moduscope
