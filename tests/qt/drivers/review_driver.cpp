#include "tests/qt/drivers/review_driver.h"

#include "widgets/plots/confusion_plot.h"

#include <QAbstractItemModelTester>
#include <QtWidgets>

namespace moduscope::test {

ReviewDriver::ReviewDriver()
{
    window.resize(1366, 768);
}

QString ReviewDriver::write(const QString& name, const QByteArray& content) const
{
    QFile file(folder.filePath(name));
    if (!file.open(QIODevice::WriteOnly) || file.write(content) != content.size())
        fail("cannot write ", name.toStdString());
    return file.fileName();
}

QString ReviewDriver::read(const QString& name) const
{
    QFile file(folder.filePath(QDir(folder.path()).entryList({name}).value(0, name)));
    if (!file.open(QIODevice::ReadOnly))
        fail("there is no file ", name.toStdString());
    return QString::fromUtf8(file.readAll());
}

void ReviewDriver::watchModels()
{
    for (auto* model : find<QTableView>("report").window()->findChildren<QAbstractItemModel*>()) {
        if (QByteArray(model->metaObject()->className()).startsWith("moduscope::"))
            new QAbstractItemModelTester(model, model);
    }
}

ConfusionPlot& ReviewDriver::plot(const QString& name) const
{
    auto& found = reach<ConfusionPlot>(name);
    if (!found.isVisible())
        fail(name.toStdString(), " is not on the screen");
    QApplication::processEvents();
    found.replot();
    return found;
}

void ReviewDriver::clickMatrix(int64_t row, int64_t column, const QString& name)
{
    ConfusionPlot& target = plot(name);
    target.setFocus();
    QTest::mouseClick(&target, Qt::LeftButton, {}, target.centreOf({row, column}).toPoint());
    wait();
}

QString ReviewDriver::describe(int64_t row, int64_t column, const QString& name) const
{
    const ConfusionPlot& target = plot(name);
    return target.describeAt(target.centreOf({row, column}).toPoint());
}

QString ReviewDriver::rowNames() const
{
    return plot().yAxis->tickVectorLabels().join(' ').trimmed();
}

void ReviewDriver::pick(const QString& boxName, int index)
{
    auto& box = reach<QComboBox>(boxName);
    for (int steps = index - box.currentIndex(); steps != 0; steps += steps > 0 ? -1 : 1)
        QTest::keyClick(&box, steps > 0 ? Qt::Key_Down : Qt::Key_Up);
    wait();
}

void ReviewDriver::clickHeader(const QString& tableName, int column)
{
    const QHeaderView& header = *reach<QTableView>(tableName).horizontalHeader();
    QTest::mouseClick(header.viewport(), Qt::LeftButton, {},
                      {header.sectionViewportPosition(column) + header.sectionSize(column) / 2, 5});
}

QStringList ReviewDriver::samples(const QString& name)
{
    auto& list = reach<QListView>(name);
    QApplication::processEvents();
    list.viewport()->repaint();
    wait();
    QStringList lines;
    for (int row = 0; row < list.model()->rowCount(); ++row)
        lines.append(list.model()->index(row, 0).data().toString());
    return lines;
}

QStringList ReviewDriver::changedSamples(const QString& buttonName)
{
    click(buttonName);
    wait();
    return samples();
}

void ReviewDriver::clickSample(int row)
{
    auto& list = reach<QListView>("cellSamples");
    QTest::mouseClick(list.viewport(), Qt::LeftButton, {},
                      list.visualRect(list.model()->index(row, 0)).center());
    wait();
}

void ReviewDriver::save(const QString& item, const QString& path)
{
    auto& button = reach<QAbstractButton>(item.startsWith("Matrix") ? "saveMatrix" : "saveResults");
    QMenu& menu = item.startsWith("Matrix") ? *button.actions().front()->menu()
                                            : *static_cast<QPushButton&>(button).menu();
    const QList<QAction*> actions = menu.actions();
    const auto action = std::ranges::find_if(
        actions, [&item](QAction* each) { return each->text().remove('&').startsWith(item); });
    if (action == actions.end())
        fail("no item ", item.toStdString());
    // The button does not return until its menu has closed.
    QTimer::singleShot(0, &menu, [&menu, action] {
        QTest::mouseClick(&menu, Qt::LeftButton, {}, menu.actionGeometry(*action).center());
    });
    QTest::mouseClick(&button, Qt::LeftButton);
    if (!path.isEmpty())
        answerFileDialog(QDir(folder.path()).filePath(path));
    wait();
}

} // namespace moduscope::test
