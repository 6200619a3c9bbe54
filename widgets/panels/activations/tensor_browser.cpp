#include "widgets/panels/activations/tensor_browser.h"

#include "model/document/convert.h"
#include "model/document/jobs.h"
#include "model/document/reporter.h"
#include "widgets/common/plain_text.h"
#include "widgets/panels/activations/saving.h"
#include "widgets/panels/activations/slice_picker.h"
#include "widgets/plots/histogram_plot.h"
#include "widgets/plots/tensor_view.h"

#include <QBoxLayout>
#include <QCheckBox>
#include <QComboBox>
#include <QMenu>
#include <QPushButton>
#include <QStackedWidget>

#include <algorithm>

namespace moduscope {

TensorBrowser::TensorBrowser(Jobs& jobs, Reporter& reporter)
    : m_jobs(jobs)
    , m_reporter(reporter)
    , m_summary(plainLabel())
    , m_picker(new SlicePicker)
    , m_overlay(new QCheckBox(tr("Over the input")))
    , m_scale(new QComboBox)
    , m_showsHistogram(new QCheckBox(tr("Histogram")))
    , m_logarithmic(new QCheckBox(tr("Logarithmic")))
    , m_pages(new QStackedWidget)
    , m_view(new TensorView)
    , m_histogram(new HistogramPlot)
    , m_readout(plainLabel())
{
    m_summary->setObjectName("outputSummary");
    m_histogram->setObjectName("activationHistogram");
    m_readout->setObjectName("readout");
    m_readout->setWordWrap(false);
    m_readout->setForegroundRole(QPalette::PlaceholderText);
    m_pages->addWidget(m_view);
    m_pages->addWidget(m_histogram);

    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addWidget(m_summary);
    layout->addWidget(m_picker, 0, Qt::AlignLeft);
    layout->addWidget(m_pages, 1);
    layout->addLayout(createControls());

    connect(m_picker, &SlicePicker::edited, this, &TensorBrowser::slice);
    connect(m_view, &TensorView::tileActivated, this, &TensorBrowser::openTile);
    for (ThemedPlot* plot : findChildren<ThemedPlot*>()) {
        connect(plot, &QCustomPlot::mouseMove, this, [this, plot](const QMouseEvent* event) {
            m_readout->setText(plot->describeAt(event->pos()));
        });
    }
}

QLayout* TensorBrowser::createControls()
{
    m_overlay->setObjectName("overlay");
    m_showsHistogram->setObjectName("showHistogram");
    m_showsHistogram->setToolTip(tr("Of the whole tensor"));
    m_scale->setObjectName("colourScale");
    m_scale->setAccessibleName(tr("Colour scale"));
    // In the order of MosaicLook::Scale.
    m_scale->addItems(
        {tr("Automatic range"), tr("Full range"), tr("Clip outliers"), tr("Scale each map")});
    connect(m_overlay, &QCheckBox::toggled, this, &TensorBrowser::draw);
    connect(m_showsHistogram, &QCheckBox::toggled, this, &TensorBrowser::draw);
    connect(m_scale, &QComboBox::currentIndexChanged, this, &TensorBrowser::draw);
    connect(m_logarithmic, &QCheckBox::toggled, m_histogram, &HistogramPlot::setLogarithmic);

    auto* save = new QPushButton(tr("Save"));
    save->setObjectName("saveTensor");
    save->setMenu(new QMenu(save));
    for (const char* suffix : {"npy", "safetensors"}) {
        save->menu()->addAction(tr("The tensor as .%1…").arg(suffix), this, [this, suffix] {
            askToSave(this, m_jobs, m_reporter, {{m_exhibit.name.toStdString(), m_exhibit.tensor}},
                      m_exhibit.name, suffix);
        });
    }
    QAction* picture =
        save->menu()->addAction(tr("The picture as .png…"), this, &TensorBrowser::savePicture);
    connect(save->menu(), &QMenu::aboutToShow, picture,
            [this, picture] { picture->setEnabled(shownPlot() != nullptr); });

    auto* row = new QHBoxLayout;
    row->addWidget(m_readout, 1);
    for (QWidget* control :
         std::initializer_list<QWidget*>{m_overlay, m_scale, m_logarithmic, m_showsHistogram, save})
        row->addWidget(control);
    return row;
}

void TensorBrowser::setExhibit(Exhibit exhibit)
{
    if (m_exhibit.tensor.defined() && &m_exhibit.tensor.torch() == &exhibit.tensor.torch()
        && m_exhibit.ticks == exhibit.ticks)
        return;
    m_exhibit = std::move(exhibit);
    m_portrait.reset();
    m_picker->setShape(m_exhibit.tensor.shape(), m_exhibit.axisNames, m_exhibit.slice);
    slice();
}

void TensorBrowser::clear()
{
    m_slicing.drop();
    m_exhibit = {};
    m_portrait.reset();
    m_drawing.reset();
    m_summary->clear();
    m_view->setMosaic(std::make_shared<Mosaic>());
    m_pages->hide();
    emit sliceChanged();
}

std::optional<int64_t> TensorBrowser::head() const
{
    if (!m_exhibit.hasHeads)
        return std::nullopt;
    const int64_t picked = m_exhibit.tensor.shape()[1] == 1 ? 0 : m_picker->slice()[1];
    return picked == Mosaic::all ? std::nullopt : std::optional(picked);
}

void TensorBrowser::slice()
{
    emit sliceChanged();
    const auto work = [exhibit = m_exhibit, known = m_portrait,
                       index = m_picker->slice()](const Progress& progress) {
        return Drawing{exhibit,
                       known ? known : std::make_shared<Portrait>(exhibit.tensor, progress),
                       std::make_shared<Mosaic>(exhibit.tensor, index)};
    };
    m_slicing.start(m_jobs, Jobs::Lane::Quick, {}, work, [this](const Outcome<Drawing>& outcome) {
        m_drawing = outcome.value;
        m_pages->setVisible(m_drawing.has_value());
        if (outcome.problem)
            m_summary->setText(outcome.problem->message);
        m_portrait = m_drawing ? m_drawing->portrait : nullptr;
        draw();
    });
}

void TensorBrowser::openTile(const Shape& tile)
{
    if (m_slicing.isRunning())
        return; // the tile is of what was shown before
    m_picker->setSlice(tile == m_picker->slice() ? m_exhibit.slice : tile);
    slice();
}

void TensorBrowser::draw()
{
    if (!m_drawing)
        return;
    const auto& [exhibit, portrait, mosaic] = *m_drawing;
    const Shape& index = mosaic->slice;
    const bool showsHistogram = m_showsHistogram->isChecked() && !mosaic->values.empty();
    const bool showsMaps = !showsHistogram && !mosaic->isVector && !mosaic->values.empty();
    // The picture is of the first sample only.
    const bool spansPicture = showsMaps && !exhibit.picture.isNull() && index.front() == 0
        && index.back() == Mosaic::all && index[index.size() - 2] == Mosaic::all;
    m_overlay->setVisible(spansPicture && !exhibit.isAlwaysOverlaid);
    m_scale->setVisible(showsMaps);
    m_logarithmic->setVisible(showsHistogram);
    m_summary->setText(summary());
    m_readout->clear();

    m_pages->setCurrentIndex(showsHistogram ? 1 : 0);
    if (showsHistogram) {
        m_histogram->setPortrait(*portrait);
        return;
    }
    const bool isOverlaid = spansPicture && (exhibit.isAlwaysOverlaid || m_overlay->isChecked());
    m_view->setMosaic(mosaic,
                      {exhibit.axisNames, exhibit.ticks, isOverlaid ? exhibit.picture : QImage(),
                       MosaicLook::Scale(m_scale->currentIndex())});
}

QString TensorBrowser::summary() const
{
    const auto& [exhibit, portrait, mosaic] = *m_drawing;
    QString text = exhibit.name + "  "
        + toQt(concat(exhibit.tensor.dtype(), shapeText(exhibit.tensor.shape()), ": ",
                      portrait->statistics.text()));
    const std::vector<float>& values = mosaic->values;
    if (!mosaic->isComplete()) {
        text +=
            tr(". Only the first %L1 values are drawn: pick a smaller slice.").arg(values.size());
    } else if (mosaic->isVector && values.size() > 1 && portrait->statistics.nans == 0) {
        const auto best = std::ranges::max_element(values) - values.begin();
        text += tr(". Largest at %1").arg(best);
        const qsizetype axis =
            std::ranges::find(mosaic->slice, Mosaic::all) - mosaic->slice.begin();
        if (const QStringList names = exhibit.ticks.value(axis); best < names.size())
            text += ": " + names[best];
    }
    for (qsizetype axis = 0;
         axis < std::min<qsizetype>(exhibit.ticks.size(), std::ssize(mosaic->slice)); ++axis) {
        if (const QString name = exhibit.ticks[axis].value(mosaic->slice[axis]); !name.isEmpty())
            text += tr(". %1: %2").arg(exhibit.axisNames.value(axis), name);
    }
    return text;
}

ThemedPlot* TensorBrowser::shownPlot() const
{
    return m_pages->currentWidget() == m_histogram
        ? m_histogram
        : qobject_cast<ThemedPlot*>(m_view->currentWidget());
}

void TensorBrowser::savePicture()
{
    constexpr double scale = 2;
    if (ThemedPlot* plot = shownPlot())
        askToSave(this, m_jobs, m_reporter, plot->toPixmap(0, 0, scale).toImage(), m_exhibit.name);
}

} // namespace moduscope
