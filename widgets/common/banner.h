#pragma once

#include "model/document/jobs.h"
#include "widgets/common/icons.h"

#include <QFrame>

#include <optional>

class QLabel;
class QPlainTextEdit;

namespace moduscope {

enum class Tone { Information, Question, Warning, Failure };

QIcon iconFor(Tone tone);
/// The tinted background of a message.
void paintMessageBox(QWidget& box, Tone tone);

/// Shows an error or warnings in place, with any trace behind a link. Hidden while it has none.
class Banner : public QFrame {
    Q_OBJECT
public:
    explicit Banner(QWidget* parent = nullptr);

    void showProblem(const Problem& problem);
    /// Hides the banner if there are none.
    void showWarnings(const QStringList& warnings);
    /// Shows the problem, or else the warnings, unless the last call gave the same. What was
    /// dismissed therefore stays away.
    void showNews(const std::optional<Problem>& problem, const QStringList& warnings);
    /// Hides the banner, and forgets the last news.
    void clear();
    /// Empty while hidden.
    QString text() const;

signals:
    /// A problem that is a question gets a button for each answer, if this is connected.
    void answered(const moduscope::Answer& answer);

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    void present(const QString& text, const QString& details, Tone tone);

    Tone m_tone = Tone::Warning;

    IconView* m_icon;
    QLabel* m_text;
    QLabel* m_link;
    QPlainTextEdit* m_details;
    QWidget* m_answers = nullptr;
    QStringList m_news;
};

} // namespace moduscope
