#pragma once

#include <QIcon>
#include <QPalette>
#include <QWidget>

namespace moduscope {

/// One of Bootstrap Icons by its name, such as "folder2-open". It is drawn at any size, in a colour
/// of the palette that the application has at that moment.
QIcon icon(const QString& name, QPalette::ColorRole role = QPalette::ButtonText);
QIcon icon(const QString& name, const QColor& colour);

/// Shows an icon. A label's pixmap would keep the old theme's colour and the old screen's
/// resolution.
class IconView : public QWidget {
    Q_OBJECT
public:
    explicit IconView(int side, const QIcon& icon = {});

    void setIcon(const QIcon& icon);

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    QIcon m_icon;
};

} // namespace moduscope
