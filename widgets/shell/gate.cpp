#include "widgets/shell/gate.h"

#include "model/document/convert.h"
#include "model/document/workspace.h"
#include "widgets/common/commands.h"
#include "widgets/common/focus.h"
#include "widgets/common/next_step.h"

#include <QAction>
#include <QVBoxLayout>

namespace moduscope {

Gate::Gate(const PanelType& type, Workspace& workspace, const Commands& commands)
    : m_type(type)
    , m_workspace(workspace)
    , m_commands(commands)
    , m_next(new NextStep(type.id + "Need", type.iconName))
    , m_earlierRuns(new QAction(tr("Show the earlier runs"), this))
    , m_build(new QAction(tr("Build the forward pass"), this))
    , m_answer(new QAction(this))
{
    m_answer->setObjectName("answerBuild");
    connect(m_answer, &QAction::triggered, this, [&workspace] {
        workspace.data.answer(Answer(workspace.builder.problem().value().answers.at(0)));
    });
    m_build->setObjectName("buildGraph");
    connect(m_build, &QAction::triggered, this,
            [&builder = workspace.builder] { builder.build(builder.architecture()); });
    m_earlierRuns->setObjectName("earlierRuns");
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addWidget(m_next);

    Evaluator& evaluator = workspace.evaluator;
    connect(m_earlierRuns, &QAction::triggered, this,
            [&evaluator] { evaluator.review(evaluator.runs().back()); });
    connect(&workspace.document, &Document::opened, this, &Gate::refresh);
    connect(&workspace.builder, &ModelBuilder::changed, this, &Gate::refresh);
    if (type.need >= PanelType::Need::Text)
        connect(&workspace.words, &Words::resultChanged, this, &Gate::refresh);
    if (type.need == PanelType::Need::Run) {
        connect(&evaluator, &Evaluator::stateChanged, this, &Gate::refresh);
        connect(&workspace.data, &DataSource::readingChanged, this, &Gate::refresh);
    }
}

QWidget* Gate::panel()
{
    if (awaitsPanel()) {
        m_panel = m_type.create(m_workspace, m_commands);
        layout()->addWidget(m_panel);
    }
    return m_panel;
}

bool Gate::suitsModel() const
{
    return m_type.need != PanelType::Need::Text || isSatisfied();
}

int Gate::heightForWidth(int width) const
{
    // Each dock is asked at every step of a change of layout, and wrapping text takes time.
    return isHidden() ? 0 : layout()->minimumHeightForWidth(width);
}

void Gate::showEvent(QShowEvent* /*event*/)
{
    refresh();
}

bool Gate::isSatisfied() const
{
    const Snapshot& network = m_workspace.document.network();
    switch (m_type.need) {
    case PanelType::Need::Model:
        return network != nullptr;
    case PanelType::Need::Forward:
        return network && network->isRunnable();
    case PanelType::Need::Text:
        return m_workspace.data.takesPrompts();
    case PanelType::Need::Run:
        return m_workspace.evaluator.result() != nullptr;
    case PanelType::Need::Nothing:
        break;
    }
    return true;
}

void Gate::refresh()
{
    const bool showsPanel = isSatisfied();
    if (!isVisible()) {
        // Or it would get a show event before this gate does.
        if (m_panel != nullptr && !showsPanel)
            m_panel->hide();
        return;
    }
    const bool hadFocus = isAncestorOf(window()->focusWidget());
    const bool wasShown = m_next->isHidden();
    if (panel() != nullptr)
        m_panel->setVisible(showsPanel);
    m_next->setVisible(!showsPanel);
    if (hadFocus && showsPanel && !wasShown)
        focusFirstIn(*m_panel);
    const Snapshot& network = m_workspace.document.network();
    if (!showsPanel && network && network->isRunnable() && m_type.need == PanelType::Need::Text)
        m_next->offer(tr("This needs a model that reads text. If this one does, name its tokenizer "
                         "in the data settings."),
                      {m_commands.dataSettings});
    else if (!showsPanel && network && network->isRunnable())
        offerRun();
    else if (!showsPanel)
        offerModel();
}

void Gate::offerModel()
{
    const Snapshot& network = m_workspace.document.network();
    if (m_workspace.builder.applies()) {
        offerBuild();
        return;
    }
    QList<QAction*> actions = {network ? m_commands.import : m_commands.open};
    if (m_type.need == PanelType::Need::Run)
        actions.append(m_workspace.evaluator.runs().empty() ? m_commands.openPredictions
                                                            : m_earlierRuns);
    m_next->offer(!network ? tr("No model is open.")
                           : tr("This needs a model that runs, and the file does not: %1. Import "
                                "puts its weights into the model's Python class.")
                                 .arg(toQt(network->origin().obstacle)),
                  actions);
}

void Gate::offerBuild()
{
    const ModelBuilder& builder = m_workspace.builder;
    const Recognition& found = builder.recognition();
    const Network& network = *m_workspace.document.network();
    QList<QAction*> actions = {m_commands.architecture};
    QString text;
    if (builder.isRunning()) {
        text = tr("The forward pass is being built, which is done once for each architecture. "
                  "Meanwhile you can inspect and freeze the weights.");
        actions = m_type.need == PanelType::Need::Run
            ? QList{m_commands.openImages, m_commands.openData}
            : QList<QAction*>();
    } else if (builder.problem()) {
        text = builder.problem()->message;
        if (const std::vector<Answer>& answers = builder.problem()->answers; answers.size() == 1) {
            m_answer->setText(toQt(answers.front().title).replace('&', "&&"));
            actions.prepend(m_answer);
        }
    } else if (network.hasProgram()) {
        text = tr("The model cannot run: %1.").arg(toQt(network.origin().obstacle));
    } else if (!found.spec().empty() || network.origin().binding) {
        text = tr("The forward pass has not been built. Running it takes %1 of memory or more.")
                   .arg(toQt(bytesText(network.byteCount())));
        actions.prepend(m_build);
    } else if (!found.rivals.empty()) {
        text = tr("These weights fit %1, which compute different things. Labelled images can tell "
                  "which it is.")
                   .arg(toQt(abridged(found.rivals)));
        actions.prepend(m_commands.openImages);
    } else {
        text = tr("This needs a model that runs. The file has only weights, and they are not those "
                  "of a classifier of timm or torchvision.");
    }
    if (m_type.need == PanelType::Need::Run && !m_workspace.evaluator.runs().empty())
        actions.append(m_earlierRuns);
    m_next->offer(text, actions);
}

void Gate::offerRun()
{
    const Evaluator& evaluator = m_workspace.evaluator;
    const auto& dataset = m_workspace.data.dataset();
    const auto offer = [&](const QString& text, QList<QAction*> actions) {
        if (!evaluator.runs().empty())
            actions.append(m_earlierRuns);
        m_next->offer(text, actions);
    };
    if (evaluator.isRunning())
        m_next->offer(tr("Evaluating… Esc cancels."));
    else if (!dataset && m_workspace.data.isReading())
        m_next->offer(tr("Reading the data… Esc cancels."));
    else if (const auto& words = m_workspace.words.result();
             !dataset && words && words->kind != LanguageKind::None)
        offer(words->kind == LanguageKind::Causal
                  ? tr("Choose or drop a file of plain text, for its perplexity.")
                  : tr("Choose or drop a table of texts with their targets, for their perplexity."),
              {m_commands.openData});
    else if (!dataset)
        offer(tr("Choose or drop labelled data: a folder of images for each class, images with "
                 "masks, a table of "
                 "image paths, features or text, tensors, IDX files, JSON Lines or CoNLL."),
              m_commands.dataOffers());
    else if (!dataset->obstacle().empty())
        offer(tr("The data's labels must be mapped to the model's classes first."),
              {m_commands.dataSettings});
    else if (!dataset->hasLabels())
        offer(tr("The data has no labels, so it cannot be evaluated."), m_commands.dataOffers());
    else
        offer(tr("The model has not been evaluated on this data yet."), {m_commands.evaluate});
}

} // namespace moduscope
