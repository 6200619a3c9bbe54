#include "widgets/panels/activations_panel.h"

#include "model/capture/explain.h"
#include "model/document/convert.h"
#include "model/document/workspace.h"
#include "widgets/activations/input_bar.h"
#include "widgets/activations/pins_view.h"
#include "widgets/activations/tensor_browser.h"
#include "widgets/common/banner.h"
#include "widgets/common/plain_text.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QKeyEvent>
#include <QPushButton>
#include <QSpinBox>

#include <algorithm>

namespace moduscope {

using Role = Hook::Role;

ActivationsPanel::ActivationsPanel(Workspace& workspace, QWidget* parent)
    : QWidget(parent)
    , m_workspace(workspace)
    , m_hooks(workspace.document, workspace.data, workspace.preview, workspace.jobs)
    , m_problem(new Banner)
    , m_goToFailure(new QPushButton(tr("Select the failing node")))
    , m_role(new QComboBox)
    , m_member(new QComboBox)
    , m_target(new QComboBox)
    , m_class(new QSpinBox)
    , m_targetText(plainLabel())
    , m_browser(new TensorBrowser(workspace))
    , m_hint(hintLabel())
    , m_pins(new PinsView(workspace))
{
    setFocusPolicy(Qt::ClickFocus);
    m_problem->setObjectName("activationsProblem");
    m_hint->setObjectName("activationsHint");
    auto* input = new InputBar(workspace);
    auto* layout = new QVBoxLayout(this);
    layout->addWidget(input);
    layout->addWidget(m_problem);
    layout->addLayout(createChoices());
    layout->addWidget(m_browser, 1);
    layout->addWidget(m_hint, 1);
    layout->addWidget(m_pins);

    connect(input, &InputBar::classChosen, this, [this](int64_t classId) {
        m_class->setValue(int(classId));
        m_target->setCurrentIndex(int(Target::Kind::Class));
    });
    connect(&workspace.document, &Document::opened, this, [this] {
        m_role->setCurrentIndex(int(Role::Output));
        m_target->setCurrentIndex(int(Target::Kind::TopClass));
    });
    connect(&workspace.preview, &Preview::focusChanged, this, [this] {
        request();
        m_pins->clearChoice();
    });
    connect(&workspace.preview, &Preview::changed, this, &ActivationsPanel::showResult);
    connect(&m_hooks, &HookRunner::changed, this, &ActivationsPanel::showResult);
    connect(m_pins, &PinsView::changed, this, &ActivationsPanel::showResult);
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
        m_pins->clearChoice();
        showResult();
    });
    connect(m_member, &QComboBox::activated, this, &ActivationsPanel::showResult);
    connect(m_target, &QComboBox::currentIndexChanged, this, &ActivationsPanel::request);
    connect(m_class, &QSpinBox::valueChanged, this, &ActivationsPanel::request);
    connect(m_goToFailure, &QPushButton::clicked, this, [this] {
        m_workspace.preview.setFocus(m_workspace.preview.resultSoFar()->failedNode);
    });

    auto* row = new QHBoxLayout;
    for (QWidget* choice : std::initializer_list<QWidget*>{m_role, m_member, m_target, m_class})
        row->addWidget(choice);
    row->addWidget(m_targetText, 1);
    row->addWidget(m_goToFailure);
    return row;
}

void ActivationsPanel::keyPressEvent(QKeyEvent* event)
{
    DataSource& source = m_workspace.data;
    const int step = event->key() == Qt::Key_Right ? 1 : event->key() == Qt::Key_Left ? -1 : 0;
    if (step != 0 && source.source() == DataSource::Source::Data)
        source.setSampleIndex(source.sampleIndex() + step);
    else
        QWidget::keyPressEvent(event);
}

void ActivationsPanel::showEvent(QShowEvent* /*event*/)
{
    request();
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
    const Snapshot& network = m_workspace.document.network();
    return network && network->isRunnable()
        && (role() != Role::Attention
            || hasFusedAttention(*network, m_workspace.preview.focus().toStdString()));
}

void ActivationsPanel::request()
{
    HookRunner::Request wanted{.target = target(), .budget = m_pins->runner().request().budget};
    // Out of sight, a backward pass would only slow down every click in the tree.
    if (role() != Role::Output && isVisible() && isOffered())
        wanted.hooks = {{m_workspace.preview.focus(), role()}};
    m_hooks.setRequest(std::move(wanted));
    m_pins->setTarget(target());
}

std::vector<Record> ActivationsPanel::records() const
{
    const auto& pass = m_workspace.preview.resultSoFar();
    if (!pass)
        return {};
    if (const Record* pinned = m_pins->chosen())
        return {*pinned};
    if (role() != Role::Output)
        return m_hooks.result().records;
    std::vector<Record> outputs;
    for (const auto& [name, tensor] : pass->outputs)
        outputs.push_back({{pass->focus}, toQt(name), tensor});
    return outputs;
}

void ActivationsPanel::showResult()
{
    const Record* pinned = m_pins->chosen();
    const HookRunner& runner = pinned ? m_pins->runner() : m_hooks;
    const auto& pass = m_workspace.preview.resultSoFar();
    // What is shown stays until all that replaces it is there, so nothing flickers.
    if (pass && (runner.isRunning() || m_workspace.preview.isRunning()))
        return;
    showProblem();
    showTarget(pinned ? pinned->hook.role : role(), runner.result());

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
        m_hint->setText(hint());
    } else {
        m_browser->setExhibit(exhibitOf(all.at(m_member->currentIndex()), *pass, m_workspace));
    }
}

void ActivationsPanel::showProblem()
{
    const Preview& preview = m_workspace.preview;
    const auto& pass = preview.resultSoFar();
    m_goToFailure->setVisible(pass && pass->failure && !pass->failedNode.isEmpty());
    const auto& problem = preview.problem() ? preview.problem() : m_hooks.problem();
    if (problem)
        m_problem->clear(); // even if it was dismissed, it must say why nothing is shown
    QStringList warnings = (pass ? pass->warnings : QStringList()) + m_hooks.result().warnings;
    warnings.removeDuplicates();
    m_problem->showNews(problem, warnings);
}

void ActivationsPanel::showTarget(Role shown, const Recording& recording)
{
    const bool needsTarget = shown == Role::Gradient || shown == Role::GradCam;
    // A target that fails leaves no pinned gradient to click on.
    const bool isOfUse = needsTarget || m_pins->runner().problem();
    m_target->setVisible(isOfUse);
    m_class->setVisible(isOfUse && target().kind == Target::Kind::Class);

    const auto& pass = m_workspace.preview.result();
    std::optional<int64_t> classId = recording.classId;
    if (!classId && !recording.records.empty() && pass && !pass->predictions.top.empty())
        classId = pass->predictions.top.front().classId;
    QStringList parts;
    if (needsTarget && classId)
        parts.append(classText(m_workspace, *classId));
    if (m_pins->chosen() != nullptr)
        parts.append(tr("Showing a pinned record instead of the selected node"));
    m_targetText->setText(parts.join(". "));
}

QString ActivationsPanel::hint() const
{
    const Preview& preview = m_workspace.preview;
    if (!preview.resultSoFar()) {
        return preview.problem()  ? tr("Choose data or an input that suits the model.")
            : preview.isRunning() ? tr("Running the model…")
                                  : tr("A scripted model records no example input. Choose a file "
                                       "or random values above, or open data.");
    }
    if (preview.problem())
        return tr("The pass failed before this node was done. Those before it can be looked at.");
    if (!isOffered())
        return tr("This node runs no fused attention. Select an attention module, or where the "
                  "weights are computed step by step, the outputs of its softmax.");
    if (role() == Role::GradCam)
        return tr("Grad-CAM needs class scores, and a node that gives feature maps, such as the "
                  "last convolutional block.");
    if (role() != Role::Output && preview.resultSoFar()->shapes.contains(preview.focus()))
        return role() == Role::Input ? tr("No input of this node was kept.")
                                     : tr("No gradient of this node was kept.");
    return tr("The file records no call of this module on this input: it is a container, an "
              "identity, or unused. Select another node.");
}

} // namespace moduscope
