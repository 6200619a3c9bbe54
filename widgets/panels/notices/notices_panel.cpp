#include "widgets/panels/notices/notices_panel.h"

#include "model/document/reporter.h"
#include "widgets/common/fields.h"
#include "widgets/common/focus.h"

#include <QFontDatabase>
#include <QPushButton>
#include <QTextBrowser>
#include <QVBoxLayout>

namespace moduscope {

NoticesPanel::NoticesPanel(Reporter& reporter)
    : m_reporter(reporter)
    , m_list(new QTextBrowser)
    , m_clear(newButton("clearNotices", tr("Clear")))
{
    m_list->setObjectName("noticeList");
    m_list->setAccessibleName(tr("Notices"));
    m_list->setFrameShape(QFrame::NoFrame);
    m_list->setPlaceholderText(tr("Nothing has gone wrong."));
    auto* layout = new QVBoxLayout(this);
    layout->addWidget(m_list, 1);
    layout->addWidget(m_clear, 0, Qt::AlignRight);

    connect(m_clear, &QPushButton::clicked, &reporter, &Reporter::clearNotices);
    connect(&reporter, &Reporter::noticesChanged, this, &NoticesPanel::refresh);
    refresh();
}

void NoticesPanel::refresh()
{
    QTextCharFormat heading;
    heading.setFontWeight(QFont::Bold);
    QTextCharFormat trace;
    trace.setFont(QFontDatabase::systemFont(QFontDatabase::FixedFont));
    m_list->clear();
    QTextCursor cursor(m_list->document());
    cursor.beginEditBlock();
    const QList<Notice>& notices = m_reporter.notices();
    for (auto notice = notices.rbegin(); notice != notices.rend(); ++notice) {
        cursor.insertText((notice->isFailure ? tr("Error at %1\n") : tr("Warning at %1\n"))
                              .arg(notice->time.toString("HH:mm:ss")),
                          heading);
        cursor.insertText(notice->text + '\n', QTextCharFormat());
        cursor.insertText(notice->details.isEmpty() ? "\n" : notice->details.trimmed() + "\n\n",
                          trace);
    }
    cursor.endEditBlock();
    m_list->moveCursor(QTextCursor::Start);
    setEnabledGently(*m_clear, !notices.isEmpty());
}

} // namespace moduscope
