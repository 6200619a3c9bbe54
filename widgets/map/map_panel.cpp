#include "widgets/map/map_panel.h"

#include "model/core/training_state.h"
#include "model/document/convert.h"
#include "model/document/workspace.h"
#include "model/transforms/presets.h"
#include "widgets/map/map_painting.h"
#include "widgets/map/parameter_map.h"
#include "widgets/map/part_text.h"
#include "widgets/tree/tree_panel.h"

#include <QAction>
#include <QBoxLayout>
#include <QLabel>
#include <QToolButton>

namespace moduscope {
namespace {

QToolButton* buttonFor(QAction* action)
{
    auto* button = new QToolButton;
    button->setObjectName(action->objectName());
    button->setDefaultAction(action);
    button->setFocusPolicy(Qt::TabFocus);
    return button;
}

} // namespace

MapPanel::MapPanel(Workspace& workspace, TreePanel& tree, const QList<QAction*>& presets,
                   QWidget* parent)
    : QWidget(parent)
    , m_workspace(workspace)
    , m_tree(tree)
    , m_map(new ParameterMap)
    , m_breadcrumb(new QLabel)
    , m_legend(new MapLegend)
{
    m_breadcrumb->setObjectName("breadcrumb");
    m_breadcrumb->setTextFormat(Qt::RichText);
    m_breadcrumb->setTextInteractionFlags(Qt::LinksAccessibleByMouse);
    m_breadcrumb->setMinimumWidth(1);
    auto* top = new QHBoxLayout;
    top->addWidget(m_breadcrumb, 1);
    const auto addZoom = [&](QAction* action, const char* name, const QString& help) {
        action->setObjectName(name);
        action->setToolTip(help);
        top->addWidget(buttonFor(action));
    };
    addZoom(m_map->zoomInAction(), "zoomIn", tr("Fill the map with the selected module (+)"));
    addZoom(m_map->zoomOutAction(), "zoomOut", tr("Show the module around this one (−)"));

    auto* bottom = new QHBoxLayout;
    bottom->addWidget(new QLabel(tr("Train only")));
    for (QAction* preset : presets) {
        if (preset == presets.last())
            bottom->addStretch();
        bottom->addWidget(buttonFor(preset));
    }
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(3);
    layout->addLayout(top);
    layout->addWidget(m_map, 1);
    layout->addWidget(m_legend);
    layout->addLayout(bottom);

    connect(&workspace.document, &Document::opened, this, [this] {
        m_tensor.clear();
        showNetwork();
        m_map->zoomTo(0);
    });
    connect(&workspace.document, &Document::edited, this, &MapPanel::showNetwork);
    connect(&workspace.draft, &StepDraft::resultChanged, this,
            [this] { m_map->setDraft(m_workspace.draft.result()); });
    connect(&tree, &TreePanel::selectionChanged, this, [this] {
        m_tensor.clear();
        showSelection();
    });
    connect(m_map, &ParameterMap::laidOut, this, &MapPanel::showPlace);
    connect(m_map, &ParameterMap::chosen, this, &MapPanel::choose);
    connect(m_map, &ParameterMap::trainableRequested, this, &MapPanel::setTrainable);
    connect(m_breadcrumb, &QLabel::linkActivated, m_map,
            [this](const QString& node) { m_map->zoomTo(node.toULongLong()); });
}

void MapPanel::showNetwork()
{
    m_map->setNetwork(m_workspace.document.network());
    showSelection();
}

void MapPanel::showSelection()
{
    // The tree hears of an edit first.
    const Snapshot& network = m_workspace.document.network();
    if (!m_map->breakdown() || m_map->breakdown()->network() != network)
        return;
    const Outline& outline = network->outline();
    std::vector<Part> parts;
    for (const QString& path : m_tree.selectedPaths()) {
        const auto node = outline.findNode(path.toStdString());
        if (!node)
            continue;
        Part part{*node};
        const Outline::Node& owner = outline.nodes()[*node];
        for (size_t slot = 0; slot < owner.module->tensors.size(); ++slot) {
            if (outline.tensorNames()[owner.tensorsBegin + slot].name == m_tensor)
                part.name = owner.tensorsBegin + slot;
        }
        parts.insert(path == m_workspace.preview.focus() ? parts.begin() : parts.end(), part);
    }
    m_map->setSelection(std::move(parts));
}

void MapPanel::showPlace()
{
    QStringList crumbs = crumbsTo(*m_map->breakdown()->network(), m_map->root());
    // The first and the last ones tell most, and a long path would be cut off at its end.
    if (constexpr qsizetype most = 5; crumbs.size() > most)
        crumbs = QStringList{crumbs.first(), "…"} + crumbs.last(most - 2);
    m_breadcrumb->setText(tr("Parameters of %1").arg(crumbs.join(" › ")));
    m_legend->setWhole(
        m_map->breakdown()->of({}),
        std::ranges::any_of(m_map->icicle().cells(), &Portion::drifts, &Icicle::Cell::portion));
}

void MapPanel::choose(const Part& part, bool extends)
{
    const Outline& outline = m_map->breakdown()->network()->outline();
    m_tree.choose(toQt(outline.nodes()[part.node].path), extends);
    m_tensor = part.name && !extends ? outline.tensorNames()[*part.name].name : "";
    if (!m_tensor.empty())
        m_workspace.tensors.setCurrent(m_tensor);
    showSelection();
}

void MapPanel::setTrainable(const Part& part, bool trainable)
{
    const Network& network = *m_map->breakdown()->network();
    if (part.name)
        m_workspace.document.apply(
            {stepToTrain(network, network.outline().tensorNames()[*part.name], trainable)});
    else
        m_tree.setTrainable(toQt(network.outline().nodes()[part.node].path), trainable);
}

} // namespace moduscope
