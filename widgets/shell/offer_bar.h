#pragma once

#include <QFrame>

class QBoxLayout;
class QLabel;
class QPushButton;

namespace moduscope {

/// A sentence with buttons that answer it, which can wait while people work. Hidden without one.
class OfferBar : public QFrame {
    Q_OBJECT
public:
    explicit OfferBar(const char* name, QWidget* parent = nullptr);

    QPushButton* addButton(const char* name, const QString& text, const QString& toolTip = {});
    void setText(const QString& text);
    /// Empty while hidden.
    QString text() const;

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    QLabel* m_text;
    QBoxLayout* m_row;
};

} // namespace moduscope
