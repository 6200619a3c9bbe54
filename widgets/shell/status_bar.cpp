#include "widgets/shell/status_bar.h"

#include "model/core/training_state.h"
#include "model/document/convert.h"
#include "model/document/window_words.h"
#include "model/document/workspace.h"
#include "widgets/common/banner.h"
#include "widgets/common/plain_text.h"

#include <QEvent>
#include <QPainter>
#include <QProgressBar>
#include <QPushButton>
#include <QToolButton>

namespace moduscope {
namespace {

/// Ends in an ellipsis where there is no room, and has the whole text in its tooltip.
class OneLineLabel : public QLabel {
public:
    OneLineLabel()
    {
        setTextFormat(Qt::PlainText);
        setMinimumWidth(1);
    }

protected:
    void paintEvent(QPaintEvent* /*event*/) override
    {
        const QRect area = contentsRect();
        QPainter(this).drawText(area, Qt::AlignVCenter | Qt::TextSingleLine,
                                fontMetrics().elidedText(text(), Qt::ElideRight, area.width()));
    }

    bool event(QEvent* event) override
    {
        if (event->type() == QEvent::ToolTip)
            setToolTip(text().isEmpty() ? QString() : plainToolTip(text().replace(". ", ".\n")));
        return QLabel::event(event);
    }
};

} // namespace

StatusBar::StatusBar(Workspace& workspace, QWidget* parent)
    : QStatusBar(parent)
    , m_workspace(workspace)
    , m_totals(new QLabel)
    , m_memory(new QLabel)
    , m_outcome(new OneLineLabel)
    , m_activity(new QLabel)
    , m_progress(new QProgressBar)
    , m_cancel(new QPushButton(tr("Cancel")))
    , m_notices(new QToolButton)
{
    m_totals->setObjectName("totals");
    m_totals->setIndent(6);
    m_memory->setObjectName("memory");
    m_memory->setIndent(10);
    m_memory->setToolTip(
        tr("What training needs beside the weights. Each trainable tensor has one "
           "gradient and,\nin torch.optim.Adam or AdamW, two moments, all of its own "
           "size and dtype.\nThe Memory panel adds the activations of a batch."));
    m_outcome->setObjectName("outcome");
    m_outcome->setContentsMargins(16, 0, 0, 0);
    m_activity->setTextFormat(Qt::PlainText);
    m_progress->setMaximumWidth(200);
    m_cancel->setObjectName("cancel");
    m_cancel->setShortcut(Qt::Key_Escape);
    m_notices->setObjectName("notices");
    m_notices->setAutoRaise(true);
    m_notices->setFocusPolicy(Qt::TabFocus);
    m_notices->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    m_progress->setTextVisible(false);
    m_progress->setFixedHeight(fontMetrics().height() / 2);
    for (QLabel* label : {m_memory, m_outcome})
        label->setForegroundRole(QPalette::PlaceholderText);
    setSizeGripEnabled(false);
    // The bar keeps its height as the button comes and goes.
    m_totals->setMinimumHeight(m_cancel->sizeHint().height());
    addPermanentWidget(m_totals);
    addPermanentWidget(m_memory);
    addPermanentWidget(m_outcome, 1);
    addPermanentWidget(m_activity);
    addPermanentWidget(m_progress);
    addPermanentWidget(m_cancel);
    addPermanentWidget(m_notices);

    connect(&workspace.document, &Document::opened, this, &StatusBar::showTotals);
    connect(&workspace.document, &Document::edited, this, &StatusBar::showTotals);
    connect(&workspace.reporter, &Reporter::done, this,
            [this](const QString& summary) { m_outcome->setText(inWindowWords(summary)); });
    connect(&workspace.reporter, &Reporter::noticesChanged, this, &StatusBar::showNotices);
    connect(m_notices, &QToolButton::clicked, this, &StatusBar::noticesWanted);
    connect(&workspace.reporter, &Reporter::failed, m_outcome, &QLabel::clear);
    connect(&workspace.jobs, &Jobs::activityChanged, this, &StatusBar::showActivity);
    connect(m_cancel, &QPushButton::clicked, &workspace.jobs, &Jobs::cancelActivity);
    m_progressSoon.setSingleShot(true);
    m_progressSoon.setInterval(std::chrono::milliseconds(30));
    m_progressSoon.callOnTimeout(this, &StatusBar::showProgress);
    showActivity();
    showNotices();
}

void StatusBar::showNotices()
{
    const QList<Notice>& notices = m_workspace.reporter.notices();
    m_notices->setText(notices.isEmpty() ? tr("No notices")
                                         : toQt(counted(notices.size(), "notice")));
    m_notices->setIcon(notices.isEmpty() ? icon("bell", QPalette::PlaceholderText)
                                         : iconFor(std::ranges::any_of(notices, &Notice::isFailure)
                                                       ? Tone::Failure
                                                       : Tone::Warning));
}

void StatusBar::showTotals()
{
    const ParameterCount count = m_workspace.document.network()->countParameters();
    double fraction = 100.0 * double(count.trainable) / double(std::max<int64_t>(1, count.total));
    // Rounding must not make a partly frozen model look wholly one or the other.
    if (count.trainable != 0 && count.trainable != count.total)
        fraction = std::clamp(fraction, 0.1, 99.9);
    m_totals->setText(tr("%1 parameters, %2 trainable (%3%)")
                          .arg(shortCount(count.total), shortCount(count.trainable),
                               QString::number(fraction, 'g', 3)));
    if (m_workspace.document.network()->hasUnrecordedFlags()) {
        m_totals->setText(
            count.frozen == 0
                ? tr("%1 parameters, frozen state not recorded").arg(shortCount(count.total))
                : tr("%1 parameters, %2 frozen, otherwise not recorded")
                      .arg(shortCount(count.total), shortCount(count.frozen)));
    }
    m_totals->setToolTip(
        tr("%1 parameters, %2 trainable")
            .arg(toQt(groupedDigits(count.total)), toQt(groupedDigits(count.trainable))));
    const TrainingMemory memory = trainingMemory(*m_workspace.document.network());
    m_memory->setText(
        tr("Gradients %1 + Adam %2")
            .arg(toQt(bytesText(memory.gradientBytes)), toQt(bytesText(memory.adamBytes))));
    m_outcome->clear(); // after an undo, the last outcome no longer holds
}

void StatusBar::showActivity()
{
    const std::optional<Jobs::Activity> activity = m_workspace.jobs.activity();
    for (QWidget* widget : std::initializer_list<QWidget*>{m_activity, m_progress, m_cancel})
        widget->setVisible(activity.has_value());
    if (activity)
        m_activity->setText(activity->title);
    if (!m_progressSoon.isActive())
        m_progressSoon.start();
}

void StatusBar::showProgress()
{
    constexpr int steps = 1000;
    const Jobs::Activity activity = m_workspace.jobs.activity().value_or(Jobs::Activity());
    m_progress->setMaximum(activity.total > 0 ? steps : 0);
    m_progress->setValue(int(activity.done * steps / std::max<int64_t>(1, activity.total)));
}

} // namespace moduscope
