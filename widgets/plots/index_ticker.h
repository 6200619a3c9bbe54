#pragma once

#include <qcustomplot.h>

namespace moduscope {

/// Ticks at whole indices, as many as have room, labelled with names where there are some.
class IndexTicker : public QCPAxisTicker {
public:
    /// Installs one on `axis`.
    static void install(QCPAxis& axis, const QStringList& names);

protected:
    double getTickStep(const QCPRange& range) override;
    QString getTickLabel(double tick, const QLocale& locale, QChar format, int precision) override;

private:
    IndexTicker(const QCPAxis& axis, QStringList names);

    const QCPAxis& m_axis;
    QStringList m_names;
    /// The pixels along the axis that one label takes.
    int m_room = 1;
};

} // namespace moduscope
