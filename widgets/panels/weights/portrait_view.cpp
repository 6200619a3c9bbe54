#include "widgets/panels/weights/portrait_view.h"

#include "model/document/convert.h"
#include "model/document/document.h"
#include "model/document/tensor_inspector.h"
#include "widgets/common/banner.h"
#include "widgets/common/plain_text.h"
#include "widgets/panels/weights/filter_tiles.h"
#include "widgets/panels/weights/values_model.h"
#include "widgets/plots/heat_map.h"
#include "widgets/plots/histogram_plot.h"
#include "widgets/plots/index_ticker.h"

#include <QCheckBox>
#include <QHeaderView>
#include <QLabel>
#include <QTabWidget>
#include <QTableView>
#include <QVBoxLayout>

namespace moduscope {
namespace {

QString describeCell(const Portrait& portrait, HeatMap::Cell cell)
{
    const double value = portrait.map[cell.row * portrait.mapColumns + cell.column];
    const int64_t first =
        cell.row * portrait.rowStep * portrait.matrix.columns + cell.column * portrait.columnStep;
    const QString position = toQt(shapeText(positionIn(portrait.tensor.shape(), first)));
    const QString number = QString::number(value, 'g', 9);
    if (portrait.rowStep * portrait.columnStep == 1)
        return position + " = " + number;
    return PortraitView::tr("%1 is the farthest from 0 of %2 × %3 values from %4")
        .arg(number, QString::number(portrait.rowStep), QString::number(portrait.columnStep),
             position);
}

constexpr int deviationsShown = 5;

/// The colour range for a tensor with outliers, which would leave all else one colour.
std::optional<QCPRange> bulkOf(const Portrait& portrait)
{
    const auto [min, max, mean, deviation] =
        portrait.statistics.finite.value_or(Statistics::Moments());
    const QCPRange bulk(std::max(min, mean - deviationsShown * deviation),
                        std::min(max, mean + deviationsShown * deviation));
    return QCPRange::validRange(bulk) && bulk.size() < max - min ? std::optional(bulk)
                                                                 : std::nullopt;
}

QString axisLabel(const QString& name, int64_t step)
{
    return step == 1 ? name : PortraitView::tr("%1, in blocks of %2").arg(name).arg(step);
}

} // namespace

PortraitView::PortraitView(Document& document, TensorInspector& tensors)
    : m_document(document)
    , m_tensors(tensors)
    , m_summary(plainLabel())
    , m_problem(new Banner)
    , m_hint(hintLabel())
    , m_pictures(new QWidget)
    , m_histogram(new HistogramPlot)
    , m_map(new HeatMap)
    , m_values(new ValuesModel(this))
    , m_table(new QTableView)
    , m_filters(new FilterTiles)
    , m_views(new QTabWidget)
{
    m_summary->setObjectName("tensorSummary");
    m_problem->setObjectName("tensorProblem");
    m_histogram->setObjectName("weightHistogram");
    m_map->setObjectName("weightMap");
    m_map->setMinimumSize(160, 100);
    m_histogram->setMinimumSize(140, 100);
    m_map->setSquareCells(false);
    IndexTicker::install(*m_map->xAxis, {});
    IndexTicker::install(*m_map->yAxis, {});
    m_table->setObjectName("values");
    m_table->setAccessibleName(tr("Values"));
    m_table->setModel(m_values);
    m_table->setTabKeyNavigation(false);
    m_table->verticalHeader()->setMinimumSectionSize(0);
    m_table->verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 4);
    auto* logarithmic = new QCheckBox(tr("Logarithmic counts"));
    connect(logarithmic, &QCheckBox::toggled, m_histogram, &HistogramPlot::setLogarithmic);

    m_views->setObjectName("tensorViews");
    m_views->setDocumentMode(true);
    m_views->addTab(m_map, tr("Heat map"));
    m_views->addTab(m_table, tr("Values"));
    m_views->setTabVisible(m_views->addTab(m_filters, tr("Filters")), false);
    auto* left = new QVBoxLayout;
    left->addWidget(logarithmic);
    left->addWidget(m_histogram, 1);
    auto* pictures = new QHBoxLayout(m_pictures);
    pictures->setContentsMargins({});
    pictures->addLayout(left, 2);
    pictures->addWidget(m_views, 3);

    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addWidget(m_summary);
    layout->addWidget(m_problem);
    layout->addWidget(m_pictures, 1);
    layout->addWidget(m_hint, 1);
    connect(&tensors, &TensorInspector::changed, this, &PortraitView::refresh);
    refresh();
}

void PortraitView::refresh()
{
    const TensorInspector& inspector = m_tensors;
    const std::shared_ptr<const Portrait>& portrait = inspector.result();
    const QString name = toQt(inspector.current());
    m_values->setTensor(m_document.network(), portrait);
    m_summary->setText(name);
    m_problem->hide();
    if (inspector.problem())
        m_problem->showProblem(*inspector.problem());

    const bool isReading = !name.isEmpty() && !portrait && !inspector.problem();
    const bool hasValues = portrait && !portrait->map.empty();
    // The last pictures stay while the next are made, or stepping down a list would flicker.
    m_pictures->setEnabled(!isReading);
    if (isReading) {
        m_summary->setText(tr("Reading %1…").arg(name));
        return;
    }
    m_pictures->setVisible(hasValues);
    m_hint->setVisible(!hasValues);
    m_hint->setText(name.isEmpty() ? tr("Select a tensor for its histogram, heat map and values.")
                                   : QString());
    if (!portrait)
        return;

    const Tensor& tensor = portrait->tensor;
    QString summary =
        toQt(concat(inspector.current(), "  ", tensor.dtype(), shapeText(tensor.shape()), ", ",
                    bytesText(tensor.byteCount()), ": ", portrait->statistics.text()));
    if (tensor.dtype().starts_with("complex"))
        summary += tr(". The figures and pictures are of magnitudes.");
    if (std::max(portrait->matrix.rows, portrait->matrix.columns) > ValuesModel::longestSide)
        summary +=
            tr(". Values lists the first %L1 along each axis.").arg(ValuesModel::longestSide);
    m_summary->setText(summary);
    if (hasValues) {
        m_histogram->setPortrait(*portrait);
        showMap(portrait);
        const int filtersTab = m_views->indexOf(m_filters);
        const bool hadFilters = m_views->isTabVisible(filtersTab);
        const bool hasFilters = !portrait->colourFilters.empty();
        if (!hasFilters && m_views->currentIndex() == filtersTab)
            m_views->setCurrentIndex(0);
        m_views->setTabVisible(filtersTab, hasFilters);
        if (hasFilters)
            m_filters->setPortrait(*portrait);
        if (hasFilters && !hadFilters && m_views->currentIndex() == 0)
            m_views->setCurrentIndex(filtersTab);
        const int digits = tensor.byteCount() / tensor.elementCount() > 4 ? 24 : 15;
        m_table->horizontalHeader()->setDefaultSectionSize(digits
                                                           * fontMetrics().horizontalAdvance('0'));
    }
}

void PortraitView::showMap(const std::shared_ptr<const Portrait>& portrait)
{
    const size_t rank = portrait->tensor.shape().size();
    m_map->yAxis->setLabel(axisLabel(tr("Axis 0"), portrait->rowStep));
    m_map->xAxis->setLabel(
        axisLabel(rank > 2 ? tr("Axes 1 to %1, flattened").arg(rank - 1) : tr("Axis 1"),
                  portrait->columnStep));
    m_map->xAxis->setVisible(rank > 1);
    const std::optional<QCPRange> bulk = bulkOf(*portrait);
    m_map->colourBar().setLabel(bulk ? tr("Value, up to %1 std").arg(deviationsShown)
                                     : tr("Value"));
    m_map->setGrid(
        {.rows = portrait->mapRows,
         .columns = portrait->mapColumns,
         .value =
             [portrait](HeatMap::Cell cell) {
                 return withinPlotLimits(
                     portrait->map[cell.row * portrait->mapColumns + cell.column]);
             },
         .describe = [portrait](HeatMap::Cell cell) { return describeCell(*portrait, cell); },
         .keepsExtremes = true},
        bulk);
}

} // namespace moduscope
