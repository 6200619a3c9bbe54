#pragma once

#include "tests/qt/drivers/window_driver.h"

#include <QStringList>
#include <QTemporaryDir>

namespace moduscope {
class ConfusionPlot;
}

namespace moduscope::test {

/// The window at 1366×768, with the steps that reviews take.
class ReviewDriver : public WindowDriver {
public:
    ReviewDriver();

    /// Writes a file into `folder`, and returns its path.
    QString write(const QString& name, const QByteArray& content) const;
    QString read(const QString& name) const;
    /// Puts QAbstractItemModelTester on every model of the review, once there is one.
    void watchModels();

    /// The plot of that name, up to date.
    ConfusionPlot& plot(const QString& name = "matrix") const;
    void clickMatrix(int64_t row, int64_t column, const QString& name = "matrix");
    QString describe(int64_t row, int64_t column, const QString& name = "matrix") const;
    /// The names along the plot's left edge.
    QString rowNames() const;
    /// Picks an item of a combo box by its arrow keys.
    void pick(const QString& boxName, int index);
    void clickHeader(const QString& tableName, int column);
    /// The lines of a list of samples, once those in view have been read.
    QStringList samples(const QString& name = "cellSamples");
    /// The same after a click on Fixed or Broken.
    QStringList changedSamples(const QString& buttonName);
    void clickSample(int row);
    /// An item of the Save button's menu, and the answer to its file dialog if it has one.
    void save(const QString& item, const QString& path = {});

    QTemporaryDir folder;
};

} // namespace moduscope::test
