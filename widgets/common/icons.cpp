#include "widgets/common/icons.h"

#include <QFile>
#include <QGuiApplication>
#include <QIconEngine>
#include <QPainter>
#include <QPixmapCache>
#include <QSvgRenderer>

#include <variant>

// Resources in a static library are linked only if something asks for them, and the macro that
// does so cannot stand in a namespace.
static void linkIcons()
{
    Q_INIT_RESOURCE(icons);
}

namespace moduscope {

namespace {

class TintedSvg : public QIconEngine {
public:
    using Tint = std::variant<QPalette::ColorRole, QColor>;

    TintedSvg(QString name, const Tint& tint)
        : m_name(std::move(name))
        , m_tint(tint)
    {
    }

    QIconEngine* clone() const override { return new TintedSvg(m_name, m_tint); }

    void paint(QPainter* painter, const QRect& rect, QIcon::Mode mode, QIcon::State state) override
    {
        painter->drawPixmap(
            rect, pixmap(rect.size() * painter->device()->devicePixelRatio(), mode, state));
    }

    QPixmap pixmap(const QSize& size, QIcon::Mode mode, QIcon::State /*state*/) override
    {
        const QPalette palette = QGuiApplication::palette();
        const auto* role = std::get_if<QPalette::ColorRole>(&m_tint);
        const QColor colour = mode == QIcon::Disabled
            ? palette.color(QPalette::Disabled, QPalette::Text)
            : role != nullptr ? palette.color(*role)
                              : std::get<QColor>(m_tint);
        const int side = std::min(size.width(), size.height());
        const QString key = QString("icon %1 %2 %3").arg(m_name, colour.name()).arg(side);
        QPixmap drawn;
        if (side <= 0 || QPixmapCache::find(key, &drawn))
            return drawn;

        linkIcons();
        QFile file(":/icons/" + m_name + ".svg");
        if (!file.open(QIODevice::ReadOnly))
            qWarning("There is no icon %s.", qPrintable(m_name));
        drawn = QPixmap(side, side);
        drawn.fill(Qt::transparent);
        QPainter painter(&drawn);
        QSvgRenderer(file.readAll().replace("currentColor", colour.name().toLatin1()))
            .render(&painter);
        painter.end();
        QPixmapCache::insert(key, drawn);
        return drawn;
    }

private:
    QString m_name;
    Tint m_tint;
};

} // namespace

QIcon icon(const QString& name, QPalette::ColorRole role)
{
    return QIcon(new TintedSvg(name, role));
}

QIcon icon(const QString& name, const QColor& colour)
{
    return QIcon(new TintedSvg(name, colour));
}

IconView::IconView(int side, const QIcon& icon)
    : m_icon(icon)
{
    setFixedSize(side, side);
}

void IconView::setIcon(const QIcon& icon)
{
    m_icon = icon;
    update();
}

void IconView::paintEvent(QPaintEvent* /*event*/)
{
    QPainter painter(this);
    m_icon.paint(&painter, rect());
}

} // namespace moduscope
