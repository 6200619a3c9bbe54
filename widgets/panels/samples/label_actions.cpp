#include "widgets/panels/samples/label_actions.h"

#include "model/document/convert.h"
#include "model/document/sample_review.h"
#include "model/eval/metrics/score_table.h"
#include "widgets/common/fields.h"
#include "widgets/common/icons.h"
#include "widgets/dialogs/choice_dialog.h"

#include <QAction>
#include <QBoxLayout>
#include <QToolButton>

namespace moduscope {

LabelActions::LabelActions(SampleReview& review, QWidget& list)
    : m_review(review)
    , m_accept(new QAction(icon("check-lg"), tr("Accept"), this))
    , m_reject(new QAction(icon("x-lg"), tr("Reject"), this))
    , m_relabel(new QAction(icon("tag"), tr("Relabel…"), this))
{
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(2);
    const auto add = [&](QAction* action, const char* name, Qt::Key key, const QString& meaning) {
        action->setObjectName(name);
        action->setShortcut(key);
        action->setShortcutContext(Qt::WidgetShortcut);
        action->setToolTip(
            tr("%1 (%2)").arg(meaning, action->shortcut().toString(QKeySequence::NativeText)));
        list.addAction(action);
        QToolButton* button = iconButtonFor(*action);
        button->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
        layout->addWidget(button);
        connect(action, &QAction::visibleChanged, button,
                [=] { button->setVisible(action->isVisible()); });
    };
    add(m_accept, "acceptLabel", Qt::Key_A, tr("Take the suggested label"));
    add(m_reject, "rejectLabel", Qt::Key_R, tr("Keep the label that the data gives"));
    add(m_relabel, "relabel", Qt::Key_L, tr("Choose the sample's label"));
    list.setContextMenuPolicy(Qt::ActionsContextMenu);

    connect(m_accept, &QAction::triggered, this, [this] {
        m_review.decide(m_review.result()->suspectAt(m_review.position().value())->suggested);
    });
    connect(m_reject, &QAction::triggered, this, [this] {
        m_review.decide(m_review.result()->items[m_review.position().value()].other);
    });
    connect(m_relabel, &QAction::triggered, this, &LabelActions::askForLabel);
    connect(&review, &SampleReview::changed, this, &LabelActions::refresh);
    connect(&review, &SampleReview::positionChanged, this, &LabelActions::refresh);
    refresh();
}

void LabelActions::refresh()
{
    const auto& listing = m_review.result();
    for (QAction* action : {m_accept, m_reject, m_relabel}) {
        action->setVisible(listing && !listing->run->decisionKey().empty()
                           && (action == m_relabel || !listing->suspects.empty()));
        action->setEnabled(listing && m_review.canDecide());
    }
}

void LabelActions::askForLabel()
{
    constexpr int64_t mostOffered = 100'000;
    const SampleListing& listing = *m_review.result();
    const Prediction chosen = listing.predictionAt(m_review.position().value());
    const Strings names = listing.run->classNames();
    const int64_t classes = listing.run->evaluation.hasScoreRows()
        ? listing.run->evaluation.scores->classes()
        : std::max(std::ssize(names), listing.run->evaluation.matrix.labels.back() + 1);
    QStringList titles;
    for (int64_t id = 0; id < std::min(classes, mostOffered); ++id)
        titles.append(id < std::ssize(names)
                          ? tr("%1 (%2)").arg(toQt(names[id]), QString::number(id))
                          : QString::number(id));
    auto* dialog = new ChoiceDialog(tr("The true class of sample %1:").arg(chosen.sample), titles,
                                    chosen.predicted, this);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle(tr("Relabel"));
    connect(dialog, &QDialog::accepted, this, [this, dialog, chosen] {
        // A live run may have changed the list meanwhile.
        if (m_review.canDecide()
            && m_review.result()->predictionAt(m_review.position().value()).sample == chosen.sample)
            m_review.decide(dialog->choice());
    });
    dialog->open();
}

} // namespace moduscope
