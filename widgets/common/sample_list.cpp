#include "widgets/common/sample_list.h"

#include "widgets/common/sample_delegate.h"
#include "widgets/common/sample_model.h"

namespace moduscope {

SampleList::SampleList(const char* name, const QString& accessibleName, SampleShelf& shelf)
    : m_model(new SampleModel(shelf, this))
    , m_delegate(new SampleDelegate(*m_model, this))
{
    setObjectName(name);
    setAccessibleName(accessibleName);
    QListView::setModel(m_model);
    setItemDelegate(m_delegate);
    setFrameShape(QFrame::NoFrame);
    setUniformItemSizes(true);
    setLayoutMode(QListView::Batched); // a cell of tokens can hold a million
    setBatchSize(5000);
    setResizeMode(QListView::Adjust);
    setVerticalScrollMode(QAbstractItemView::ScrollPerPixel);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    connect(&shelf, &SampleShelf::arrived, viewport(), qOverload<>(&QWidget::update));
}

void SampleList::setListing(const std::shared_ptr<const SampleListing>& listing)
{
    const bool isGrid = listing && listing->run->look == EvaluationResult::Look::Picture;
    m_model->setListing(listing);
    setFlow(isGrid ? QListView::LeftToRight : QListView::TopToBottom);
    setWrapping(isGrid);
    scrollToTop();
}

bool SampleList::shows(const std::shared_ptr<const SampleListing>& listing) const
{
    return m_model->shows(listing);
}

void SampleList::setPictureSide(int side)
{
    m_delegate->setPictureSide(side);
    reset();
}

} // namespace moduscope
