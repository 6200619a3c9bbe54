#pragma once

#include "model/inspect/breakdown.h"

#include <QRectF>
#include <QWidget>

namespace moduscope {

/// Each state has a texture as well as a colour: frozen is hatched, not recorded has a dotted edge,
/// and mixed has a bar along the `trainable` stretches. The label is drawn if it fits.
void paintPortion(QPainter& painter, const QRect& rect, const Portion& portion,
                  const std::vector<QRectF>& trainable, const QString& label,
                  const QPalette& palette);

/// A frame that shows on every fill.
void paintFrame(QPainter& painter, const QRect& rect, Qt::PenStyle style, const QPalette& palette);

/// Explains the fills that a model has a use for.
class MapLegend : public QWidget {
    Q_OBJECT
public:
    explicit MapLegend(QWidget* parent = nullptr);

    void setWhole(const Portion& whole, bool anyDrifts);

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    bool m_hasUnrecorded = false;
    bool m_anyDrifts = false;
};

} // namespace moduscope
