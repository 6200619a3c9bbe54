#include "widgets/evaluation/sample_list.h"

#include "widgets/common/plain_text.h"
#include "widgets/evaluation/sample_delegate.h"

#include <QKeyEvent>
#include <QListView>
#include <QVBoxLayout>

namespace moduscope {

SampleList::SampleList(SampleShelf& shelf, const char* name, QWidget* parent)
    : QWidget(parent)
    , m_model(new SampleModel(shelf, this))
    , m_heading(plainLabel())
    , m_view(new QListView)
{
    m_heading->setObjectName(QString(name) + "Heading");
    m_view->setObjectName(name);
    m_view->setAccessibleName(tr("Samples"));
    m_view->setModel(m_model);
    m_view->setItemDelegate(new SampleDelegate(*m_model, this));
    m_view->setUniformItemSizes(true);
    m_view->setLayoutMode(QListView::Batched); // a cell of tokens can hold a million
    m_view->setBatchSize(5000);
    m_view->setResizeMode(QListView::Adjust);
    m_view->setVerticalScrollMode(QAbstractItemView::ScrollPerPixel);
    m_view->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setFocusProxy(m_view);

    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(2);
    layout->addWidget(m_heading);
    layout->addWidget(m_view, 1);

    connect(&shelf, &SampleShelf::arrived, m_view->viewport(), qOverload<>(&QWidget::update));
    connect(m_view, &QListView::clicked, this, &SampleList::choose);
}

void SampleList::showSamples(const QString& heading, const RunPtr& run,
                             std::vector<SampleModel::Item> items, bool areEntities)
{
    const bool isGrid = run && run->look == EvaluationResult::Look::Picture;
    m_heading->setText(heading);
    m_heading->setVisible(!heading.isEmpty());
    m_heading->setForegroundRole(run ? QPalette::WindowText : QPalette::PlaceholderText);
    m_model->setItems(run, std::move(items), areEntities);
    m_view->setFlow(isGrid ? QListView::LeftToRight : QListView::TopToBottom);
    m_view->setWrapping(isGrid);
    m_view->setAlternatingRowColors(!isGrid);
    m_view->scrollToTop();
}

void SampleList::showHint(const QString& hint)
{
    showSamples(hint, nullptr, {});
}

void SampleList::keyPressEvent(QKeyEvent* event)
{
    // Not the view's activated(), which in some styles would repeat every click.
    if (event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter)
        choose(m_view->currentIndex());
    else
        QWidget::keyPressEvent(event);
}

void SampleList::choose(const QModelIndex& index)
{
    if (index.isValid())
        emit chosen(m_model->run(), m_model->predictionAt(index.row()).sample);
}

} // namespace moduscope
