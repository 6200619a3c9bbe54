#include "widgets/panels/dataflow/flow_drawing.h"

#include "model/document/convert.h"
#include "model/graph/program.h"
#include "widgets/common/plain_text.h"

#include <QCoreApplication>
#include <QFontMetrics>

#include <algorithm>

namespace moduscope {
namespace {

using Kind = FlowGraph::Node::Kind;

/// Without the path of the opened module or the scope that it lies in.
QString nameWithin(const FlowGraph& graph, std::optional<size_t> group, const std::string& path)
{
    const std::string prefix = (group ? graph.groups[*group].path : graph.scope.path) + '.';
    return toQt(path.substr(path.starts_with(prefix) ? prefix.size() : 0));
}

struct FlowText {
    Q_DECLARE_TR_FUNCTIONS(FlowText)

public:
    static FlowDrawing::Caption ofPort(const DataflowResult& source, const FlowGraph::Node& node)
    {
        const bool isInput = node.kind == Kind::Input;
        const QString title = isInput ? tr("input") : tr("output");
        if (!node.path.empty())
            return {title, (isInput ? tr("from %1") : tr("to %1")).arg(toQt(node.path))};
        Strings names;
        for (const InputSpec& input : source.network->program().listing().inputs)
            names.push_back(input.name);
        return {title, isInput ? toQt(abridged(names, 3)) : tr("of the model")};
    }

    static FlowDrawing::Caption ofCall(const DataflowResult& source, const FlowGraph::Node& node)
    {
        const Network& network = *source.network;
        const size_t index = network.outline().findNode(node.path).value();
        const Module& module = *network.outline().nodes()[index].module;
        const QString name = nameWithin(source.graph, node.group, node.path);
        const bool canEnter = hasFlowInside(network.outline(), index);

        QStringList facts = {module.isWrapper() ? "ƒ " + toQt(module.op) : toQt(module.type())};
        if (node.isBypassed)
            facts = QStringList{tr("bypassed")};
        if (const int64_t parameters = network.countParameters(index).total; parameters > 0)
            facts << shortCount(parameters);
        if (node.calls > 1)
            facts << tr("call %1 of %2").arg(node.call + 1).arg(node.calls);
        if (node.isIdle)
            facts << tr("did not run");
        return {canEnter ? name + " ▸" : name, facts.join(" · "), canEnter};
    }
};

} // namespace

FlowDrawing drawingOf(std::shared_ptr<const DataflowResult> source, const QFont& font,
                      const Progress& progress)
{
    const QFontMetrics metrics(font);
    const int line = metrics.height();
    const auto fitted = [&](const QString& text) {
        return metrics.elidedText(text.simplified(), Qt::ElideMiddle, 22 * line);
    };

    FlowDrawing drawing{std::move(source)};
    GraphSizes sizes;
    for (const auto& [path, outer] : drawing.graph().groups) {
        const QString type = toQt(drawing.source->network->module(path)->type());
        drawing.groupTitles << fitted("▾ " + nameWithin(drawing.graph(), outer, path) + " · "
                                      + type);
        sizes.groups.push_back({outer, metrics.size(0, drawing.groupTitles.back())});
    }
    for (const FlowGraph::Node& node : drawing.graph().nodes) {
        if (node.group)
            sizes.groups[*node.group].nodes.push_back(sizes.nodes.size());
        FlowDrawing::Caption caption = node.kind == Kind::Call
            ? FlowText::ofCall(*drawing.source, node)
            : FlowText::ofPort(*drawing.source, node);
        caption.title = fitted(caption.title);
        caption.detail = fitted(caption.detail);
        const int text = std::max(metrics.horizontalAdvance(caption.title),
                                  metrics.horizontalAdvance(caption.detail));
        sizes.nodes.emplace_back(text + 2 * line, 2 * line + 8);
        drawing.captions.push_back(std::move(caption));
    }
    for (const FlowGraph::Edge& edge : drawing.graph().edges) {
        constexpr qsizetype mostLines = 3;
        QStringList lines = toQt(edge.shapes);
        if (lines.size() > mostLines)
            lines = lines.first(mostLines - 1) << "…";
        std::ranges::transform(lines, lines.begin(), fitted);
        const QString label = lines.join('\n');
        sizes.edges.push_back({edge.from, edge.to,
                               label.isEmpty() ? QSize() : metrics.size(0, label) + QSize(10, 0)});
        drawing.edgeLabels << label;
    }
    drawing.layout = layOut(sizes, progress);
    return drawing;
}

} // namespace moduscope
