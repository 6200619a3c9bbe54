#include "tests/qt/drivers/activations_driver.h"

#include "model/document/convert.h"
#include "model/formats/arrays/safetensors.h"

#include <QComboBox>
#include <QJsonDocument>
#include <QMenu>
#include <QPushButton>
#include <QTimer>

#include <cmath>

namespace moduscope::test {

void ActivationsDriver::start(const QString& model, const QString& dataOrInput)
{
    drop({fixture(model)});
    if (!dataOrInput.isEmpty())
        drop({fixture(dataOrInput)});
    showPanel("Activations");
}

void ActivationsDriver::choose(const QString& boxName, const QString& item)
{
    auto& box = reach<QComboBox>(boxName);
    const int row = box.findText(item);
    if (!box.isVisible() || row < 0)
        fail("cannot choose ", item.toStdString());
    QTest::mouseClick(&box, Qt::LeftButton);
    QTest::keyClick(box.view(), Qt::Key_Home);
    for (int i = 0; i < row && box.view()->currentIndex().row() < row; ++i)
        QTest::keyClick(box.view(), Qt::Key_Down);
    QTest::keyClick(box.view(), Qt::Key_Return);
    wait();
}

void ActivationsDriver::enter(const QString& name, const QString& text)
{
    auto& field = reach<QWidget>(name);
    if (!field.isVisible())
        fail("cannot type into ", name.toStdString());
    replaceText(field, text);
    QTest::keyClick(&field, Qt::Key_Return);
    wait();
}

void ActivationsDriver::tick(const QString& name)
{
    click(name);
    wait();
}

void ActivationsDriver::saveAs(int item, const QString& path)
{
    // A button's menu runs an event loop of its own.
    QMenu* menu = find<QPushButton>("saveTensor").menu();
    QTimer::singleShot(0, menu, [menu, item] {
        QTest::mouseClick(menu, Qt::LeftButton, {},
                          menu->actionGeometry(menu->actions().at(item)).center());
    });
    QTest::keyClick(&find<QPushButton>("saveTensor"), Qt::Key_Space);
    answerFileDialog(path);
}

HeatMap& ActivationsDriver::map() const
{
    auto& plot = find<HeatMap>("activationMap");
    if (!plot.isVisible())
        fail("no map is shown");
    QCoreApplication::sendPostedEvents();
    plot.replot();
    return plot;
}

QRgb ActivationsDriver::colourOf(HeatMap::Cell cell) const
{
    HeatMap& plot = map();
    return plot.grab().toImage().pixel(plot.centreOf(cell).toPoint());
}

QString ActivationsDriver::hover(QWidget& plot, const QPointF& position) const
{
    QMouseEvent move(QEvent::MouseMove, position, plot.mapToGlobal(position), Qt::NoButton, {}, {});
    QApplication::sendEvent(&plot, &move);
    return label("readout");
}

QString ActivationsDriver::mismatchWith(const std::string& name) const
{
    const Shape shape = seenByPython(name).shape();
    const std::vector<float> expected = seenByPython(name).toFloats();
    HeatMap& plot = map();
    size_t compared = 0;
    for (int64_t row = 0; double(row) < plot.yAxis->range().upper; ++row) {
        for (int64_t column = 0; double(column) < plot.xAxis->range().upper; ++column) {
            const QStringList parts = hover(plot, plot.centreOf({row, column})).split(" = ");
            if (parts.size() != 2)
                continue; // a gap between tiles
            const QJsonArray position = QJsonDocument::fromJson(parts[0].toUtf8()).array();
            int64_t index = 0;
            for (qsizetype axis = 0; axis < position.size(); ++axis)
                index = index * shape.at(axis) + position[axis].toInt();
            const double wanted = expected.at(index);
            if (!(std::abs(parts[1].toDouble() - wanted) <= 1e-6 + 1e-3 * std::abs(wanted)))
                return parts.join(" = ") + ", not " + QString::number(wanted);
            ++compared;
        }
    }
    return compared == expected.size() ? QString() : QString("%1 values are shown").arg(compared);
}

Tensor seenByPython(const std::string& name)
{
    for (const StoredTensor& stored :
         openSafetensors(toPath(fixture("seen.safetensors"))).tensors) {
        if (stored.name == name)
            return stored.readAll();
    }
    fail("Python has no ", name);
}

} // namespace moduscope::test
