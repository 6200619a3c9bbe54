#include "widgets/dataflow/graph_layout.h"

#include "model/core/error.h"
#include "model/core/text.h"

#include <QScopeGuard>

#include <gvc.h>

#include <memory>
#include <mutex>
#include <string>

namespace moduscope {
namespace {

std::string dotText(const GraphSizes& sizes)
{
    constexpr double pointsPerInch = 72;
    std::string text = "digraph { nodesep=0.3; ranksep=0.2; nslimit=8; mclimit=0.5;"
                       "node [shape=box, fixedsize=true, label=\"\"]; edge [arrowsize=0.7];";
    for (size_t node = 0; node < sizes.nodes.size(); ++node) {
        text += concat(node, " [width=", sizes.nodes[node].width() / pointsPerInch,
                       ", height=", sizes.nodes[node].height() / pointsPerInch, "];");
    }
    for (const GraphSizes::Edge& edge : sizes.edges) {
        // Neighbours in the list pull hardest, which keeps the main path straight.
        text +=
            concat(edge.from, " -> ", edge.to, " [weight=", edge.to == edge.from + 1 ? 20 : 1, ']');
        // An empty table is the one kind of label that has a size without a text and a font.
        if (!edge.label.isEmpty()) {
            text +=
                concat(R"( [label=<<table border="0" fixedsize="true" width=")", edge.label.width(),
                       R"(" height=")", edge.label.height(), R"("><tr><td></td></tr></table>>])");
        }
        text += ';';
    }
    return text + '}';
}

QPointF pointOf(const pointf& point)
{
    return {point.x, -point.y};
}

QRectF rectAround(const pointf& centre, const QSizeF& size)
{
    QRectF rect({}, size);
    rect.moveCenter(pointOf(centre));
    return rect;
}

GraphLayout::Edge placeOf(Agedge_t* edge, const QSize& label)
{
    GraphLayout::Edge place;
    if (const splines* route = ED_spl(edge); route != nullptr && route->size > 0) {
        const bezier& curve = route->list[0];
        place.curve.moveTo(pointOf(curve.list[0]));
        for (size_t i = 1; i + 2 < size_t(curve.size); i += 3) {
            place.curve.cubicTo(pointOf(curve.list[i]), pointOf(curve.list[i + 1]),
                                pointOf(curve.list[i + 2]));
        }
        place.tip = curve.eflag != 0 ? pointOf(curve.ep) : place.curve.currentPosition();
    } else { // dot gives up on a route now and then, and the edge must still show
        place.curve.moveTo(pointOf(ND_coord(agtail(edge))));
        place.tip = pointOf(ND_coord(aghead(edge)));
        place.curve.lineTo(place.tip);
    }
    if (const textlabel_t* text = ED_label(edge))
        place.label = rectAround(text->pos, label);
    return place;
}

} // namespace

GraphLayout layOut(const GraphSizes& sizes)
{
    // Graphviz keeps its state in globals, and every window has workers of its own.
    static std::mutex mutex;
    const std::scoped_lock lock(mutex);
    static const std::unique_ptr<GVC_t, decltype(&gvFreeContext)> context(gvContext(),
                                                                          gvFreeContext);
    agseterr(AGMAX); // or it would print warnings

    const std::unique_ptr<Agraph_t, decltype(&agclose)> graph(agmemread(dotText(sizes).c_str()),
                                                              agclose);
    if (!graph || gvLayout(context.get(), graph.get(), "dot") != 0)
        fail("Graphviz could not lay out the graph; its plug-in for dot may be missing");
    const auto freeLayout = qScopeGuard([&] { gvFreeLayout(context.get(), graph.get()); });

    GraphLayout layout;
    std::vector<Agnode_t*> nodes;
    for (const QSize& size : sizes.nodes) {
        nodes.push_back(agnode(graph.get(), std::to_string(nodes.size()).data(), 0));
        layout.nodes.push_back(rectAround(ND_coord(nodes.back()), size));
    }
    for (const GraphSizes::Edge& edge : sizes.edges) {
        layout.edges.push_back(
            placeOf(agedge(graph.get(), nodes[edge.from], nodes[edge.to], nullptr, 0), edge.label));
    }
    const boxf& bounds = GD_bb(graph.get());
    layout.bounds = QRectF(pointOf(bounds.LL), pointOf(bounds.UR)).normalized();
    return layout;
}

} // namespace moduscope
