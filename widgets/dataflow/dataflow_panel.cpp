#include "widgets/dataflow/dataflow_panel.h"

#include "model/document/convert.h"
#include "model/document/workspace.h"
#include "widgets/common/banner.h"
#include "widgets/common/plain_text.h"
#include "widgets/dataflow/flow_view.h"
#include "widgets/map/part_text.h"
#include "widgets/tree/tree_panel.h"

#include <QBoxLayout>
#include <QLabel>
#include <QScopedValueRollback>
#include <QSignalBlocker>
#include <QSpinBox>
#include <QToolButton>

#include <algorithm>

namespace moduscope {
namespace {

bool hasCallOf(const FlowGraph& graph, const std::string& path)
{
    return std::ranges::any_of(graph.nodes, [&](const FlowGraph::Node& node) {
        return node.kind == FlowGraph::Node::Kind::Call && node.path == path;
    });
}

} // namespace

DataflowPanel::DataflowPanel(Workspace& workspace, TreePanel& tree, QWidget* parent)
    : QWidget(parent)
    , m_workspace(workspace)
    , m_tree(tree)
    , m_flow(workspace.document, workspace.data, workspace.jobs)
    , m_view(new FlowView)
    , m_breadcrumb(new QLabel)
    , m_call(new QSpinBox)
    , m_banner(new Banner)
    , m_note(plainLabel())
{
    m_breadcrumb->setObjectName("flowBreadcrumb");
    m_breadcrumb->setTextFormat(Qt::RichText);
    m_breadcrumb->setTextInteractionFlags(Qt::LinksAccessibleByMouse);
    m_breadcrumb->setMinimumWidth(1);
    m_call->setObjectName("flowCall");
    m_call->setAccessibleName(tr("Call"));
    m_call->setPrefix(tr("call "));
    m_call->hide();
    m_banner->setObjectName("flowProblem");
    m_note->setObjectName("flowNote");

    auto* top = new QHBoxLayout;
    const auto addButton = [&](const char* name, const QString& text, const QString& help,
                               const auto& action) {
        auto* button = new QToolButton;
        button->setObjectName(name);
        button->setText(text);
        button->setToolTip(help);
        button->setAccessibleName(help.section(" (", 0, 0));
        button->setFocusPolicy(Qt::TabFocus);
        connect(button, &QToolButton::clicked, this, action);
        top->addWidget(button);
        return button;
    };
    m_up = addButton("flowUp", tr("Up"), tr("Show the graph around this one (Backspace)"),
                     [this] { goUp(); });
    top->addWidget(m_breadcrumb, 1);
    top->addWidget(m_call);
    addButton("flowZoomOut", "−", tr("Zoom out (−, Ctrl+wheel)"), [this] { m_view->zoomBy(0.8); });
    addButton("flowZoomIn", "+", tr("Zoom in (+, Ctrl+wheel)"), [this] { m_view->zoomBy(1.25); });
    addButton("flowFit", tr("Fit"), tr("Show the whole graph (0)"), [this] { m_view->showAll(); });
    auto* layout = new QVBoxLayout(this);
    layout->addLayout(top);
    layout->addWidget(m_banner);
    layout->addWidget(m_view, 1);
    layout->addWidget(m_note);

    connect(&m_flow, &Dataflow::changed, this, &DataflowPanel::layOutResult);
    connect(&workspace.preview, &Preview::focusChanged, this, &DataflowPanel::followFocus);
    connect(&workspace.document, &Document::edited, this, [this] {
        if (isVisible())
            m_view->setNetwork(m_workspace.document.network());
    });
    connect(&tree, &TreePanel::selectionChanged, this, &DataflowPanel::showSelection);
    connect(m_view, &FlowView::chosen, this, &DataflowPanel::choose);
    connect(m_view, &FlowView::entered, &m_flow, &Dataflow::setScope);
    connect(m_view, &FlowView::upRequested, this, &DataflowPanel::goUp);
    connect(m_breadcrumb, &QLabel::linkActivated, this, [this](const QString& node) {
        const Outline& outline = m_view->drawing()->source->network->outline();
        goTo(toQt(outline.nodes().at(node.toULongLong()).path));
    });
    connect(m_call, &QSpinBox::valueChanged, this, [this](int call) {
        m_flow.setScope({m_flow.scope().path, size_t(call - 1)});
    });
}

void DataflowPanel::showEvent(QShowEvent* /*event*/)
{
    m_flow.setActive(true);
    if (const Snapshot& network = m_workspace.document.network())
        m_view->setNetwork(network);
    showSelection();
}

void DataflowPanel::hideEvent(QHideEvent* /*event*/)
{
    m_flow.setActive(false);
}

void DataflowPanel::followFocus()
{
    if (!m_isChoosing) {
        const std::string focus = m_workspace.preview.focus().toStdString();
        const Outline& outline = m_workspace.document.network()->outline();
        const auto node = outline.findNode(focus);
        const auto& shown = m_flow.result();
        // A leaf that is in view keeps the graph, which may be of a later call.
        if (!node || hasFlowInside(outline, *node) || !shown || shown->graph.scope != m_flow.scope()
            || !hasCallOf(shown->graph, focus))
            m_flow.setScope({focus});
    }
    showSelection();
}

void DataflowPanel::choose(const QString& path, bool extends)
{
    const QScopedValueRollback choosing(m_isChoosing, true);
    m_tree.choose(path, extends);
}

void DataflowPanel::goUp()
{
    const FlowScope left = m_flow.scope();
    if (left.path.empty())
        return;
    m_flow.setScope(scopeAround(*m_workspace.document.network(), left));
    choose(toQt(left.path), false);
}

void DataflowPanel::goTo(const QString& path)
{
    m_flow.setScope({path.toStdString()});
    choose(path, false);
}

void DataflowPanel::layOutResult()
{
    const auto show = [this](Outcome<FlowDrawing> outcome) {
        const auto drawing = outcome.value
            ? std::make_shared<const FlowDrawing>(std::move(*outcome.value))
            : nullptr;
        if (const auto& problem = drawing ? drawing->source->run->problem : outcome.problem)
            m_banner->showProblem(*problem);
        else
            m_banner->hide();
        m_view->setDrawing(drawing);
        if (drawing)
            m_view->setNetwork(m_workspace.document.network());
        showPlace();
        showSelection();
    };
    if (!m_flow.result()) {
        m_layoutJob.drop();
        show({std::nullopt, m_flow.problem()});
        return;
    }
    const auto work = [result = m_flow.result(), font = font()](const Progress& progress) {
        return drawingOf(result, font, progress);
    };
    m_layoutJob.start(m_workspace.jobs, Jobs::Lane::Quick, {}, work, show);
}

void DataflowPanel::showPlace()
{
    QStringList crumbs;
    int calls = 0;
    if (const auto& drawing = m_view->drawing()) {
        const Network& network = *drawing->source->network;
        const size_t node = network.outline().findNode(drawing->graph().scope.path).value();
        calls = int(network.outline().nodes()[node].module->sites.size());
        crumbs = crumbsTo(network, node);
        const QSignalBlocker blocker(m_call);
        m_call->setRange(1, std::max(1, calls));
        m_call->setSuffix(tr(" of %1").arg(calls));
        m_call->setValue(int(drawing->graph().scope.call) + 1);
    }
    m_breadcrumb->setText(crumbs.join(" › "));
    m_up->setEnabled(crumbs.size() > 1);
    m_call->setVisible(calls > 1);
}

void DataflowPanel::showSelection()
{
    if (!isVisible())
        return;
    m_view->setSelection(m_tree.selectedPaths(), m_workspace.preview.focus());
    m_note->setText(note());
}

QString DataflowPanel::note() const
{
    if (!m_view->drawing())
        return m_banner->isHidden() ? tr("Running the model…") : QString();
    const DataflowResult& shown = *m_view->drawing()->source;
    QStringList sentences;
    if (shown.graph.omitted > 0) {
        const auto drawn = std::ranges::count(shown.graph.nodes, FlowGraph::Node::Kind::Call,
                                              &FlowGraph::Node::kind);
        sentences << tr("This graph is too large to draw whole: these are the first %L1 of its %L2 "
                        "calls. Select a later module in the tree to look inside it.")
                         .arg(drawn)
                         .arg(drawn + qsizetype(shown.graph.omitted));
    }
    const Outline& outline = shown.network->outline();
    const std::string focus = m_workspace.preview.focus().toStdString();
    if (const auto node = outline.findNode(focus); node && *node != 0 && shown.graph.omitted == 0
        && shown.graph.scope == m_flow.scope() && !hasFlowInside(outline, *node)
        && !hasCallOf(shown.graph, focus))
        sentences << tr("%1 is not drawn, as it runs no operator.").arg(toQt(focus));
    if (!shown.run->shapes.empty())
        sentences << tr("Shapes are for %1.").arg(shown.run->sample);
    else if (!shown.run->problem)
        sentences << tr("For shapes, drop an input on the window or open data.");
    sentences << tr("Double-click a box with ▸ to look inside.");
    return sentences.join(' ');
}

} // namespace moduscope
