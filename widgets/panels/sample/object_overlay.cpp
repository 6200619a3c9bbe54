#include "widgets/panels/sample/object_overlay.h"

#include "model/document/class_titles.h"
#include "model/document/convert.h"
#include "model/eval/tasks/detection/close_up.h"
#include "model/eval/tasks/detection/matching.h"

namespace moduscope {

ObjectOverlay::ObjectOverlay(const SampleObjects& objects, Overlay overlay,
                             const Thresholds& thresholds, const std::optional<ClassPair>& cell,
                             int64_t background, const ClassTitles& titles)
{
    const auto add = [&](const Object& object, bool isTrue, const QColor& colour,
                         bool isFaint = false) {
        const QString name = titles.of(object.classId).section(", ", 0, 0);
        const QString label = !isTrue
            ? QString("%1 %2%").arg(name, QString::number(100 * object.score, 'f', 0))
            : object.isCrowd != 0 ? QObject::tr("%1, a crowd").arg(name)
                                  : name;
        boxes.push_back({object.box, colour, isTrue, label, isFaint});
    };
    if (overlay == Overlay::None)
        return;
    if (overlay == Overlay::Truth) {
        for (const Object& truth : objects.truths)
            add(truth, true, colourOfClass(truth.classId));
        key = objects.hasTruths ? toQt(counted(std::ssize(boxes), "object"))
                                : QObject::tr("This input has no annotations.");
        return;
    }
    if (overlay == Overlay::Prediction || !objects.hasTruths) {
        for (const Object& found : objects.found) {
            if (found.score >= thresholds.confidence)
                add(found, false, colourOfClass(found.classId));
        }
        key = QObject::tr("%1 with a score of at least %2")
                  .arg(toQt(counted(std::ssize(boxes), "box", "boxes")))
                  .arg(thresholds.confidence.value());
        return;
    }
    std::vector<Prediction> predictions;
    addPredictions({objects.truths, objects.found}, thresholds, background, predictions);
    const auto right = std::ranges::count_if(predictions, &Prediction::isRight);
    const bool hasCell = std::ranges::any_of(predictions, [&](const Prediction& one) {
        return cell == ClassPair{one.truth, one.predicted};
    });
    for (const Prediction& one : predictions) {
        const bool isFaint = hasCell ? cell != ClassPair{one.truth, one.predicted}
                                     : one.isRight() && right < std::ssize(predictions);
        if (one.lastPosition >= 0)
            add(objects.found[one.lastPosition], false, toColour(colourOfFound), isFaint);
        if (one.position >= 0)
            add(objects.truths[one.position], true, toColour(colourOfTruth), isFaint);
    }

    key = QObject::tr("<span style='color: %1'>■</span>&nbsp;true, dashed&nbsp; <span "
                      "style='color: %2'>■</span>&nbsp;found. %3 right, %4 wrong or missed.")
              .arg(toColour(colourOfTruth).name(), toColour(colourOfFound).name())
              .arg(right)
              .arg(std::ssize(predictions) - right);
}

} // namespace moduscope
