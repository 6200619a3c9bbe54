#include "widgets/panels/probes/cut_table.h"

#include "model/document/convert.h"
#include "model/document/fixed_text.h"
#include "model/document/short_count.h"
#include "model/document/tuner.h"

#include <algorithm>

namespace moduscope {
namespace {

using Cell = TextTableModel::Cell;

QString timeText(const CutCost& cost)
{
    if (cost.stepSeconds == 0)
        return "–";
    const double ms = 1000 * cost.stepSeconds;
    const QString text = ms < 999.5 ? QString::number(ms, 'f', ms < 9.95 ? 1 : 0) + " ms"
                                    : QString::number(cost.stepSeconds, 'f', 2) + " s";
    return cost.isTimeScaled ? "≈ " + text : text;
}

} // namespace

QStringList cutHeaders()
{
    return {QObject::tr("Freeze up to"), QObject::tr("Accuracy"),  QObject::tr("Trainable"),
            QObject::tr("Gradients"),    QObject::tr("Optimiser"), QObject::tr("Activations"),
            QObject::tr("Step time")};
}

std::vector<TextTableModel::Row> cutRows(const ProbeStudy& study, const CutMeter& meter)
{
    std::vector<TextTableModel::Row> rows;
    for (const auto& [cut, outcome] : meter.rows()) {
        TextTableModel::Row row = {{QObject::tr("nothing frozen")}, {}};
        if (!rows.empty()) {
            const size_t probe = rows.size() - 1;
            const double accuracy = study.probes[probe].heldOut.matrix.accuracy();
            const QString title = toQt(cut.title());
            row = {{study.suggestion.probe == probe ? QObject::tr("%1 ★ suggested").arg(title)
                                                    : title},
                   {percentText(accuracy), true}};
        }
        if (const std::optional<CutCost>& cost = outcome.value) {
            row.push_back({shortCount(cost->trainableParameters), true});
            for (const int64_t bytes :
                 {cost->gradientBytes, cost->optimiserBytes, cost->activationBytes})
                row.push_back({toQt(bytesText(bytes)), true});
            row.push_back({timeText(*cost), true});
        }
        const QString missing = outcome.problem ? QObject::tr("failed")
            : meter.isRunning()                 ? QString("…")
                                                : QString();
        row.resize(cutHeaders().size(), Cell{missing, true});
        rows.push_back(std::move(row));
    }
    return rows;
}

QString cutCaption(const CutMeter& meter)
{
    const std::vector<CutMeter::Row>& rows = meter.rows();
    for (const auto& [cut, outcome] : rows) {
        if (outcome.problem)
            return QObject::tr("⚠ No costs at %1: %2")
                .arg(toQt(cut.title()), outcome.problem->message);
    }
    if (!meter.isRunning() && !rows.empty() && !rows.back().cost.value)
        return QObject::tr("Not all costs were measured.");
    QString caption = QObject::tr("Costs of a step of %1 on %2.")
                          .arg(optimiserTitle(meter.options().optimiser),
                               toQt(counted(meter.options().batchSize, "sample")));
    const auto isScaled = [](const CutMeter::Row& row) {
        return row.cost.value && row.cost.value->isTimeScaled;
    };
    if (std::ranges::any_of(rows, isScaled))
        caption += QObject::tr(" ≈ is scaled up from a batch that fits into memory.");
    return caption;
}

} // namespace moduscope
