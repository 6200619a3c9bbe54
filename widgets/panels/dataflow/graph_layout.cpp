#include "widgets/panels/dataflow/graph_layout.h"

#include "model/base/process.h"
#include "model/base/temporary_folder.h"

#include <QFile>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QStandardPaths>

#include <fstream>
#include <string>

namespace moduscope {
namespace {

/// An empty table is the one kind of label that has a size without a text and a font.
std::string blankLabel(const QSize& size)
{
    return concat(R"(label=<<table border="0" fixedsize="true" width=")", size.width(),
                  R"(" height=")", size.height(), R"("><tr><td></td></tr></table>>)");
}

std::string clustersIn(const GraphSizes& sizes, std::optional<size_t> outer)
{
    std::string text;
    for (size_t index = outer ? *outer + 1 : 0; index < sizes.groups.size(); ++index) {
        const GraphSizes::Group& group = sizes.groups[index];
        if (group.outer != outer)
            continue;
        text += concat("subgraph cluster", index, " { id=", index, "; labeljust=l;",
                       blankLabel(group.label), ';');
        for (const size_t node : group.nodes)
            text += concat(node, ';');
        text += clustersIn(sizes, index) + '}';
    }
    return text;
}

std::string dotText(const GraphSizes& sizes)
{
    constexpr double pointsPerInch = 72;
    std::string text = "digraph { nodesep=0.3; ranksep=0.2; nslimit=8; mclimit=0.5;"
                       "node [shape=box, fixedsize=true, label=\"\"]; edge [arrowsize=0.7];";
    for (size_t node = 0; node < sizes.nodes.size(); ++node) {
        text += concat(node, " [width=", sizes.nodes[node].width() / pointsPerInch,
                       ", height=", sizes.nodes[node].height() / pointsPerInch, "];");
    }
    for (size_t index = 0; index < sizes.edges.size(); ++index) {
        const GraphSizes::Edge& edge = sizes.edges[index];
        // Neighbours in the list pull hardest, which keeps the main path straight.
        text += concat(edge.from, " -> ", edge.to, " [id=", index,
                       ", weight=", edge.to == edge.from + 1 ? 20 : 1, ']');
        if (!edge.label.isEmpty())
            text += concat(" [", blankLabel(edge.label), ']');
        text += ';';
    }
    return text + clustersIn(sizes, std::nullopt) + '}';
}

/// Graphviz is run and not linked: its licence does not mix with QCustomPlot's.
QJsonObject runDot(const std::string& graph, const Progress& progress)
{
    const QString program = QStandardPaths::findExecutable("dot");
    if (program.isEmpty())
        fail("drawing the graph needs Graphviz's program dot, which is not on the PATH. Install "
             "the package graphviz");
    const TemporaryFolder folder;
    const std::string input = folder.path() / "graph.dot";
    if (!(std::ofstream(input) << graph << std::flush))
        fail("cannot write ", input);

    QByteArray output;
    const auto keep = [&](const std::string& line) { output += QByteArrayView(line); };
    const ProcessEnd end = inContext("cannot run Graphviz's dot", [&] {
        return runProcess({QFile::encodeName(program).toStdString(), "-Tjson0", input}, keep,
                          {progress.stop});
    });
    // Its exit status also reports an edge that it could not route, which placeOf() makes up for.
    const QJsonObject placed = QJsonDocument::fromJson(output).object();
    if (!placed.contains("bb")) {
        throw Error(concat("Graphviz's dot gave no layout",
                           end.failure.empty() ? "" : " (" + end.failure + ')'),
                    end.errorOutput);
    }
    return placed;
}

/// From "x,y".
QPointF pointOf(const QString& text)
{
    return {text.section(',', 0, 0).toDouble(), -text.section(',', 1, 1).toDouble()};
}

QRectF rectAround(const QJsonValue& centre, const QSizeF& size)
{
    QRectF rect({}, size);
    rect.moveCenter(pointOf(centre.toString()));
    return rect;
}

GraphLayout::Edge placeOf(const QJsonObject& placed, const GraphSizes::Edge& edge,
                          const std::vector<QRectF>& nodes)
{
    GraphLayout::Edge place;
    // The tip as "e,x,y", then the points of a chain of Bézier curves.
    const QStringList route = placed["pos"].toString().section(';', 0, 0).split(' ');
    if (route.size() > 1 && route.front().startsWith("e,")) {
        place.tip = pointOf(route.front().sliced(2));
        place.curve.moveTo(pointOf(route[1]));
        for (qsizetype i = 2; i + 2 < route.size(); i += 3)
            place.curve.cubicTo(pointOf(route[i]), pointOf(route[i + 1]), pointOf(route[i + 2]));
    } else { // dot gives up on a route now and then, and the edge must still show
        place.curve.moveTo(nodes[edge.from].center());
        place.tip = nodes[edge.to].center();
        place.curve.lineTo(place.tip);
    }
    if (placed.contains("lp"))
        place.label = rectAround(placed["lp"], edge.label);
    return place;
}

/// From "x,y,x,y".
QRectF boundsOf(const QJsonObject& object)
{
    const QString corners = object["bb"].toString();
    return QRectF(pointOf(corners), pointOf(corners.section(',', 2))).normalized();
}

/// dot lists things in an order of its own. Ours is the number under `key`, which the others lack.
std::vector<QJsonObject> inOurOrder(const QJsonValue& list, const char* key, size_t count)
{
    std::vector<QJsonObject> ordered(count);
    for (const QJsonValueConstRef entry : list.toArray()) {
        const QJsonObject object = entry.toObject();
        bool isNumber = false;
        if (const size_t index = object[key].toString().toULongLong(&isNumber);
            isNumber && index < count)
            ordered[index] = object;
    }
    return ordered;
}

} // namespace

GraphLayout layOut(const GraphSizes& sizes, const Progress& progress)
{
    const QJsonObject placed = runDot(dotText(sizes), progress);
    GraphLayout layout;
    for (const QJsonObject& node : inOurOrder(placed["objects"], "name", sizes.nodes.size()))
        layout.nodes.push_back(rectAround(node["pos"], sizes.nodes[layout.nodes.size()]));
    for (const QJsonObject& edge : inOurOrder(placed["edges"], "id", sizes.edges.size()))
        layout.edges.push_back(placeOf(edge, sizes.edges[layout.edges.size()], layout.nodes));
    for (const QJsonObject& group : inOurOrder(placed["objects"], "id", sizes.groups.size()))
        layout.groups.push_back(boundsOf(group));
    layout.bounds = boundsOf(placed);
    return layout;
}

} // namespace moduscope
