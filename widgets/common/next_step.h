#pragma once

#include <QWidget>

class QBoxLayout;
class QLabel;

namespace moduscope {

/// What an empty panel shows: why it is empty, and buttons for what to do about it.
class NextStep : public QWidget {
    Q_OBJECT
public:
    /// The label gets `name`.
    NextStep(const QString& name, const QString& iconName);

    /// The first action is the suggested one.
    void offer(const QString& text, const QList<QAction*>& actions = {});

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    QWidget* m_icon;
    QLabel* m_text;
    QBoxLayout* m_buttons;
    QList<QAction*> m_offered;
};

} // namespace moduscope
