#include "widgets/common/study_status.h"

#include "model/document/analysis.h"
#include "widgets/common/fields.h"
#include "widgets/common/plain_text.h"

#include <QBoxLayout>
#include <QPushButton>

namespace moduscope {

StudyStatus::StudyStatus(const char* name, const AnalysisBase& study,
                         const std::function<void()>& runAgain)
    : m_study(study)
    , m_text(plainLabel())
    , m_again(newButton("studyAgain", tr("Try again")))
{
    m_text->setObjectName(name);
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins({});
    layout->addWidget(m_text, 1);
    layout->addWidget(m_again);
    connect(m_again, &QPushButton::clicked, this, runAgain);
    connect(&study, &AnalysisBase::changed, this, &StudyStatus::refresh);
    refresh();
}

void StudyStatus::setFinding(const QString& text)
{
    m_finding = text;
    refresh();
}

void StudyStatus::refresh()
{
    m_again->setVisible(m_study.wasCancelled());
    m_text->setForegroundRole(m_study.isRunning() ? QPalette::PlaceholderText
                                                  : QPalette::WindowText);
    m_text->setText(m_study.problem()            ? m_study.problem()->message
                        : m_study.wasCancelled() ? tr("It was cancelled.")
                        : m_finding.isEmpty() && m_study.isRunning()
                        ? tr("Taking the samples through the model…")
                        : m_finding);
}

} // namespace moduscope
