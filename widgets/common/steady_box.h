#pragma once

#include <QWidget>

namespace moduscope {

/// Holds a widget of wrapping text, as high as that needs. In a layout, each new text would have
/// all ancestors measure their labels again. From here only a new height gets out.
class SteadyBox : public QWidget {
    Q_OBJECT
public:
    explicit SteadyBox(QWidget* content, QWidget* parent = nullptr);

protected:
    bool event(QEvent* event) override;

private:
    QWidget* m_content;
};

} // namespace moduscope
