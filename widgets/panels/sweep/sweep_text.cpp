#include "widgets/panels/sweep/sweep_text.h"

#include "model/document/convert.h"
#include "model/document/fixed_text.h"

#include <QObject>

namespace moduscope {

QString costTitle(const Sweep& sweep)
{
    return sweep.perplexity ? QObject::tr("Rise in perplexity")
                            : QObject::tr("%1 lost, in points").arg(toQt(sweep.measure()));
}

QString pointText(const Sweep& sweep, size_t index)
{
    const Sweep::Point& point = sweep.points[index];
    const QString cost = sweep.perplexity
        ? QObject::tr("Perplexity %1 → %2")
              .arg(toQt(perplexityText(*sweep.perplexity)), toQt(perplexityText(point.perplexity)))
        : QObject::tr("%1 points lost: %2 fixed, %3 broken")
              .arg(fixedText(sweep.costOf(point), 2), toQt(groupedDigits(point.fixed)),
                   toQt(groupedDigits(point.broken)));
    return toQt(sweep.titleAt(index)) + '\n'
        + (point.isMeasured()
               ? QObject::tr("%1, p = %2").arg(cost, QString::number(point.pValue, 'g', 2))
               : toQt(point.refusal));
}

} // namespace moduscope
