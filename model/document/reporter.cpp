#include "model/document/reporter.h"

#include "model/document/window_words.h"

namespace moduscope {

Reporter::Reporter()
{
    connect(this, &Reporter::failed, this, [this](const Problem& problem) {
        add({QTime::currentTime(), true, problem.message, problem.details});
    });
    connect(this, &Reporter::done, this,
            [this](const QString& /*summary*/, const QStringList& warnings) {
                if (!warnings.isEmpty())
                    add({QTime::currentTime(), false, inWindowWords(warnings.join('\n'))});
            });
}

void Reporter::clearNotices()
{
    m_notices.clear();
    emit noticesChanged();
}

void Reporter::add(const Notice& notice)
{
    constexpr qsizetype mostNotices = 200;
    m_notices.removeIf([&](const Notice& old) { return old.text == notice.text; });
    m_notices.append(notice);
    if (m_notices.size() > mostNotices)
        m_notices.removeFirst();
    emit noticesChanged();
}

void saveInBackground(Jobs& jobs, Reporter& reporter,
                      const std::function<QString(const Progress&)>& work)
{
    jobs.start(Jobs::Lane::Long, Reporter::tr("Saving"), work,
               [&reporter](const Outcome<QString>& outcome) {
                   if (outcome.value)
                       emit reporter.done(Reporter::tr("Saved %1.").arg(*outcome.value), {});
                   else
                       reporter.reportUnfinished(Reporter::tr("Saving"), outcome);
               });
}

} // namespace moduscope
