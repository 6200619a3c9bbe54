#include "widgets/panels/activations/activations_panel.h"

#include "model/capture/explain.h"
#include "model/core/selector.h"
#include "model/document/class_titles.h"
#include "model/document/convert.h"
#include "model/document/document.h"
#include "model/document/jobs.h"
#include "model/document/module_selection.h"
#include "model/document/preview.h"
#include "model/document/reporter.h"
#include "model/document/sample_review.h"
#include "widgets/common/banner.h"
#include "widgets/common/commands.h"
#include "widgets/common/fields.h"
#include "widgets/common/next_step.h"
#include "widgets/common/plain_text.h"
#include "widgets/panels/activations/pins_view.h"
#include "widgets/panels/activations/tensor_browser.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QKeyEvent>
#include <QPushButton>
#include <QSpinBox>

#include <algorithm>

namespace moduscope {

using Role = Hook::Role;

ActivationsPanel::ActivationsPanel(Document& document, ModuleSelection& selection, Preview& preview,
                                   HookRunner& pins, HookRunner& inspection, Words& words,
                                   const ClassTitles& classTitles, SampleReview& review, Jobs& jobs,
                                   Reporter& reporter, const Commands& commands)
    : m_document(document)
    , m_selection(selection)
    , m_preview(preview)
    , m_pins(pins)
    , m_words(words)
    , m_classTitles(classTitles)
    , m_review(review)
    , m_commands(commands)
    , m_hooks(inspection)
    , m_problem(new Banner)
    , m_goToFailure(new QPushButton(tr("Select the failing node")))
    , m_ablate(newButton(
          "ablateHead", {},
          tr("Make its output 0, as an edit that can be undone. Double-click a head to pick it.")))
    , m_role(new QComboBox)
    , m_member(new QComboBox)
    , m_target(new QComboBox)
    , m_class(new QSpinBox)
    , m_targetText(plainLabel())
    , m_browser(new TensorBrowser(jobs, reporter))
    , m_hint(new NextStep("activationsHint", "activity"))
    , m_pinned(new PinsView(document, selection, pins, jobs, reporter))
{
    setFocusPolicy(Qt::ClickFocus);
    m_problem->setObjectName("activationsProblem");

    auto* layout = new QVBoxLayout(this);

    layout->addWidget(m_problem);
    layout->addLayout(createChoices());
    layout->addWidget(m_browser, 1);
    layout->addWidget(m_hint, 1);
    layout->addWidget(m_pinned);

    connect(&pins, &HookRunner::requestChanged, this, &ActivationsPanel::showChosenTarget);
    connect(&document, &Document::opened, this,
            [this] { m_role->setCurrentIndex(int(Role::Output)); });
    connect(&selection, &ModuleSelection::currentChanged, this, [this] {
        request();
        m_pinned->clearChoice();
    });
    connect(&preview, &Preview::resultChanged, this, &ActivationsPanel::showResult);
    connect(&m_hooks, &HookRunner::resultChanged, this, &ActivationsPanel::showResult);
    connect(&words, &Words::resultChanged, this, &ActivationsPanel::showResult);
    connect(m_browser, &TensorBrowser::sliceChanged, this, &ActivationsPanel::offerAblation);
    connect(m_ablate, &QPushButton::clicked, this, &ActivationsPanel::ablateHead);
    offerAblation();
    connect(m_pinned, &PinsView::changed, this, &ActivationsPanel::showResult);
    showChosenTarget();
}

QLayout* ActivationsPanel::createChoices()
{
    m_role->setObjectName("role");
    m_role->setAccessibleName(tr("What to show of the node"));
    // In the orders of Hook::Role and Target::Kind.
    m_role->addItems(
        {tr("Outputs"), tr("Inputs"), tr("Gradients"), tr("Grad-CAM"), tr("Attention")});
    m_target->addItems({tr("of the top class"), tr("of class"), tr("of the loss")});
    m_target->setObjectName("gradientTarget");
    m_target->setAccessibleName(tr("What gradients are taken of"));
    m_member->setObjectName("member");
    m_member->setAccessibleName(tr("Call or member"));
    m_member->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    m_member->setMinimumWidth(6 * fontMetrics().height());
    m_class->setObjectName("gradientClass");
    m_class->setAccessibleName(tr("Class"));
    m_class->setMaximum(9'999'999);
    m_class->setKeyboardTracking(false);
    m_targetText->setObjectName("gradientTargetText");
    m_goToFailure->setObjectName("goToFailure");

    connect(m_role, &QComboBox::activated, this, [this] {
        request();
        m_pinned->clearChoice();
        showResult();
    });
    connect(m_member, &QComboBox::activated, this, &ActivationsPanel::showResult);
    const auto chooseTarget = [this] { m_pins.setTarget(target()); };
    connect(m_target, &QComboBox::currentIndexChanged, this, chooseTarget);
    connect(m_class, &QSpinBox::valueChanged, this, chooseTarget);
    connect(m_goToFailure, &QPushButton::clicked, this,
            [this] { m_selection.choose(m_preview.result()->failedNode); });

    auto* row = new QHBoxLayout;
    for (QWidget* choice : std::initializer_list<QWidget*>{m_role, m_member, m_target, m_class})
        row->addWidget(choice);
    row->addWidget(m_targetText, 1);
    row->addWidget(m_ablate);
    row->addWidget(m_goToFailure);
    return row;
}

void ActivationsPanel::keyPressEvent(QKeyEvent* event)
{
    if (event->key() == Qt::Key_Left || event->key() == Qt::Key_Right)
        m_review.step(event->key() == Qt::Key_Left ? -1 : 1);
    else
        QWidget::keyPressEvent(event);
}

void ActivationsPanel::showChosenTarget()
{
    const Target chosen = m_pins.request().target;
    const QSignalBlocker kindBlocker(m_target);
    const QSignalBlocker classBlocker(m_class);
    m_target->setCurrentIndex(int(chosen.kind));
    if (chosen.kind == Target::Kind::Class)
        m_class->setValue(int(chosen.classId));
    request();
    showResult();
}

void ActivationsPanel::showEvent(QShowEvent* /*event*/)
{
    request();
    showResult();
}

void ActivationsPanel::hideEvent(QHideEvent* /*event*/)
{
    request();
}

Role ActivationsPanel::role() const
{
    return Role(m_role->currentIndex());
}

Target ActivationsPanel::target() const
{
    const auto kind = Target::Kind(m_target->currentIndex());
    return {kind, kind == Target::Kind::Class ? m_class->value() : 0};
}

bool ActivationsPanel::isOffered() const
{
    const Snapshot& network = m_document.network();
    return network && network->isRunnable()
        && (role() != Role::Attention
            || hasFusedAttention(*network, m_selection.current().toStdString()));
}

void ActivationsPanel::request()
{
    HookRequest wanted{.target = target(), .budget = m_pins.request().budget};
    // Out of sight, a backward pass would only slow down every click in the tree.
    if (role() != Role::Output && isVisible() && isOffered())
        wanted.hooks = {{m_selection.current(), role()}};
    m_hooks.setRequest(std::move(wanted));
}

std::vector<Record> ActivationsPanel::records() const
{
    const auto& pass = m_preview.result();
    if (!pass)
        return {};
    if (const Record* pinned = m_pinned->chosen())
        return {*pinned};
    if (role() != Role::Output)
        return m_hooks.recording().records;
    std::vector<Record> outputs;
    for (const auto& [name, tensor] : pass->outputs)
        outputs.push_back({{pass->focus}, toQt(name), tensor});
    return outputs;
}

void ActivationsPanel::showResult()
{
    const Record* pinned = m_pinned->chosen();
    const HookRunner& runner = pinned ? m_pins : m_hooks;
    const auto& pass = m_preview.result();
    // What is shown stays until all that replaces it is there, so nothing flickers.
    if (pass && (!isVisible() || runner.isRunning() || m_preview.isRunning()))
        return;
    showProblem();
    showTarget(pinned ? pinned->hook.role : role(), runner.recording());

    const std::vector<Record> all = records();
    const QString chosen = m_member->currentText();
    m_member->clear();
    for (const Record& record : all)
        m_member->addItem(record.name);
    m_member->setCurrentIndex(std::max(0, m_member->findText(chosen)));
    m_member->setVisible(all.size() > 1);

    m_browser->setVisible(!all.empty());
    m_hint->setVisible(all.empty());
    if (all.empty()) {
        m_browser->clear();
        const bool lacksInput = !pass && !m_preview.isRunning();
        const Commands& offers = m_commands;
        m_hint->offer(hint(),
                      lacksInput ? QList{offers.openInput, offers.dataOffers().front()}
                                 : QList<QAction*>());
    } else {
        m_browser->setExhibit(exhibitOf(all.at(m_member->currentIndex()), *pass,
                                        *m_document.network(), m_classTitles.all(),
                                        m_words.result().get()));
    }
}

void ActivationsPanel::showProblem()
{
    const Preview& preview = m_preview;
    const auto& pass = preview.result();
    m_goToFailure->setVisible(pass && pass->failure && !pass->failedNode.isEmpty());
    const auto& problem = preview.problem() ? preview.problem() : m_hooks.problem();
    if (problem)
        m_problem->clear(); // even if it was dismissed, it must say why nothing is shown
    QStringList warnings = (pass ? pass->warnings : QStringList()) + m_hooks.recording().warnings;
    warnings.removeDuplicates();
    m_problem->showNews(problem, warnings);
}

void ActivationsPanel::showTarget(Role shown, const Recording& recording)
{
    const bool needsTarget = shown == Role::Gradient || shown == Role::GradCam;
    // A target that fails leaves no pinned gradient to click on.
    const bool isOfUse = needsTarget || m_pins.problem();
    m_target->setVisible(isOfUse);
    m_class->setVisible(isOfUse && target().kind == Target::Kind::Class);

    const auto& pass = m_preview.result();
    std::optional<int64_t> classId = recording.classId;
    if (!classId && !recording.records.empty() && pass && !pass->predictions.top.empty())
        classId = pass->predictions.top.front().classId;
    QStringList parts;
    if (needsTarget && classId)
        parts.append(m_classTitles.of(*classId));
    if (m_pinned->chosen() != nullptr)
        parts.append(tr("Showing a pinned record instead of the selected node"));
    m_targetText->setText(parts.join(". "));
}

void ActivationsPanel::offerAblation()
{
    const std::optional<int64_t> head = m_browser->head();
    m_ablate->setVisible(m_browser->exhibit().hasHeads);
    m_ablate->setEnabled(head.has_value());
    m_ablate->setText(head ? tr("Ablate head %1").arg(*head) : tr("Ablate a head"));
}

void ActivationsPanel::ablateHead()
{
    if (const std::optional<int64_t> head = m_browser->head())
        m_document.apply({Step{.op = "ablate",
                               .select = Selector::escape(m_browser->exhibit().path.toStdString()),
                               .options = {{"heads", concat(*head)}}}});
}

QString ActivationsPanel::hint() const
{
    const Preview& preview = m_preview;
    if (!preview.result()) {
        return preview.problem()  ? tr("Choose data or an input that suits the model.")
            : preview.isRunning() ? tr("Running the model…")
                                  : tr("A scripted model records no example input. Choose a file "
                                       "or data, or random values in the Sample panel.");
    }
    if (preview.problem())
        return tr("The pass failed before this node was done. Those before it can be looked at.");
    if (!isOffered())
        return tr("This node runs no fused attention, or several. Select one attention module, or "
                  "where the "
                  "weights are computed step by step, the outputs of its softmax.");
    if (role() == Role::GradCam)
        return tr("Grad-CAM needs class scores, and a node that gives feature maps, such as the "
                  "last convolutional block.");
    if (role() != Role::Output && preview.result()->shapes.contains(m_selection.current()))
        return role() == Role::Input ? tr("No input of this node was kept.")
                                     : tr("No gradient of this node was kept.");
    return tr("The file records no call of this module on this input: it is a container, an "
              "identity, or unused. Select another node.");
}

} // namespace moduscope
