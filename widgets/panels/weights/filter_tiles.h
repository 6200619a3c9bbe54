#pragma once

#include "model/inspect/portrait.h"

#include <QImage>
#include <QWidget>

namespace moduscope {

/// The filters of a convolution that reads red, green and blue, as small pictures. Grey is 0, and
/// each is scaled to its own largest magnitude.
class FilterTiles : public QWidget {
    Q_OBJECT
public:
    FilterTiles();

    /// It must have Portrait::colourFilters.
    void setPortrait(const Portrait& portrait);
    QRect tileRect(int filter) const;

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;

private:
    QList<QImage> m_tiles;
};

} // namespace moduscope
