#include "model/document/prediction_drop.h"

#include "model/data/boxes/coco.h"
#include "model/document/convert.h"
#include "model/document/workspace.h"

#include <QFileInfo>
#include <QMap>
#include <QRegularExpression>

namespace moduscope {
namespace {

bool soundsPredicted(const QString& path)
{
    static const QRegularExpression usual("pred|logit|score|prob|output|hat",
                                          QRegularExpression::CaseInsensitiveOption);
    return QFileInfo(path).fileName().contains(usual);
}

} // namespace

std::optional<PredictionDrop> PredictionDrop::from(const QStringList& paths, bool hasModel)
{
    QMap<CocoContent, QString> coco;
    for (const QString& path : paths)
        coco[cocoContentOf(toPath(path))] = path;
    if (coco.contains(CocoContent::Results) && !coco.contains(CocoContent::None))
        return PredictionDrop{
            {coco.value(CocoContent::Annotations), coco.value(CocoContent::Results)},
            coco.contains(CocoContent::Annotations)};

    QStringList tables;
    QStringList arrays;
    QStringList names;
    for (const QString& path : paths) {
        const QString suffix = QFileInfo(path).suffix().toLower();
        if (suffix == "npy")
            arrays.append(path);
        else if (Workspace::roleOf(path) == Workspace::FileRole::Predictions
                 || (!hasModel && (suffix == "csv" || suffix == "tsv")))
            tables.append(path);
        else if (suffix == "json" || suffix == "txt")
            names.append(path);
        else
            return std::nullopt;
    }
    if (names.size() > 1)
        return std::nullopt;
    if (tables.size() == 1 && arrays.isEmpty())
        return PredictionDrop{{tables.front(), {}, names.value(0)}, true};
    if (!tables.isEmpty() || !(arrays.size() == 2 || (arrays.size() == 1 && !hasModel)))
        return std::nullopt;

    PredictionRequest request{arrays.front(), arrays.value(1), names.value(0)};
    if (soundsPredicted(request.path) && !soundsPredicted(request.predicted))
        request.path.swap(request.predicted);
    return PredictionDrop{
        request,
        arrays.size() == 2 && soundsPredicted(request.predicted) != soundsPredicted(request.path)};
}

} // namespace moduscope
