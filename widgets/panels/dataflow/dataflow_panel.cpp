#include "widgets/panels/dataflow/dataflow_panel.h"

#include "model/document/convert.h"
#include "model/document/document.h"
#include "model/document/jobs.h"
#include "model/document/module_selection.h"
#include "widgets/common/banner.h"
#include "widgets/common/fields.h"
#include "widgets/common/icons.h"
#include "widgets/common/part_text.h"
#include "widgets/common/plain_text.h"
#include "widgets/panels/dataflow/flow_items.h"
#include "widgets/panels/dataflow/flow_view.h"

#include <QAction>
#include <QBoxLayout>
#include <QComboBox>
#include <QEvent>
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

std::shared_ptr<const FlowDrawing> drawingFor(const std::pair<Dataflow::ResultPtr, QFont>& request,
                                              const Progress& progress)
{
    return std::make_shared<FlowDrawing>(drawingOf(request.first, request.second, progress));
}

} // namespace

DataflowPanel::DataflowPanel(Document& document, ModuleSelection& selection, Dataflow& dataflow,
                             Jobs& jobs)
    : m_document(document)
    , m_selection(selection)
    , m_flow(dataflow)
    , m_drawing(jobs, drawingFor)
    , m_view(new FlowView)
    , m_legend(new QLabel)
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
    const auto addButton = [&](const char* name, const char* iconName, const QString& help,
                               const auto& trigger) {
        QAction* action = addAction(icon(iconName), help.section(" (", 0, 0), this, trigger);
        action->setObjectName(name);
        action->setToolTip(help);
        top->addWidget(iconButtonFor(*action));
        return action;
    };
    auto* colours = new QComboBox;
    colours->setObjectName("flowColours");
    colours->setAccessibleName(tr("Colours"));
    colours->addItems({tr("Colour by frozen state"), tr("Colour by operator")});
    top->setSpacing(2);
    m_up = addButton("flowUp", "arrow-up", tr("Show the graph around this one (Backspace)"),
                     [this] { goUp(); });
    top->addWidget(m_breadcrumb, 1);
    top->addWidget(m_call);
    top->addWidget(colours);
    addButton("flowOpen", "plus-square", tr("Open one more level of modules"),
              [this] { openOneLevel(); });
    m_closeAll = addButton("flowClose", "dash-square", tr("Close all modules"),
                           [this] { m_flow.setOpened({}); });
    addButton("flowZoomOut", "zoom-out", tr("Zoom out (−, Ctrl+wheel)"),
              [this] { m_view->zoomBy(0.8); });
    addButton("flowZoomIn", "zoom-in", tr("Zoom in (+, Ctrl+wheel)"),
              [this] { m_view->zoomBy(1.25); });
    addButton("flowFit", "aspect-ratio", tr("Show the whole graph (0)"),
              [this] { m_view->showAll(); });
    m_legend->setWordWrap(true);
    m_legend->hide();
    m_note->setForegroundRole(QPalette::PlaceholderText);
    setFocusProxy(m_view);

    auto* layout = new QVBoxLayout(this);
    layout->addLayout(top);
    layout->addWidget(m_banner);
    layout->addWidget(m_view, 1);
    layout->addWidget(m_legend);
    layout->addWidget(m_note);

    connect(colours, &QComboBox::currentIndexChanged, this, [this](int index) {
        m_view->setColouredByOperator(index == 1);
        m_legend->setVisible(index == 1);
    });
    connect(&m_flow, &Dataflow::resultChanged, this, &DataflowPanel::layOutResult);
    connect(&m_drawing, &AnalysisBase::resultChanged, this, &DataflowPanel::showDrawing);
    connect(m_view, &FlowView::openRequested, this, &DataflowPanel::setOpen);
    connect(&selection, &ModuleSelection::currentChanged, this, &DataflowPanel::followFocus);
    connect(&document, &Document::edited, this, [this] {
        if (isVisible())
            m_view->setNetwork(m_document.network());
    });
    connect(&selection, &ModuleSelection::changed, this, &DataflowPanel::showSelection);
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
    showLegend();
    layOutResult();
    if (!m_flow.result())
        followFocus();
}

void DataflowPanel::showEvent(QShowEvent* /*event*/)
{
    m_flow.setActive(true);
    if (const Snapshot& network = m_document.network())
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
        const std::string focus = m_selection.current().toStdString();
        const Outline& outline = m_document.network()->outline();
        const auto node = outline.findNode(focus);
        const auto& shown = m_flow.result();
        // An opened module keeps the graph. So does a leaf in it, as it may be of a later call.
        const bool isShown = node && shown && shown->graph.scope == m_flow.scope();
        const bool isOpened =
            isShown && std::ranges::count(shown->graph.groups, focus, &FlowGraph::Group::path) > 0;
        if (!isOpened
            && !(isShown && !hasFlowInside(outline, *node) && hasCallOf(shown->graph, focus)))
            m_flow.setScope({focus});
    }
    showSelection();
}

void DataflowPanel::choose(const QString& path, bool extends)
{
    const QScopedValueRollback choosing(m_isChoosing, true);
    m_selection.choose(path, extends);
}

void DataflowPanel::goUp()
{
    const FlowScope left = m_flow.scope();
    if (left.path.empty())
        return;
    m_flow.setScope(scopeAround(*m_document.network(), left));
    choose(toQt(left.path), false);
}

void DataflowPanel::goTo(const QString& path)
{
    m_flow.setScope({path.toStdString()});
    choose(path, false);
}

void DataflowPanel::setOpen(const QString& path, bool opens)
{
    std::set<std::string> opened = m_flow.opened();
    if (opens)
        opened.insert(path.toStdString());
    else if (opened.erase(path.toStdString()) == 0)
        return;
    m_flow.setOpened(std::move(opened));
    choose(path, false);
}

void DataflowPanel::openOneLevel()
{
    std::set<std::string> opened = m_flow.opened();
    const auto& shown = m_view->drawing();
    for (size_t node = 0; shown && node < shown->captions.size(); ++node) {
        if (shown->captions[node].canEnter)
            opened.insert(shown->graph().nodes[node].path);
    }
    m_flow.setOpened(std::move(opened));
}

void DataflowPanel::layOutResult()
{
    if (m_flow.result())
        m_drawing.run({m_flow.result(), font()});
    else
        m_drawing.clear();
}

void DataflowPanel::showDrawing()
{
    const auto& drawing = m_drawing.result();
    if (const auto& problem = drawing ? drawing->source->run->problem
            : m_drawing.problem()     ? m_drawing.problem()
                                      : m_flow.problem())
        m_banner->showProblem(*problem);
    else
        m_banner->hide();
    m_view->setDrawing(drawing);
    if (drawing)
        m_view->setNetwork(m_document.network());
    m_closeAll->setEnabled(!m_flow.opened().empty());
    showPlace();
    showSelection();
}

void DataflowPanel::showLegend()
{
    QStringList entries;
    for (int family = 0; family < int(FlowGraph::Family::Other); ++family)
        entries << QString("<span style='background:%1'>&nbsp;%2&nbsp;</span>")
                       .arg(fillOf(FlowGraph::Family(family), palette()).name(),
                            titleOf(FlowGraph::Family(family)));
    m_legend->setText(entries.join(' '));
}

void DataflowPanel::changeEvent(QEvent* event)
{
    if (event->type() == QEvent::PaletteChange)
        showLegend();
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
    m_view->setSelection(m_selection.paths(), m_selection.current());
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
    const std::string focus = m_selection.current().toStdString();
    if (const auto node = outline.findNode(focus); node && *node != 0 && shown.graph.omitted == 0
        && shown.graph.scope == m_flow.scope() && !hasFlowInside(outline, *node)
        && !hasCallOf(shown.graph, focus))
        sentences << tr("%1 is not drawn, as it runs no operator.").arg(toQt(focus));
    if (!shown.run->shapes.empty())
        sentences << tr("Shapes are for %1.").arg(shown.run->sample);
    else if (!shown.run->problem)
        sentences << tr("For shapes, drop an input on the window or open data.");
    sentences << tr("Double-click a box with ▸ to open it, and its frame to close it.");
    return sentences.join(' ');
}

} // namespace moduscope
