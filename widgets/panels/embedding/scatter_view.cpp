#include "widgets/panels/embedding/scatter_view.h"

#include "widgets/common/plain_text.h"

#include <QMouseEvent>
#include <QPainter>
#include <QToolTip>

#include <cmath>

namespace moduscope {

ScatterView::ScatterView(std::function<QString(size_t)> describe)
    : m_describe(std::move(describe))
{
    setObjectName("sampleMap");
    setAccessibleName(tr("Map of the samples"));
    setFocusPolicy(Qt::StrongFocus);
    setContextMenuPolicy(Qt::PreventContextMenu);
    setCursor(Qt::CrossCursor);
    setMinimumSize(6 * fontMetrics().height(), 6 * fontMetrics().height());
}

void ScatterView::setContents(MapPoints points, std::vector<Dot> dots,
                              std::vector<Caption> captions)
{
    m_points = std::move(points);
    m_dots = std::move(dots);
    m_captions = std::move(captions);
    QRectF bounds;
    if (!m_points.empty()) {
        const auto [left, right] = std::ranges::minmax(m_points, {}, &MapPoint::x);
        const auto [top, bottom] = std::ranges::minmax(m_points, {}, &MapPoint::y);
        bounds = QRectF(QPointF(left.x, top.y), QPointF(right.x + 1e-3, bottom.y + 1e-3));
    }
    if (std::exchange(m_bounds, bounds) != bounds) {
        m_zoom = 1;
        m_pan = {};
    }
    redraw();
}

void ScatterView::setMarked(std::optional<size_t> point)
{
    m_marked = point;
    update();
}

QPointF ScatterView::placeOf(size_t point) const
{
    constexpr int margins = 16;
    const double scale = m_zoom
        * std::min((width() - margins) / m_bounds.width(),
                   (height() - margins) / m_bounds.height());
    return (QPointF(m_points[point].x, m_points[point].y) - m_bounds.center()) * scale
        + QRectF(rect()).center() + m_pan;
}

void ScatterView::redraw()
{
    m_drawn = {};
    update();
}

void ScatterView::drawDots(bool isLit)
{
    const double ratio = m_drawn.devicePixelRatio();
    const auto lit = double(std::ranges::count(m_dots, true, &Dot::isLit));
    const double area = m_zoom * width() * height();
    const QRgb faint = palette().color(QPalette::Mid).rgb();
    // Straight into the pixels, as QPainter takes too long over many thousands.
    const double radius = ratio
        * std::clamp(0.12 * std::sqrt(area / (isLit ? lit : double(m_dots.size()))), 0.8,
                     isLit ? 3.4 : 2.0);
    for (size_t point = 0; point < m_points.size(); ++point) {
        if (m_dots[point].isLit != isLit)
            continue;
        const QPointF centre = placeOf(point) * ratio;
        const QRect around =
            QRectF(centre.x() - radius, centre.y() - radius, 2 * radius, 2 * radius).toAlignedRect()
            & m_drawn.rect();
        for (int y = around.top(); y <= around.bottom(); ++y) {
            auto* line = reinterpret_cast<QRgb*>(m_drawn.scanLine(y));
            for (int x = around.left(); x <= around.right(); ++x) {
                if (const QPointF gap = QPointF(x + 0.5, y + 0.5) - centre;
                    QPointF::dotProduct(gap, gap) <= radius * radius)
                    line[x] = isLit ? m_dots[point].colour : faint;
            }
        }
    }
}

void ScatterView::drawCaptions()
{
    QPainter painter(&m_drawn);
    painter.setFont(font());
    painter.setPen(palette().color(QPalette::Text));
    QColor backing = palette().color(QPalette::Base);
    backing.setAlpha(150);
    QRegion taken;
    for (Caption& caption : m_captions) {
        const auto medianBy = [&](float MapPoint::*axis) {
            const auto middle = caption.points.begin() + std::ssize(caption.points) / 2;
            std::ranges::nth_element(caption.points, middle, {},
                                     [&](size_t point) { return m_points[point].*axis; });
            return placeOf(*middle);
        };
        QRect box = fontMetrics().boundingRect(caption.text).adjusted(-3, 0, 3, 0);
        box.moveCenter(QPointF(medianBy(&MapPoint::x).x(), medianBy(&MapPoint::y).y()).toPoint());
        if (taken.intersects(box))
            continue;
        taken += box;
        painter.fillRect(box, backing);
        painter.drawText(box, Qt::AlignCenter | Qt::TextSingleLine, caption.text);
    }
}

void ScatterView::paintEvent(QPaintEvent* /*event*/)
{
    if (m_drawn.size() != size() * devicePixelRatio()) {
        m_drawn = QImage(size() * devicePixelRatio(), QImage::Format_RGB32);
        m_drawn.setDevicePixelRatio(devicePixelRatio());
        m_drawn.fill(palette().color(QPalette::Base));
        // A few lit points matter more than the names.
        const bool areFew = 4 * std::ranges::count(m_dots, true, &Dot::isLit) < std::ssize(m_dots);
        drawDots(false);
        areFew ? drawCaptions() : drawDots(true);
        areFew ? drawDots(true) : drawCaptions();
    }
    QPainter painter(this);
    painter.drawImage(0, 0, m_drawn);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(QPen(palette().text(), 2));
    if (m_marked && *m_marked < m_points.size())
        painter.drawEllipse(placeOf(*m_marked), 6, 6);
    QColor tint = palette().color(QPalette::Highlight);
    painter.setPen(QPen(tint, 1.5));
    tint.setAlpha(40);
    painter.setBrush(tint);
    painter.drawPolygon(m_lasso, Qt::WindingFill);
}

std::optional<size_t> ScatterView::pointNear(QPointF position) const
{
    double least = 8;
    std::optional<size_t> nearest;
    for (size_t point = 0; point < m_points.size(); ++point) {
        // A lit point wins over a faint one that is a little nearer.
        if (const double gap =
                (placeOf(point) - position).manhattanLength() + (m_dots[point].isLit ? 0 : 3);
            gap < least) {
            least = gap;
            nearest = point;
        }
    }
    return nearest;
}

std::vector<size_t> ScatterView::pointsInLasso() const
{
    // One look-up for each point, however many corners the lasso has.
    QImage mask(size(), QImage::Format_Grayscale8);
    mask.fill(Qt::black);
    QPainter painter(&mask);
    painter.setPen(Qt::NoPen);
    painter.setBrush(Qt::white);
    painter.drawPolygon(m_lasso, Qt::WindingFill);
    painter.end();
    std::vector<size_t> inside;
    for (size_t point = 0; point < m_points.size(); ++point) {
        if (const QPoint place = placeOf(point).toPoint();
            mask.valid(place) && mask.constScanLine(place.y())[place.x()] != 0)
            inside.push_back(point);
    }
    return inside;
}

void ScatterView::zoom(double factor, QPointF centre)
{
    factor = std::clamp(m_zoom * factor, 1.0, 200.0) / m_zoom;
    m_zoom *= factor;
    const QPointF fixed = centre - QRectF(rect()).center();
    m_pan = m_zoom < 1.001 ? QPointF() : fixed + (m_pan - fixed) * factor;
    redraw();
}

bool ScatterView::event(QEvent* event)
{
    if (event->type() == QEvent::PaletteChange)
        redraw();
    if (event->type() != QEvent::ToolTip)
        return QWidget::event(event);
    const auto& help = static_cast<QHelpEvent&>(*event);
    const std::optional<size_t> point = pointNear(help.pos());
    QToolTip::showText(help.globalPos(),
                       plainToolTip(point ? m_describe(*point)
                                          : tr("Drag around samples to review them.\nThe wheel "
                                               "zooms, and the right button pans.")),
                       this);
    return true;
}

void ScatterView::keyPressEvent(QKeyEvent* event)
{
    const QPointF centre =
        m_marked && *m_marked < m_points.size() ? placeOf(*m_marked) : QRectF(rect()).center();
    if (event->key() == Qt::Key_Escape)
        emit enclosed({});
    else if (event->key() == Qt::Key_Plus || event->key() == Qt::Key_Minus)
        zoom(event->key() == Qt::Key_Plus ? 1.5 : 1 / 1.5, centre);
    else
        QWidget::keyPressEvent(event);
}

void ScatterView::mousePressEvent(QMouseEvent* event)
{
    m_lastPosition = event->position();
    if (event->button() == Qt::LeftButton)
        m_lasso = QPolygonF({event->position()});
}

void ScatterView::mouseMoveEvent(QMouseEvent* event)
{
    if (!m_lasso.isEmpty()) {
        m_lasso.append(event->position());
        update();
    } else {
        m_pan += event->position() - std::exchange(m_lastPosition, event->position());
        redraw();
    }
}

void ScatterView::mouseReleaseEvent(QMouseEvent* event)
{
    constexpr double slip = 5;
    if (event->button() != Qt::LeftButton || m_lasso.isEmpty())
        return;
    const QSizeF size = m_lasso.boundingRect().size();
    const bool isClick = size.width() + size.height() < slip;
    if (const std::optional<size_t> point = isClick ? pointNear(event->position()) : std::nullopt)
        emit pointChosen(*point);
    else
        emit enclosed(isClick ? std::vector<size_t>() : pointsInLasso());
    m_lasso.clear();
    update();
}

void ScatterView::mouseDoubleClickEvent(QMouseEvent* event)
{
    zoom(0, event->position());
}

void ScatterView::wheelEvent(QWheelEvent* event)
{
    zoom(std::pow(1.002, event->angleDelta().y()), event->position());
}

} // namespace moduscope
