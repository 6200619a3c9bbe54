#pragma once

#include "tests/qt/drivers/window_driver.h"
#include "widgets/plots/heat_map.h"

namespace moduscope::test {

/// The window with the Activations tab in front.
class ActivationsDriver : public WindowDriver {
public:
    void start(const QString& model, const QString& dataOrInput = {});
    /// Takes an item from a combo box's list.
    void choose(const QString& boxName, const QString& item);
    /// Types into a field or a spin box, and presses Enter.
    void enter(const QString& name, const QString& text);
    void tick(const QString& name);
    void saveAs(int item, const QString& path);

    /// Laid out and drawn. Throws unless it is on the screen.
    HeatMap& map() const;
    QRgb colourOf(HeatMap::Cell cell) const;
    /// What the panel says with the mouse at a point.
    QString hover(QWidget& plot, const QPointF& position) const;
    /// Points at each cell of the map, and says how the value shown differs from the one in
    /// Python's tensor of this name. Empty if none does.
    QString mismatchWith(const std::string& name) const;
};

/// A tensor that tests/python/qt_activations.py has computed.
Tensor seenByPython(const std::string& name);

} // namespace moduscope::test
