#pragma once

#include <QWidget>

class QPushButton;
class QTextBrowser;

namespace moduscope {

class Reporter;

/// The failures and warnings so far, newest first.
class NoticesPanel : public QWidget {
    Q_OBJECT
public:
    explicit NoticesPanel(Reporter& reporter);

private:
    void refresh();

    Reporter& m_reporter;
    QTextBrowser* m_list;
    QPushButton* m_clear;
};

} // namespace moduscope
