#include "widgets/panels/map/map_panel.h"

#include "model/core/selector.h"
#include "model/core/training_state.h"
#include "model/document/convert.h"
#include "model/document/document.h"
#include "model/document/module_selection.h"
#include "model/document/step_draft.h"
#include "model/transforms/presets.h"
#include "widgets/common/commands.h"
#include "widgets/common/fields.h"
#include "widgets/common/part_text.h"
#include "widgets/panels/map/parameter_map.h"
#include "widgets/plots/map_painting.h"

#include <QAction>
#include <QBoxLayout>
#include <QLabel>
#include <QMenu>
#include <QToolButton>

namespace moduscope {
MapPanel::MapPanel(Document& document, ModuleSelection& selection, StepDraft& draft,
                   const Commands& commands)
    : m_document(document)
    , m_selection(selection)
    , m_draft(draft)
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
    top->addWidget(m_legend, 1);
    const auto addZoom = [&](QAction* action, const char* name, const QString& help) {
        action->setObjectName(name);
        action->setToolTip(help);
        top->addWidget(iconButtonFor(*action));
    };
    addZoom(m_map->zoomInAction(), "zoomIn", tr("Fill the map with the selected module (+)"));
    addZoom(m_map->zoomOutAction(), "zoomOut", tr("Show the module around this one (−)"));

    auto* bottom = new QHBoxLayout;
    bottom->addWidget(new QLabel(tr("Train only")));
    const QList<QAction*> presets = commands.presets->actions();
    for (QAction* preset : presets) {
        if (preset == presets.last())
            bottom->addSpacing(fontMetrics().height());
        QToolButton* button = iconButtonFor(*preset);
        button->setAutoRaise(false);
        bottom->addWidget(button);
    }
    bottom->addStretch();

    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(8, 2, 8, 8);
    layout->setSpacing(4);
    layout->addLayout(top);
    layout->addWidget(m_map, 1);
    layout->addLayout(bottom);
    setFocusProxy(m_map);

    connect(&document, &Document::opened, this, [this] {
        showNetwork();
        m_map->zoomTo(0);
    });
    connect(&document, &Document::edited, this, &MapPanel::showNetwork);
    connect(&draft, &StepDraft::resultChanged, this, [this] { m_map->setDraft(m_draft.result()); });
    connect(&selection, &ModuleSelection::changed, this, &MapPanel::showSelection);
    connect(m_map, &ParameterMap::laidOut, this, &MapPanel::showPlace);
    connect(m_map, &ParameterMap::chosen, this, &MapPanel::choose);
    connect(m_map, &ParameterMap::trainableRequested, this, &MapPanel::setTrainable);
    connect(m_breadcrumb, &QLabel::linkActivated, m_map,
            [this](const QString& node) { m_map->zoomTo(node.toULongLong()); });
    connect(m_map, &ParameterMap::swept, this, &MapPanel::setAllTrainable);
    showNetwork();
    m_map->setDraft(draft.result());
}

void MapPanel::showNetwork()
{
    m_map->setNetwork(m_document.network());
    showSelection();
}

void MapPanel::showSelection()
{
    // The selection hears of an edit first.
    const Snapshot& network = m_document.network();
    if (!m_map->breakdown() || m_map->breakdown()->network() != network)
        return;
    const Outline& outline = network->outline();
    std::vector<Part> parts;
    for (const QString& path : m_selection.paths()) {
        const auto node = outline.findNode(path.toStdString());
        if (!node)
            continue;
        Part part{*node};
        const Outline::Node& owner = outline.nodes()[*node];
        for (size_t slot = 0; slot < owner.module->tensors.size(); ++slot) {
            if (outline.tensorNames()[owner.tensorsBegin + slot].name == m_selection.tensor())
                part.name = owner.tensorsBegin + slot;
        }
        parts.insert(path == m_selection.current() ? parts.begin() : parts.end(), part);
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
    m_selection.choose(toQt(outline.nodes()[part.node].path), extends);
    if (part.name && !extends)
        m_selection.chooseTensor(outline.tensorNames()[*part.name].name, /*keepsModule=*/true);
}

void MapPanel::setTrainable(const Part& part, bool trainable)
{
    const Network& network = *m_map->breakdown()->network();
    if (part.name)
        m_document.apply(
            {stepToTrain(network, network.outline().tensorNames()[*part.name], trainable)});
    else
        m_selection.setTrainable(toQt(network.outline().nodes()[part.node].path), trainable);
}

void MapPanel::setAllTrainable(const std::vector<Part>& parts, bool trainable)
{
    const Network& network = *m_map->breakdown()->network();
    const Outline& outline = network.outline();
    Strings terms;
    QStringList paths;
    for (const Part& part : parts) {
        const std::string& path = outline.nodes()[part.node].path;
        terms.push_back(
            part.name ? stepToTrain(network, outline.tensorNames()[*part.name], trainable).select
                      : Selector::escape(path));
        if (!part.name)
            paths.append(toQt(path));
    }
    m_selection.setFilter({});
    m_selection.select(paths, paths.value(0, m_selection.current()));
    m_document.apply({{trainable ? "unfreeze" : "freeze", join(terms, ",")}});
}

} // namespace moduscope
