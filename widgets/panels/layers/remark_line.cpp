#include "widgets/panels/layers/remark_line.h"

#include "model/document/convert.h"
#include "widgets/common/plain_text.h"

#include <QHBoxLayout>
#include <QLabel>
#include <QToolButton>

namespace moduscope {

RemarkLine::RemarkLine(const QString& name, QWidget* parent)
    : QWidget(parent)
    , m_text(plainLabel())
    , m_select(new QToolButton)
{
    m_text->setObjectName(name);
    m_select->setObjectName(name + "Select");
    m_select->setText(tr("Select"));
    m_select->hide();
    // So that the plot below stays where it is as remarks come and go.
    QSizePolicy policy = m_select->sizePolicy();
    policy.setRetainSizeWhenHidden(true);
    m_select->setSizePolicy(policy);
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins({});
    layout->addWidget(m_text, 1);
    layout->addWidget(m_select);
    connect(m_select, &QToolButton::clicked, this, [this] { emit chosen(m_path); });
}

void RemarkLine::setRemark(const LayerSeries::Remark& remark, bool isUrgent)
{
    m_path = remark.path.value_or(QString());
    QFont weighted;
    weighted.setBold(isUrgent);
    m_text->setFont(weighted);
    m_text->setText(remark.text);
    m_select->setVisible(remark.path.has_value());
    m_select->setToolTip(
        plainToolTip(tr("Select %1").arg(toQt(describePath(m_path.toStdString())))));
}

} // namespace moduscope
