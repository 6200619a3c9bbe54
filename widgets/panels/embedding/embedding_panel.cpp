#include "widgets/panels/embedding/embedding_panel.h"

#include "model/diagnosis/outcomes.h"
#include "model/document/convert.h"
#include "model/document/fixed_text.h"
#include "model/document/overlay.h"
#include "model/document/sample_review.h"
#include "widgets/common/study_status.h"
#include "widgets/panels/embedding/scatter_view.h"
#include "widgets/plots/themed_plot.h"

#include <QBoxLayout>
#include <QComboBox>

namespace moduscope {
namespace {

/// By sample. Empty if nothing narrows the review.
std::vector<bool> samplesUnder(const SampleReview& review)
{
    const ReviewRequest& asked = review.basis();
    if (!review.result()
        || !(asked.cell || asked.block || asked.subset || !asked.filter.isEmpty()
             || asked.isRanked()))
        return {};
    std::vector<bool> isListed(asked.run->evaluation.dataSize);
    for (size_t row = 0; row < review.result()->items.size(); ++row) {
        if (const int64_t sample = review.result()->predictionAt(row).sample;
            sample < std::ssize(isListed))
            isListed[sample] = true;
    }
    return isListed;
}

} // namespace

EmbeddingPanel::EmbeddingPanel(RunStudy<SampleMap>& map, SampleReview& review, DataSource& data)
    : m_map(map)
    , m_review(review)
    , m_data(data)
    , m_status(new StudyStatus("mapFinding", map, [&map] { map.runAgain(); }))
    , m_colouring(new QComboBox)
    , m_view(new ScatterView([this](size_t point) { return describe(point); }))
{
    m_colouring->addItems({tr("By label"), tr("By prediction"), tr("By error")});
    m_colouring->setObjectName("mapColouring");
    m_colouring->setAccessibleName(tr("Colours of the samples"));
    auto* bottom = new QHBoxLayout;
    bottom->addWidget(m_status, 1);
    bottom->addWidget(m_colouring, 0, Qt::AlignTop);
    auto* layout = new QVBoxLayout(this);
    layout->addWidget(m_view, 1);
    layout->addLayout(bottom);
    setFocusProxy(m_view);

    connect(m_colouring, &QComboBox::currentIndexChanged, this, &EmbeddingPanel::refresh);
    connect(&map, &AnalysisBase::resultChanged, this, &EmbeddingPanel::refresh);
    connect(&review, &SampleReview::resultChanged, this, &EmbeddingPanel::refresh);
    connect(&data, &DataSource::sampleChanged, this, &EmbeddingPanel::markCurrent);
    connect(m_view, &ScatterView::enclosed, this, &EmbeddingPanel::review);
    connect(m_view, &ScatterView::pointChosen, this, [this](size_t point) {
        if (m_review.isOfOpenData(*m_run))
            m_data.setSampleIndex(m_embedding->samples[point]);
    });
}

void EmbeddingPanel::showEvent(QShowEvent* /*event*/)
{
    m_map.setActive(true);
    refresh();
}

void EmbeddingPanel::hideEvent(QHideEvent* /*event*/)
{
    m_map.setActive(false);
}

void EmbeddingPanel::refresh()
{
    constexpr size_t mostCaptions = 30;
    const auto& map = m_map.result();
    if (!map || !isVisible()) {
        m_run.reset();
        m_embedding.reset();
        m_view->setContents({}, {}, {});
        m_status->setFinding({});
        return;
    }
    const RunPtr& reviewed = m_review.asked().run;
    const RunPtr& run = uncorrected(reviewed) == m_map.basis().run ? reviewed : m_map.basis().run;
    if (run != m_run || map->embedding != m_embedding) {
        m_run = run;
        m_embedding = map->embedding;
        m_predictions.clear();
        const std::vector<SampleOutcome> outcomes = outcomesOf(run->evaluation);
        for (const int64_t sample : m_embedding->samples)
            m_predictions.push_back(
                run->evaluation.predictions[findOutcome(outcomes, sample)->prediction]);
    }
    const std::vector<bool> isListed = samplesUnder(m_review);
    const auto colouring = Colouring(m_colouring->currentIndex());
    std::vector<ScatterView::Dot> dots;
    std::unordered_map<int64_t, std::pair<QRgb, std::vector<size_t>>> classes;
    for (const Prediction& one : m_predictions) {
        const auto [entry, isNew] =
            classes.try_emplace(colouring == Colouring::Prediction ? one.predicted : one.truth);
        auto& [colour, points] = entry->second;
        colour = isNew ? colourOfClass(entry->first).darker(115).rgb() : colour;
        points.push_back(dots.size());
        dots.push_back({colouring != Colouring::Error ? colour
                            : one.isRight()           ? teal.rgb()
                                                      : qRgb(0xf0, 0x50, 0x1a),
                        isListed.empty()
                            ? colouring != Colouring::Error || !one.isRight()
                            : one.sample < std::ssize(isListed) && isListed[one.sample]});
    }
    std::vector<ScatterView::Caption> captions;
    const std::optional<ClassPair>& cell = m_review.asked().cell;
    for (auto& [id, members] : classes) {
        if (classes.size() <= mostCaptions
            || (cell && (id == cell->truth || id == cell->predicted)))
            captions.push_back({classNameIn(run->evaluation.matrix, id).section(", ", 0, 0),
                                std::move(members.second)});
    }
    m_view->setContents(map->points, std::move(dots), std::move(captions));
    m_status->setFinding(finding());
    markCurrent();
}

QString EmbeddingPanel::finding() const
{
    const QString place = toQt(m_embedding->cut.title());
    std::optional<ClassPair> pair = m_review.asked().cell;
    if (pair && pair->truth == pair->predicted)
        pair.reset();
    std::vector<int64_t> labels;
    labels.reserve(m_predictions.size());
    for (const Prediction& one : m_predictions)
        labels.push_back(
            !pair || one.truth == pair->truth || one.truth == pair->predicted ? one.truth : -1);
    const std::optional<Separation> separation = m_run->evaluation.task == &classification()
        ? separationIn(*m_embedding, labels)
        : std::nullopt;
    if (!separation)
        return tr("At %1. Select a module to map its output.").arg(place);
    const ConfusionMatrix& matrix = m_run->evaluation.matrix;
    return tr("At %1, %2 of %3 lie nearest to their own class (by chance %4).")
        .arg(place, percentText(separation->agreement, 0),
             pair ? tr("%1 and %2")
                        .arg(classNameIn(matrix, pair->truth), classNameIn(matrix, pair->predicted))
                  : tr("the samples"),
             percentText(separation->chance, 0));
}

void EmbeddingPanel::markCurrent()
{
    const bool isOfData = m_embedding && m_data.source() == DataSource::Source::Data
        && m_data.dataset() && m_data.dataset()->path() == m_run->dataset->path();
    m_view->setMarked(isOfData ? m_embedding->rowOf(m_data.sampleIndex()) : std::nullopt);
}

QString EmbeddingPanel::describe(size_t point) const
{
    const Prediction& one = m_predictions[point];
    const ConfusionMatrix& matrix = m_run->evaluation.matrix;
    return toQt(m_run->dataset->sourceOf(one.sample)) + '\n' + classNameIn(matrix, one.truth)
        + (one.isRight() ? QString() : " → " + classNameIn(matrix, one.predicted));
}

void EmbeddingPanel::review(const std::vector<size_t>& points)
{
    const auto subset = std::make_shared<SampleSubset>(SampleSubset{tr("the lasso")});
    for (const size_t point : points)
        subset->samples.push_back(m_embedding->samples[point]);
    const ReviewRequest& asked = m_review.asked();
    if (!points.empty() && asked.source == ReviewRequest::Source::Matrix && !asked.cell
        && !asked.block)
        m_review.show(ReviewRequest::Source::All, std::nullopt);
    m_review.setSubset(points.empty() ? nullptr : subset);
}

} // namespace moduscope
