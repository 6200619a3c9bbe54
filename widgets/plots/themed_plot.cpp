#include "widgets/plots/themed_plot.h"

#include "widgets/common/plain_text.h"

namespace moduscope {

ThemedPlot::ThemedPlot(QWidget* parent)
    : QCustomPlot(parent)
{
    setMinimumSize(240, 160);
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
    setInteractions(QCP::iRangeDrag | QCP::iRangeZoom);
    setAutoAddPlottableToLegend(false);
    ThemedPlot::applyPalette();
    QCoreApplication::removePostedEvents(this, QEvent::MetaCall); // QCustomPlot's first replot
    m_replotSoon.setSingleShot(true);
    m_replotSoon.callOnTimeout(this, [this] {
        setViewport(rect());
        replot(rpQueuedRefresh);
    });
    // Ticks are made before the layout, but how many fit is known only after it.
    connect(this, &QCustomPlot::afterLayout, this, [this] {
        adjustLayout();
        for (const auto phase : {QCPLayoutElement::upPreparation, QCPLayoutElement::upMargins,
                                 QCPLayoutElement::upLayout})
            plotLayout()->update(phase);
        adjustLayout();
    });
}

bool ThemedPlot::event(QEvent* event)
{
    // QCustomPlot would replot for each of the sizes that a change of layout passes through.
    if (event->type() == QEvent::Resize) {
        replotSoon();
        return true;
    }
    // palette() gives the greyed colours while the widget is disabled.
    if (event->type() == QEvent::PaletteChange || event->type() == QEvent::EnabledChange) {
        applyPalette();
        replotSoon();
    } else if (event->type() == QEvent::ToolTip) {
        const auto* help = static_cast<QHelpEvent*>(event);
        const QString text = describeAt(help->pos());
        QToolTip::showText(help->globalPos(), text.isEmpty() ? text : plainToolTip(text), this);
        return true;
    }
    return QCustomPlot::event(event);
}

void ThemedPlot::applyPalette()
{
    setBackground(palette().brush(QPalette::Base));
    styleAxis(*xAxis);
    styleAxis(*yAxis);
}

void ThemedPlot::styleAxis(QCPAxis& axis) const
{
    const QColor ink = palette().color(QPalette::Text);
    axis.setBasePen(QPen(palette().color(QPalette::Mid)));
    axis.setTickPen(QPen(palette().color(QPalette::Mid)));
    axis.setTickLength(0, 3);
    axis.setSubTicks(false);
    axis.setLabelColor(ink);
    axis.setTickLabelColor(ink);
    axis.setNumberFormat("g"); // or the "e" of a label would be typeset as an exponent
    axis.grid()->setVisible(false);
}

} // namespace moduscope
