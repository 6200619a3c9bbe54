#include "widgets/plots/matrix_figure.h"

#include "model/base/atomic_file.h"
#include "model/base/error.h"
#include "model/eval/report/result_files.h"

#include <QBuffer>
#include <QImage>
#include <QPainter>
#include <QPdfWriter>

#include <algorithm>
#include <array>
#include <cmath>

namespace moduscope {
namespace {

constexpr double gap = 8;
constexpr double titleRoom = 34;

QFont fontOf(double pixels)
{
    QFont font;
    font.setPixelSize(std::max(1, int(pixels)));
    font.setHintingPreference(QFont::PreferNoHinting); // so that widths hold at any scale
    return font;
}

/// Lays out and paints a matrix, in pixels or points.
class Figure {
public:
    Figure(const MatrixDisplay& display, double largestSide)
        : m_display(display)
        , m_colours(display.colours(false))
    {
        const double classes = std::max(1.0, double(display.size()));
        m_cell = std::min(std::max(std::floor(640 / classes), 26.0), largestSide / classes);
        m_cell = m_cell >= 1 ? std::floor(m_cell) : m_cell;
        m_font = fontOf(std::clamp(m_cell * 0.8, 10.0, 13.0));
        const QFontMetricsF metrics(m_font);
        m_stride = int64_t(std::ceil(metrics.height() * 0.95 / m_cell));
        double widest = 0;
        for (const QString& name : display.names()) {
            m_names.append(metrics.elidedText(name.simplified(), Qt::ElideRight, 260));
            widest = std::max(widest, metrics.horizontalAdvance(m_names.back()));
        }
        m_turnsNames = widest + 4 > m_cell * double(m_stride);
        m_nameRoom = std::ceil(m_turnsNames ? widest : metrics.height()) + 2 * gap;
        m_grid = {titleRoom + std::ceil(widest) + 2 * gap, 3 * gap, m_cell * classes,
                  m_cell * classes};
    }

    QSize size() const
    {
        constexpr int barRoom = 140;
        return {int(m_grid.right()) + barRoom, int(m_grid.bottom() + m_nameRoom + titleRoom)};
    }

    void paint(QPainter& painter) const
    {
        painter.fillRect(QRect({}, size()), Qt::white);
        paintCells(painter);
        paintCounts(painter);
        painter.setPen(Qt::black);
        paintNames(painter);
        paintBar(painter);
        title(painter, {titleRoom / 2 + 4, m_grid.center().y()}, QObject::tr("True"), -90);
        title(painter, {m_grid.center().x(), m_grid.bottom() + m_nameRoom + titleRoom / 2 - 4},
              QObject::tr("Predicted"), 0);
    }

private:
    double shareOf(double value) const
    {
        return (value - m_display.lowest()) / (m_display.highest() - m_display.lowest());
    }

    QRectF rectOf(int64_t row, int64_t column) const
    {
        return {m_grid.left() + double(column) * m_cell, m_grid.top() + double(row) * m_cell,
                std::max(m_cell, 1.0), std::max(m_cell, 1.0)};
    }

    static void write(QPainter& painter, QPointF anchor, const QString& text, double angle,
                      Qt::Alignment alignment)
    {
        painter.save();
        painter.translate(anchor);
        painter.rotate(angle);
        painter.drawText(QRectF(), int(alignment | Qt::AlignVCenter) | Qt::TextDontClip, text);
        painter.restore();
    }

    static void title(QPainter& painter, QPointF centre, const QString& text, double angle)
    {
        painter.setFont(fontOf(15));
        write(painter, centre, text, angle, Qt::AlignHCenter);
    }

    void paintCells(QPainter& painter) const
    {
        painter.fillRect(m_grid, m_colours.at(shareOf(0)));
        // Where cells share a pixel, the fullest comes last and stays.
        std::vector<MatrixDisplay::Place> cells = m_display.filled();
        std::ranges::stable_sort(cells, {}, [this](const MatrixDisplay::Place& cell) {
            return m_display.isHidden(cell.row, cell.column)
                ? 0
                : std::abs(m_display.valueAt(cell.row, cell.column));
        });
        for (const auto& [row, column] : cells) {
            painter.fillRect(rectOf(row, column),
                             m_display.isHidden(row, column)
                                 ? Qt::white
                                 : m_colours.at(shareOf(m_display.shadeAt(row, column))));
        }
    }

    void paintCounts(QPainter& painter) const
    {
        if (m_cell < 12)
            return;
        painter.setFont(fontOf(std::min(m_cell / 2.9, 16.0)));
        for (int64_t row = 0; row < m_display.size(); ++row) {
            for (int64_t column = 0; column < m_display.size(); ++column) {
                const QString label = m_display.labelAt(row, column);
                if (label.isEmpty())
                    continue;
                const double value = m_display.shadeAt(row, column);
                QColor ink = m_colours.inkAt(shareOf(value));
                ink.setAlpha(value == 0 ? 90 : 255);
                painter.setPen(ink);
                painter.drawText(rectOf(row, column), Qt::AlignCenter | Qt::TextDontClip, label);
            }
        }
    }

    void paintNames(QPainter& painter) const
    {
        painter.setFont(m_font);
        for (int64_t place = 0; place < m_names.size(); place += m_stride) {
            const QPointF centre = rectOf(place, place).center();
            write(painter, {m_grid.left() - gap, centre.y()}, m_names[place], 0, Qt::AlignRight);
            if (m_turnsNames)
                write(painter, {centre.x(), m_grid.bottom() + gap}, m_names[place], -90,
                      Qt::AlignRight);
            else
                write(painter, {centre.x(), m_grid.bottom() + m_nameRoom / 2}, m_names[place], 0,
                      Qt::AlignHCenter);
        }
    }

    void paintBar(QPainter& painter) const
    {
        const QRectF bar(m_grid.right() + 2 * gap, m_grid.top(), 18,
                         std::min(m_grid.height(), 1000.0));
        QLinearGradient gradient(bar.bottomLeft(), bar.topLeft());
        gradient.setStops(m_colours.stops());
        painter.fillRect(bar, gradient);

        const double rough = (m_display.highest() - m_display.lowest()) / 8;
        const double decade = std::pow(10, std::floor(std::log10(rough)));
        double step = decade * (rough <= 2 * decade ? 2 : rough <= 5 * decade ? 5 : 10);
        if (m_display.style().normalization == Normalization::None)
            step = std::max(step, 1.0);
        painter.setFont(fontOf(12));
        for (auto tick = int(std::ceil(m_display.lowest() / step));
             tick * step <= m_display.highest() * 1.0001; ++tick) {
            const double y = bar.bottom() - shareOf(tick * step) * bar.height();
            painter.drawLine(QLineF(bar.right(), y, bar.right() + 3, y));
            write(painter, {bar.right() + gap, y}, QString::number(tick * step), 0, Qt::AlignLeft);
        }
        title(painter, {bar.right() + 80, bar.center().y()}, m_display.legend(), 90);
    }

    const MatrixDisplay& m_display;
    ColourMap m_colours;
    QStringList m_names;
    QFont m_font;
    double m_cell = 1;
    /// Every so-manyth class is named.
    int64_t m_stride = 1;
    bool m_turnsNames = false;
    double m_nameRoom = 0;
    QRectF m_grid;
};

bool drawPng(const MatrixDisplay& display, QIODevice& device)
{
    constexpr int largestSide = 4000;
    const Figure figure(display, largestSide);
    const int scale = figure.size().width() <= largestSide / 2 ? 2 : 1;
    QImage image(figure.size() * scale, QImage::Format_RGB32);
    QPainter painter;
    if (!painter.begin(&image))
        return false;
    painter.scale(scale, scale);
    figure.paint(painter);
    return painter.end() && image.save(&device, "PNG");
}

bool drawPdf(const MatrixDisplay& display, QIODevice& device)
{
    constexpr int largestSide = 13'800; // readers refuse pages of more than 14,400 points
    const Figure figure(display, largestSide);
    QPdfWriter pdf(&device);
    pdf.setTitle(QObject::tr("Confusion matrix"));
    pdf.setResolution(72);
    pdf.setPageLayout(
        {QPageSize(figure.size(), {}, QPageSize::ExactMatch), QPageLayout::Portrait, QMarginsF()});
    QPainter painter;
    if (!painter.begin(&pdf))
        return false;
    figure.paint(painter);
    return painter.end();
}

} // namespace

void writeMatrix(const MatrixDisplay& display, MatrixFormat format, std::ostream& stream)
{
    if (format == MatrixFormat::Csv) {
        writeMatrixCsv(display.source()->matrix, display.style().normalization, stream);
        return;
    }
    QBuffer buffer;
    buffer.open(QIODevice::WriteOnly);
    if (!(format == MatrixFormat::Png ? drawPng : drawPdf)(display, buffer))
        fail("cannot draw the matrix");
    stream.write(buffer.data().constData(), buffer.size());
}

std::filesystem::path saveMatrixInto(const MatrixDisplay& display, MatrixFormat format,
                                     const std::filesystem::path& folder, const std::string& prefix)
{
    constexpr std::array extensions = {"png", "pdf", "csv"};
    std::filesystem::path path =
        freeMatrixPath(folder, prefix, display.style().normalization != Normalization::None,
                       extensions.at(size_t(format)));
    inContext(path.string(), [&] {
        AtomicFile file(path);
        file.write([&](std::ostream& stream) { writeMatrix(display, format, stream); });
        file.commit();
    });
    return path;
}

} // namespace moduscope
