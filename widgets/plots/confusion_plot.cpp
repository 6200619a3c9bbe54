#include "widgets/plots/confusion_plot.h"

#include "model/core/error.h"
#include "model/document/convert.h"
#include "widgets/plots/index_ticker.h"

namespace moduscope {

ConfusionPlot::ConfusionPlot(QWidget* parent)
    : HeatMap(parent)
{
    xAxis->setLabel(tr("Predicted"));
    yAxis->setLabel(tr("True"));
}

void ConfusionPlot::setMatrix(const std::shared_ptr<const ConfusionMatrix>& matrix, bool normalized)
{
    m_matrix = matrix;
    m_isNormalized = normalized;
    QStringList names;
    for (size_t i = 0; i < matrix->size(); ++i)
        names.append(toQt(matrix->nameAt(i)));
    IndexTicker::install(*xAxis, names);
    IndexTicker::install(*yAxis, names);
    if (normalized)
        colourBar().axis()->setTicker(QSharedPointer<QCPAxisTicker>::create());
    else
        IndexTicker::install(*colourBar().axis(), {});
    colourBar().setLabel(normalized ? tr("Share of the true class") : tr("Samples"));

    const auto shares = std::make_shared<const std::vector<double>>(matrix->normalized());
    const auto shareAt = [shares, size = matrix->size()](Cell cell) {
        return (*shares)[cell.row * size + cell.column];
    };
    const auto countAt = [matrix](Cell cell) { return matrix->at(cell.row, cell.column); };
    const Grid grid{
        .rows = names.size(),
        .columns = names.size(),
        .value = [=](Cell cell) { return normalized ? shareAt(cell) : double(countAt(cell)); },
        .describe =
            [=](Cell cell) {
                return tr("True: %1\nPredicted: %2\n%3 (%4% of the row)")
                    .arg(names[cell.row], names[cell.column],
                         toQt(counted(countAt(cell), "sample")),
                         QString::number(100 * shareAt(cell), 'f', 1));
            },
        .label =
            [=](Cell cell) {
                return normalized && countAt(cell) != 0 ? QString::number(shareAt(cell), 'f', 2)
                                                        : QString::number(countAt(cell));
            },
    };
    const int64_t largest = matrix->counts.empty() ? 1 : std::ranges::max(matrix->counts);
    setGrid(grid, QCPRange(0, normalized ? 1 : double(std::max<int64_t>(1, largest))));
}

QPixmap ConfusionPlot::picture() const
{
    constexpr int64_t largestSide = 4000;
    const int64_t side = std::clamp<int64_t>(
        std::ssize(m_matrix->labels) * 2 * fontMetrics().height() + 300, 800, largestSide);
    ConfusionPlot plot;
    plot.setPalette(QPalette(Qt::white, Qt::white));
    plot.setMatrix(m_matrix, m_isNormalized);
    return plot.toPixmap(int(side) + 100, int(side), /*scale=*/side <= largestSide / 2 ? 2 : 1);
}

QString ConfusionPlot::saveInto(const QString& folder, const QString& prefix) const
{
    if (!QDir().mkpath(folder))
        fail(folder.toStdString(), ": cannot create the folder");
    // The name has only seconds, so a second picture within one takes the next free second.
    QFile file;
    for (QDateTime time = QDateTime::currentDateTime(); file.fileName().isEmpty() || file.exists();
         time = time.addSecs(1)) {
        file.setFileName(QDir(folder).filePath(prefix + (m_isNormalized ? "Normalized_" : "")
                                               + "Confusion_matrix_"
                                               + time.toString("yyyyMMdd-HHmmss") + ".png"));
    }
    if (!file.open(QIODevice::WriteOnly | QIODevice::NewOnly))
        fail(file.fileName().toStdString(), ": ", file.errorString().toStdString());
    if (!picture().save(&file, "PNG") || !file.flush()) {
        const QString cause = file.errorString();
        file.remove();
        fail(file.fileName().toStdString(), ": ", cause.toStdString());
    }
    return file.fileName();
}

} // namespace moduscope
