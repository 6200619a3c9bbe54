#include "widgets/panels/sample/overlay_picker.h"

#include "model/document/class_titles.h"
#include "model/document/fixed_text.h"
#include "model/document/overlay.h"
#include "model/document/preview.h"
#include "model/document/sample_review.h"
#include "model/eval/tasks/threshold_task.h"
#include "widgets/common/plain_text.h"
#include "widgets/panels/sample/object_overlay.h"
#include "widgets/panels/sample/sample_picture.h"

#include <QComboBox>
#include <QVBoxLayout>

namespace moduscope {
namespace {

/// The classes that cover most, each behind its colour, as rich text.
QString keyOfClasses(const std::vector<int32_t>& ids, const ClassTitles& titles)
{
    constexpr size_t most = 8;
    std::map<int32_t, int64_t> areas;
    for (const int32_t id : ids)
        ++areas[id];
    std::vector<std::pair<int32_t, int64_t>> largest(areas.upper_bound(0), areas.end());
    std::ranges::stable_sort(largest, std::greater(), [](const auto& one) { return one.second; });
    QStringList parts;
    for (const auto& [id, area] : std::span(largest).first(std::min(most, largest.size())))
        parts.append(QString("<span style='color: %1'>■</span>&nbsp;%2")
                         .arg(colourOfClass(id).name(), titles.of(id).toHtmlEscaped()));
    return parts.isEmpty() ? OverlayPicker::tr("Only %1").arg(titles.of(0).toHtmlEscaped())
                           : parts.join("&nbsp; ");
}

QString keyOfErrors(const PixelClasses& pixels, const std::optional<ClassPair>& cell,
                    const ClassTitles& titles)
{
    int64_t counted = 0;
    int64_t marked = 0;
    for (size_t at = 0; at < pixels.truth.size(); ++at) {
        const ClassPair own{pixels.truth[at], pixels.predicted[at]};
        counted += own.truth == ignoredLabel ? 0 : 1;
        marked +=
            (cell ? own == *cell : own.truth != ignoredLabel && own.truth != own.predicted) ? 1 : 0;
    }
    const QString share = percentText(double(marked) / double(std::max<int64_t>(1, counted)));
    return (cell ? OverlayPicker::tr("%1 → %2: %3 of the pixels")
                       .arg(titles.of(cell->truth), titles.of(cell->predicted), share)
                 : OverlayPicker::tr("Wrong: %1 of the pixels").arg(share))
        .toHtmlEscaped();
}

} // namespace

OverlayPicker::OverlayPicker(SamplePicture& picture, Preview& preview, SampleReview& review,
                             const ClassTitles& classTitles)
    : m_picture(picture)
    , m_preview(preview)
    , m_review(review)
    , m_classTitles(classTitles)
    , m_overlay(new QComboBox)
    , m_key(plainLabel())
{
    m_overlay->setObjectName("maskOverlay");
    m_overlay->setAccessibleName(tr("What is painted over the image"));
    // In the order of Overlay.
    m_overlay->addItems({tr("Errors, or the selected cell"), tr("True classes"),
                         tr("Predicted classes"), tr("Only the image")});
    m_key->setObjectName("maskKey");
    m_key->setTextFormat(Qt::RichText);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addWidget(m_overlay);
    layout->addWidget(m_key);

    connect(m_overlay, &QComboBox::currentIndexChanged, this, &OverlayPicker::paintOverlay);
    connect(&preview, &Preview::resultChanged, this, &OverlayPicker::paintOverlay);
    connect(&review, &SampleReview::resultChanged, this, &OverlayPicker::paintOverlay);
    connect(&review, &SampleReview::positionChanged, this, &OverlayPicker::paintOverlay);
    hide();
    QMetaObject::invokeMethod(this, &OverlayPicker::paintOverlay, Qt::QueuedConnection);
}

void OverlayPicker::paintOverlay()
{
    const auto& result = m_preview.result();
    const PixelClasses* pixels = result ? result->pixels.get() : nullptr;
    const SampleObjects* objects = result ? result->objects.get() : nullptr;
    setVisible(pixels != nullptr || objects != nullptr);
    m_picture.setOverlay({});
    m_picture.setBoxes({});
    std::optional<ClassPair> cell = m_review.asked().cell;
    if (const std::optional<size_t> row = m_review.position()) {
        const Prediction& listed = m_review.result()->predictionAt(*row);
        cell = ClassPair{listed.truth, listed.predicted};
    }
    const auto overlay = Overlay(m_overlay->currentIndex());
    if (objects != nullptr) {
        const RunPtr& run = m_review.asked().run;
        const bool isOfBoxes = run && run->evaluation.task == &detection();
        const Thresholds thresholds = isOfBoxes
            ? run->evaluation.thresholds
            : dynamic_cast<const ThresholdTask&>(detection()).usualThresholds();
        ObjectOverlay drawn(*objects, overlay, thresholds, isOfBoxes ? cell : std::nullopt,
                            isOfBoxes ? run->evaluation.findings->nothing() : -1, m_classTitles);
        m_picture.setBoxes(std::move(drawn.boxes));
        m_key->setText(drawn.key);
    }
    if (pixels == nullptr || objects != nullptr)
        return;
    m_picture.setOverlay(overlayOf(*pixels, overlay, cell));
    m_key->setText(overlay == Overlay::None ? QString()
                       : overlay == Overlay::Errors
                       ? keyOfErrors(*pixels, cell, m_classTitles)
                       : keyOfClasses(overlay == Overlay::Truth ? pixels->truth : pixels->predicted,
                                      m_classTitles));
}

} // namespace moduscope
