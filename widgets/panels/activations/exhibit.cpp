#include "widgets/panels/activations/exhibit.h"

#include "model/capture/mosaic.h"
#include "model/document/convert.h"

#include <QRegularExpression>

#include <algorithm>
#include <cmath>

namespace moduscope {
namespace {

/// Whether rows and columns are the picture's, scaled down alike, give or take some padding.
bool spans(const Shape& shape, const QImage& picture)
{
    if (picture.isNull() || shape.size() < 3)
        return false;
    const auto rows = double(shape[shape.size() - 2]);
    const double expected = rows * picture.width() / picture.height();
    return std::abs(double(shape.back()) - expected) <= 1 + expected / 8;
}

bool hasModuleOfType(const Network& network, std::string_view ending)
{
    return std::ranges::any_of(network.outline().nodes(), [ending](const Outline::Node& node) {
        return node.module->type().ends_with(ending);
    });
}

bool isSoftmax(const Network& network, const QString& path)
{
    const auto node = network.outline().findNode(path.toStdString());
    const Module* module = node ? network.outline().nodes()[*node].module.get() : nullptr;
    return module != nullptr && (module->op.ends_with("softmax") || module->type() == "Softmax");
}

/// The axes that are as long as the text count its tokens, where that leaves no doubt.
void nameTokens(Exhibit& exhibit, const PreviewResult& pass, const WordList& words, bool isBatched)
{
    const Shape shape = exhibit.tensor.shape();
    const QString& path = exhibit.path;
    const qsizetype rank = std::ssize(shape);
    QList<qsizetype> axes;
    for (qsizetype axis = isBatched ? 1 : 0; axis < (isBatched || rank == 2 ? rank : 0); ++axis) {
        if (shape[axis] == std::ssize(pass.tokenIds) || shape[axis] == std::ssize(pass.decoderIds))
            axes.append(axis);
    }
    if (exhibit.hasHeads)
        axes.removeAll(1);
    else if (rank == 3 || !isBatched)
        axes = axes.mid(0, 1);
    if (axes.size() > 1 && axes != QList<qsizetype>{rank - 2, rank - 1})
        return;

    static const QRegularExpression crossAttention("cross|EncDec|encoder_attn",
                                                   QRegularExpression::CaseInsensitiveOption);
    for (const qsizetype axis : axes) {
        // Where both texts are equally long, the module's place has to tell.
        const bool isOfDecoder = shape[axis] == std::ssize(pass.decoderIds)
            && (shape[axis] != std::ssize(pass.tokenIds)
                || !(path.split('.').contains("encoder")
                     || (exhibit.hasHeads && axis == 3 && path.contains(crossAttention))));
        exhibit.ticks[axis] = words.titlesOf(isOfDecoder ? pass.decoderIds : pass.tokenIds);
        while (exhibit.axisNames.size() < rank)
            exhibit.axisNames.append(QObject::tr("Axis %1").arg(exhibit.axisNames.size()));
        if (!exhibit.hasHeads)
            exhibit.axisNames[axis] = QObject::tr("Token");
    }
}

} // namespace

Exhibit exhibitOf(const Record& record, const PreviewResult& pass, const Network& network,
                  const QStringList& classNames, const WordList* words)
{
    const Shape shape = record.tensor.shape();
    const Shape input = pass.sample.inputs.empty() ? Shape() : pass.sample.inputs[0].value.shape();
    // Linear layers often fold the tokens into axis 0, which then is no batch.
    const bool isBatched = shape.size() > 1 && (input.empty() ? 1 : input[0]) == shape[0];
    Exhibit exhibit{record.hook.path,
                    record.name,
                    record.tensor,
                    {},
                    Shape(shape.size(), Mosaic::all),
                    QList<QStringList>(std::ssize(shape))};
    if (isBatched || (shape.size() > 1 && shape[0] == 1))
        exhibit.slice[0] = 0;

    const Hook::Role role = record.hook.role;
    const bool isOutput =
        role != Hook::Role::Input && pass.shapes.value(record.hook.path) == pass.shapes.value({});
    const QString sample = QObject::tr("Sample");
    const QStringList plane = {QObject::tr("Row"), QObject::tr("Column")};
    const bool hasHeads = role == Hook::Role::Attention
        || (shape.size() == 4 && isSoftmax(network, record.hook.path) && shape[2] == shape[3]
            && hasModuleOfType(network, "Norm"));
    if (role == Hook::Role::GradCam) {
        exhibit.axisNames = QStringList{sample} + plane;
        exhibit.picture = pass.picture;
        exhibit.isAlwaysOverlaid = true;
    } else if (hasHeads) {
        exhibit.axisNames = {sample, QObject::tr("Head"), QObject::tr("Query"), QObject::tr("Key")};
        exhibit.hasHeads = shape.size() == 4;
    } else if (shape.size() == 4 && isBatched && spans(shape, pass.picture)) {
        exhibit.axisNames = QStringList{sample, QObject::tr("Channel")} + plane;
        exhibit.picture = pass.picture;
    } else if (shape.size() == 3 && isBatched && !hasModuleOfType(network, "Conv1d")
               && (vocabularySize(network) > 0 || hasModuleOfType(network, "LayerNorm"))) {
        exhibit.axisNames = {sample, QObject::tr("Token"), QObject::tr("Feature")};
        if ((isOutput || pass.predictions.areTokens) && shape[2] == std::ssize(classNames)) {
            exhibit.axisNames.back() =
                pass.predictions.areTokens ? QObject::tr("Vocabulary") : QObject::tr("Class");
            exhibit.ticks.back() = classNames;
        }
    } else if (shape.size() == 2 && isBatched) {
        exhibit.axisNames = {sample, QObject::tr("Index")};
        if (shape[1] == pass.predictions.classCount && isOutput && classNames.size() == shape[1]) {
            exhibit.axisNames.back() = QObject::tr("Class");
            exhibit.ticks.back() = classNames;
        }
    }
    if (words != nullptr)
        nameTokens(exhibit, pass, *words, isBatched);
    return exhibit;
}

} // namespace moduscope
