#include "widgets/panels/samples/samples_panel.h"

#include "model/document/sample_review.h"
#include "model/document/sample_shelf.h"
#include "widgets/common/commands.h"
#include "widgets/common/plain_text.h"
#include "widgets/common/tables.h"
#include "widgets/panels/samples/sample_delegate.h"
#include "widgets/panels/samples/sample_model.h"

#include <QBoxLayout>
#include <QLabel>
#include <QListView>
#include <QSlider>

#include <cmath>

namespace moduscope {

SamplesPanel::SamplesPanel(SampleReview& review, SampleShelf& samples, const Commands& commands)
    : m_review(review)
    , m_samples(samples)
    , m_commands(commands)
    , m_model(new SampleModel(samples, this))
    , m_delegate(new SampleDelegate(*m_model, this))
    , m_heading(plainLabel())
    , m_size(new QSlider(Qt::Horizontal))
    , m_view(new QListView)
{
    m_heading->setObjectName("cellSamplesHeading");
    m_size->setObjectName("sampleSize");
    m_size->setAccessibleName(tr("Size of the pictures"));
    m_size->setToolTip(m_size->accessibleName());
    m_size->setRange(48, 384);
    m_size->setSingleStep(16);
    m_size->setPageStep(64);
    m_size->setValue(112);
    m_size->setFixedWidth(8 * fontMetrics().height());
    m_view->setObjectName("cellSamples");
    m_view->setAccessibleName(tr("Samples"));
    m_view->setModel(m_model);
    m_view->setItemDelegate(m_delegate);
    m_view->setFrameShape(QFrame::NoFrame);
    m_view->setUniformItemSizes(true);
    m_view->setLayoutMode(QListView::Batched); // a cell of tokens can hold a million
    m_view->setBatchSize(5000);
    m_view->setResizeMode(QListView::Adjust);
    m_view->setVerticalScrollMode(QAbstractItemView::ScrollPerPixel);
    m_view->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setFocusProxy(m_view);

    auto* top = new QHBoxLayout;
    top->setContentsMargins(4, 0, 4, 0);
    top->addWidget(m_heading, 1);
    top->addWidget(m_size);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(4, 6, 4, 0);
    layout->setSpacing(2);
    layout->addLayout(top);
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
    connect(&samples, &SampleShelf::arrived, m_view->viewport(), qOverload<>(&QWidget::update));
    connect(&review, &SampleReview::resultChanged, this, &SamplesPanel::showListing);
    connect(&review, &SampleReview::positionChanged, this, &SamplesPanel::showPosition);
    resizePictures();
    showListing();
}

void SamplesPanel::showListing()
{
    const auto& listing = m_review.result();
    const bool isGrid = listing && listing->run->look == EvaluationResult::Look::Picture;
    m_heading->setText(listing ? listing->heading : QString());
    m_size->setVisible(isGrid);
    m_model->setListing(listing);
    m_view->setFlow(isGrid ? QListView::LeftToRight : QListView::TopToBottom);
    m_view->setWrapping(isGrid);
    m_view->scrollToTop();
    showPosition();
}

void SamplesPanel::showPosition()
{
    if (!m_model->shows(m_review.result()))
        return;
    if (const std::optional<size_t> row = m_review.position())
        m_view->setCurrentIndex(m_model->index(int(*row)));
    else
        m_view->clearSelection();
}

void SamplesPanel::resizePictures()
{
    // In steps, so that moving the slider does not have all pictures read again and again.
    constexpr int step = 64;
    m_samples.setPictureSide(step * int(std::ceil(m_size->value() * devicePixelRatio() / step)));
    m_delegate->setPictureSide(m_size->value());
    m_view->reset();
    showPosition();
}

} // namespace moduscope
