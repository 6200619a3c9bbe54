#pragma once

#include "widgets/plots/themed_plot.h"

#include <functional>

namespace moduscope {

/// One curve in the unit square, with a dashed straight line to judge it by.
class UnitPlot : public ThemedPlot {
    Q_OBJECT
public:
    struct Curve {
        QString title;
        /// Ascending.
        QVector<double> x;
        QVector<double> y;
        /// The dashed line's height at both ends.
        double referenceStart = 0;
        double referenceEnd = 1;
        /// The tooltip of a point.
        std::function<QString(qsizetype)> describe;
    };
    enum class Shape { Line, Steps, Dots };

    UnitPlot(const QString& xTitle, const QString& yTitle, Shape shape, QWidget* parent = nullptr);

    void setCurve(Curve curve);
    const Curve& curve() const { return m_curve; }
    QString describeAt(const QPoint& position) const override;

protected:
    void applyPalette() override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;

private:
    void showAll();

    Curve m_curve;
    QCPTextElement* m_title;
    QCPGraph* m_reference;
    QCPGraph* m_graph;
};

} // namespace moduscope
