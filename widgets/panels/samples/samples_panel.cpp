#include "widgets/panels/samples/samples_panel.h"

#include "model/document/sample_review.h"
#include "model/document/sample_shelf.h"
#include "model/document/words.h"
#include "widgets/common/commands.h"
#include "widgets/common/icons.h"
#include "widgets/common/plain_text.h"
#include "widgets/common/sample_list.h"
#include "widgets/common/tables.h"
#include "widgets/panels/samples/label_actions.h"
#include "widgets/panels/samples/sample_query.h"

#include <QBoxLayout>
#include <QLabel>
#include <QSlider>
#include <QToolButton>

#include <cmath>

namespace moduscope {

SamplesPanel::SamplesPanel(SampleReview& review, SampleShelf& samples, Words& words,
                           const Commands& commands)
    : m_review(review)
    , m_samples(samples)
    , m_commands(commands)
    , m_heading(plainLabel())
    , m_explain(new QToolButton)
    , m_size(new QSlider(Qt::Horizontal))
    , m_view(new SampleList("cellSamples", tr("Samples"), samples))
{
    m_heading->setObjectName("cellSamplesHeading");
    m_size->setObjectName("sampleSize");
    m_size->setAccessibleName(tr("Size of the pictures"));
    m_size->setToolTip(m_size->accessibleName());
    m_size->setRange(48, 384);
    m_size->setSingleStep(16);
    m_size->setPageStep(64);
    m_size->setValue(112);
    m_size->setFixedWidth(5 * fontMetrics().height());
    m_explain->setObjectName("explainSamples");
    m_explain->setIcon(icon("fire"));
    m_explain->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    m_explain->setToolTip(tr("Show in each sample what speaks for the predicted class"));
    m_explain->setAutoRaise(true);
    m_explain->setCheckable(true);
    m_explain->setChecked(samples.explains());
    setFocusProxy(m_view);

    auto* top = new QHBoxLayout;
    top->setContentsMargins(4, 0, 4, 0);
    top->addWidget(new SampleQuery(review), 1);
    top->addWidget(m_explain);
    top->addWidget(m_size);
    auto* second = new QHBoxLayout;
    second->setContentsMargins(top->contentsMargins());
    second->addWidget(m_heading, 1);
    second->addWidget(new LabelActions(review, *m_view));
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(4, 4, 4, 0);
    layout->setSpacing(2);
    layout->addLayout(top);
    layout->addLayout(second);
    layout->addWidget(m_view, 1);

    const auto chooseCurrent = [this] {
        if (const QModelIndex row = m_view->currentIndex(); row.isValid())
            m_review.choose(row.row());
    };
    // Not the current row: a view makes its first row current as soon as it gets the focus.
    connect(m_view->selectionModel(), &QItemSelectionModel::selectionChanged, this,
            [this](const QItemSelection& selected) {
                if (!selected.isEmpty())
                    m_review.choose(selected.front().top());
            });
    const auto lookInside = [this, chooseCurrent] {
        chooseCurrent();
        if (m_review.position())
            m_commands.reveal("activations");
    };
    connect(m_view, &QListView::doubleClicked, this, lookInside);
    onEnter(*m_view, lookInside);
    connect(m_size, &QSlider::valueChanged, this, &SamplesPanel::resizePictures);
    const auto explain = [this, &words] {
        m_samples.setExplains(m_explain->isChecked(),
                              words.result() ? words.result()->vocabulary : nullptr);
    };
    connect(m_explain, &QToolButton::clicked, this, explain);
    connect(&words, &Words::resultChanged, this, explain);
    connect(&review.suspects(), &SuspectSearch::changed, this, &SamplesPanel::showHeading);
    connect(&review, &SampleReview::resultChanged, this, &SamplesPanel::showListing);
    connect(&review, &SampleReview::positionChanged, this, &SamplesPanel::showPosition);
    resizePictures();
    showListing();
}

void SamplesPanel::showListing()
{
    const auto& listing = m_review.result();
    const bool isGrid = listing && listing->run->look == EvaluationResult::Look::Picture;
    m_size->setVisible(isGrid);
    m_explain->setVisible(listing && !listing->areEntities
                          && SampleShelf::canExplain(*listing->run));
    m_explain->setText(isGrid ? tr("Grad-CAM") : tr("Weigh the words"));
    m_view->setListing(listing);
    showHeading();
    showPosition();
}

void SamplesPanel::showHeading()
{
    const SuspectSearch& suspects = m_review.suspects();
    QString heading = m_review.result() ? m_review.result()->heading : QString();
    if (m_review.problem()) {
        heading = m_review.problem()->message;
    } else if (m_review.basis().source == SampleReview::Source::Suspects
               && !m_review.basis().suspects) {
        heading = suspects.problem()  ? suspects.problem()->message
            : suspects.wasCancelled() ? tr("The search was cancelled.")
                                      : tr("Looking for wrong labels…");
    }
    m_heading->setText(heading);
}

void SamplesPanel::showPosition()
{
    if (!m_view->shows(m_review.result()))
        return;
    if (const std::optional<size_t> row = m_review.position())
        m_view->setCurrentIndex(m_view->model()->index(int(*row), 0));
    else
        m_view->clearSelection();
}

void SamplesPanel::resizePictures()
{
    // In steps, so that moving the slider does not have all pictures read again and again.
    constexpr int step = 64;
    m_samples.setPictureSide(step * int(std::ceil(m_size->value() * devicePixelRatio() / step)));
    m_view->setPictureSide(m_size->value());
    showPosition();
}

} // namespace moduscope
