#include "widgets/common/part_text.h"

#include "model/core/training_state.h"
#include "model/document/convert.h"

#include <QCoreApplication>

#include <unordered_set>

namespace moduscope {
namespace {

struct PartText {
    Q_DECLARE_TR_FUNCTIONS(PartText)
};

QString stateText(const Portion& portion)
{
    switch (portion.state()) {
    case Portion::State::Trainable:
        return PartText::tr("trainable");
    case Portion::State::Frozen:
        return PartText::tr("frozen");
    case Portion::State::Mixed:
        return PartText::tr("%1 trainable").arg(toQt(groupedDigits(portion.trainable)));
    default:
        return PartText::tr("frozen state not recorded");
    }
}

QStringList tiesIn(const Network& network, size_t namesBegin, size_t namesEnd)
{
    constexpr qsizetype mostLines = 4;
    QStringList lines;
    if (!hasTies(network))
        return lines;
    std::unordered_set<TensorId> told;
    for (size_t index = namesBegin; index < namesEnd && lines.size() <= mostLines; ++index) {
        const Outline::TensorName& name = network.outline().tensorNames()[index];
        const Strings aliases = network.outline().aliasesOf(name.name);
        if (!aliases.empty() && told.insert(name.tensor).second)
            lines << PartText::tr("%1 is tied to %2").arg(toQt(name.name), toQt(abridged(aliases)));
    }
    if (lines.size() > mostLines)
        lines.last() = PartText::tr("More tensors are tied.");
    return lines;
}

} // namespace

QString labelOf(const Network& network, const Part& part)
{
    if (part.name)
        return toQt(lastComponent(network.outline().tensorNames()[*part.name].name));
    if (part.node == 0)
        return fromPath(std::filesystem::path(network.origin().fileName()).stem());
    return toQt(lastComponent(network.outline().nodes()[part.node].path));
}

QStringList crumbsTo(const Network& network, size_t node)
{
    const auto crumb = [&](size_t index) { return labelOf(network, {index}).toHtmlEscaped(); };
    QStringList crumbs = {"<b>" + crumb(node) + "</b>"};
    while (node != 0) {
        node = network.outline().nodes()[node].parent;
        crumbs.prepend(QString("<a href='%1'>%2</a>").arg(QString::number(node), crumb(node)));
    }
    return crumbs;
}

QStringList linesAbout(const Breakdown& breakdown, const Part& part)
{
    const Network& network = *breakdown.network();
    const Portion portion = breakdown.of(part);
    const double percent = 100.0 * double(portion.parameters) / double(breakdown.of({}).parameters);
    const QString size = PartText::tr("%1 (%2% of the model), %3")
                             .arg(toQt(counted(portion.parameters, "parameter")),
                                  QString::number(percent, 'g', 3), stateText(portion));
    if (part.name) {
        const Outline::TensorName& name = network.outline().tensorNames()[*part.name];
        const Tensor& value = network.tensor(name.tensor).value;
        return QStringList{toQt(concat(name.name, "  ", value.dtype(), shapeText(value.shape()))),
                           size}
        + tiesIn(network, *part.name, *part.name + 1);
    }
    const Outline::Node& node = network.outline().nodes()[part.node];
    const QString name = part.node == 0 ? labelOf(network, part) : toQt(node.path);
    return QStringList{node.module->qualifiedType.empty() ? name
                                                          : name + "  " + toQt(node.module->type()),
                       size}
    + statisticsAndTies(network, part.node);
}

QStringList statisticsAndTies(const Network& network, size_t node)
{
    const Outline::Node& subtree = network.outline().nodes()[node];
    QStringList lines = tiesIn(network, subtree.tensorsBegin, subtree.tensorsEnd);
    if (const auto state = statisticsState(network, subtree.tensorsBegin, subtree.tensorsEnd);
        state != StatisticsState::None)
        lines.prepend(PartText::tr("Normalisation statistics: %1").arg(toQt(stateName(state))));
    return lines;
}

} // namespace moduscope
