#include "widgets/shell/notice_bar.h"

#include "model/document/convert.h"
#include "model/document/workspace.h"

namespace moduscope {

NoticeBar::NoticeBar(Workspace& workspace, QWidget* parent)
    : Banner(parent)
{
    setObjectName("banner");
    const auto startAfreshIfIdle = [this, &workspace] {
        if (workspace.jobs.isIdle()) {
            m_warnings.clear();
            m_hasFailed = false;
        }
    };
    connect(&workspace.document, &Document::opened, this, [this, &workspace] {
        m_aboutTheFile = toQt(workspace.document.network()->origin().warnings);
    });
    connect(this, &Banner::answered, this, [&workspace](const Answer& answer) {
        workspace.data.answer(answer, [&workspace, resumes = workspace.evaluator.awaitsAnswer()] {
            if (resumes)
                workspace.evaluator.start();
        });
    });
    connect(&workspace.jobs, &Jobs::becameIdle, this, startAfreshIfIdle);
    // For failures outside any job. Queued, as a job's failure may yet start the next one.
    connect(&workspace.reporter, &Reporter::failed, this, startAfreshIfIdle, Qt::QueuedConnection);
    connect(&workspace.reporter, &Reporter::failed, this, [this](const Problem& problem) {
        m_hasFailed = true;
        showProblem(problem);
    });
    connect(&workspace.reporter, &Reporter::done, this,
            [this](const QString& /*summary*/, const QStringList& warnings) {
                m_warnings.append(warnings);
                const bool isStillTrue = m_warnings.isEmpty() && !m_aboutTheFile.isEmpty()
                    && text().startsWith(m_aboutTheFile.front());
                if (!m_hasFailed && !isStillTrue)
                    showWarnings(m_warnings);
            });
}

} // namespace moduscope
