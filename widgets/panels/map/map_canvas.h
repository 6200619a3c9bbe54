#pragma once

#include "model/document/step_draft.h"
#include "widgets/panels/map/icicle.h"

#include <QWidget>

namespace moduscope {

/// Draws the parameter map, and says what is where. ParameterMap adds the mouse and the keys.
class MapCanvas : public QWidget {
    Q_OBJECT
public:
    explicit MapCanvas(QWidget* parent = nullptr);

    /// Stays zoomed into the same path, or as much of it as is left.
    void setNetwork(const Snapshot& network);
    /// Nothing until there is a network.
    const std::optional<Breakdown>& breakdown() const { return m_breakdown; }
    const Icicle& icicle() const { return m_icicle; }

    /// The outline node that fills the width.
    size_t root() const { return m_root; }
    void zoomTo(size_t node);

    /// The first is the current one, and the map zooms out as far as it takes to show it.
    void setSelection(std::vector<Part> parts);
    const std::vector<Part>& selection() const { return m_selection; }
    /// Dims what a step leaves alone.
    void setDraft(const std::shared_ptr<const DraftResult>& draft);
    bool isDimmed(const Icicle::Cell& cell) const;

    QSize minimumSizeHint() const override;

signals:
    /// Another network, root or size.
    void laidOut();

protected:
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    /// Null for none.
    void setHovered(const Icicle::Cell* cell);
    /// Shades what a drag has crossed. Empty for nothing.
    void setSwept(const QRectF& area);

private:
    void layOut();

    std::optional<Breakdown> m_breakdown;
    size_t m_root = 0;
    Icicle m_icicle;
    std::vector<Part> m_selection;
    std::shared_ptr<const DraftResult> m_draft;
    QRect m_hovered;
    QRectF m_swept;
};

} // namespace moduscope
