#include "widgets/panels/samples/sample_query.h"

#include "model/document/sample_filter.h"
#include "model/document/sample_review.h"
#include "widgets/common/fields.h"
#include "widgets/common/icons.h"
#include "widgets/common/plain_text.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QLineEdit>
#include <QMenu>
#include <QStandardItemModel>
#include <QToolButton>

#include <cmath>

namespace moduscope {
namespace {

void enableItem(QComboBox& box, int index, bool isEnabled)
{
    qobject_cast<QStandardItemModel*>(box.model())->item(index)->setEnabled(isEnabled);
}

/// A button that names what narrows the list, and lifts that.
QToolButton* newChip(const char* name, const QString& purpose)
{
    auto* chip = new QToolButton;
    chip->setObjectName(name);
    chip->setIcon(icon("x-lg"));
    chip->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    chip->setAccessibleName(purpose);
    return chip;
}

void showChip(QToolButton& chip, const QString& title)
{
    const QFontMetrics font = chip.fontMetrics();
    chip.setVisible(!title.isEmpty());
    chip.setText(font.elidedText(title, Qt::ElideMiddle, 10 * font.height()).replace('&', "&&"));
    chip.setToolTip(
        plainToolTip(SampleQuery::tr("Only %1. Click to see the others too.").arg(title)));
}

} // namespace

SampleQuery::SampleQuery(SampleReview& review)
    : m_review(review)
    , m_source(new QComboBox)
    , m_cell(newChip("sampleCell", tr("Show all cells again")))
    , m_subset(newChip("sampleSubset", tr("Show the whole run again")))
    , m_filter(newField("sampleFilter", tr("Filter, as in cat confidence>90%")))
    , m_terms(new QMenu(this))
    , m_order(new QComboBox)
{
    // In the order of the enums.
    m_source->addItems({tr("Mistakes"), tr("Suspected labels"), tr("All samples"), tr("Fixed"),
                        tr("Broken"), tr("Hurt passages")});
    m_order->addItems({tr("Surest first"), tr("Highest loss"), tr("Lowest margin"),
                       tr("Least sure"), tr("As in the data")});
    m_source->setObjectName("sampleSource");
    m_source->setAccessibleName(tr("Which samples"));
    m_order->setObjectName("sampleOrder");
    m_order->setAccessibleName(tr("Order of the samples"));
    m_filter->setAccessibleName(tr("Filter the samples"));
    m_filter->setClearButtonEnabled(true);
    QAction* terms = m_filter->addAction(icon("funnel"), QLineEdit::LeadingPosition);
    terms->setText(tr("Add a condition"));

    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins({});
    layout->addWidget(m_source);
    layout->addWidget(m_cell);
    layout->addWidget(m_subset);
    layout->addWidget(m_filter, 1);
    layout->addWidget(m_order);

    connect(m_source, &QComboBox::activated, this, [this](int index) {
        const auto source = SampleReview::Source(index);
        const ReviewRequest asked = m_review.asked();
        if (source == SampleReview::Source::All || asked.comparesRuns()
            || source >= SampleReview::Source::Fixed)
            m_review.show(source, std::nullopt);
        else
            m_review.show(source, asked.cell, asked.block);
    });
    connect(m_order, &QComboBox::activated, this,
            [this](int index) { m_review.setOrder(ReviewRequest::Order(index)); });
    connect(m_cell, &QToolButton::clicked, this,
            [this] { m_review.show(m_review.asked().source, std::nullopt); });
    connect(m_subset, &QToolButton::clicked, this, [this] { m_review.setSubset(nullptr); });
    connect(m_filter, &QLineEdit::textChanged, &review, &SampleReview::setFilter);
    connect(terms, &QAction::triggered, this, &SampleQuery::offerTerms);
    connect(&review, &SampleReview::changed, this, &SampleQuery::refresh);
    refresh();
}

void SampleQuery::refresh()
{
    const ReviewRequest& asked = m_review.asked();
    m_source->setItemText(0,
                          (asked.cell || asked.block) && !asked.comparesRuns() ? tr("Whole cell")
                                                                               : tr("Mistakes"));
    m_source->setCurrentIndex(int(asked.source));
    for (int index = 0; index < m_source->count(); ++index)
        enableItem(*m_source, index, m_review.offers(SampleReview::Source(index)));
    const Prediction any = asked.run && !asked.run->evaluation.predictions.empty()
        ? asked.run->evaluation.predictions.front()
        : Prediction();
    enableItem(*m_order, int(ReviewRequest::Order::Loss), !std::isnan(any.loss));
    enableItem(*m_order, int(ReviewRequest::Order::Margin), !std::isnan(any.margin));
    m_order->setCurrentIndex(int(asked.order));
    if (m_filter->text() != asked.filter)
        m_filter->setText(asked.filter);
    showChip(*m_cell, m_review.result() ? m_review.result()->cellTitle : QString());
    showChip(*m_subset, asked.subset ? asked.subset->title : QString());
}

void SampleQuery::offerTerms()
{
    m_terms->clear();
    for (const QString& name : filterNamesFor(*m_review.asked().run)) {
        const bool isFigure = QStringList{"confidence", "loss", "margin"}.contains(name);
        const QString start =
            (name.contains(' ') ? '"' + name + '"' : name) + (isFigure ? '>' : '=');
        m_terms->addAction(QString(start).replace('&', "&&") + "…", this, [this, start] {
            m_filter->setText((m_filter->text() + ' ' + start).trimmed());
            m_filter->setFocus();
        });
    }
    m_terms->popup(m_filter->mapToGlobal(m_filter->rect().bottomLeft()));
}

} // namespace moduscope
