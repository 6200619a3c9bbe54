#include "widgets/panels/activations/exhibit.h"

#include "model/capture/mosaic.h"
#include "model/document/convert.h"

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

} // namespace

Exhibit exhibitOf(const Record& record, const PreviewResult& pass, const Network& network,
                  const Strings& classNames)
{
    const Shape shape = record.tensor.shape();
    const Shape input = pass.sample.inputs.empty() ? Shape() : pass.sample.inputs[0].value.shape();
    // Linear layers often fold the tokens into axis 0, which then is no batch.
    const bool isBatched = shape.size() > 1 && (input.empty() ? 1 : input[0]) == shape[0];
    Exhibit exhibit{record.name, record.tensor, {}, Shape(shape.size(), Mosaic::all)};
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
    } else if (shape.size() == 4 && isBatched && spans(shape, pass.picture)) {
        exhibit.axisNames = QStringList{sample, QObject::tr("Channel")} + plane;
        exhibit.picture = pass.picture;
    } else if (shape.size() == 3 && isBatched && !hasModuleOfType(network, "Conv1d")
               && (vocabularySize(network) > 0 || hasModuleOfType(network, "LayerNorm"))) {
        exhibit.axisNames = {sample, QObject::tr("Token"), QObject::tr("Feature")};
        if (isOutput && shape[2] == std::ssize(classNames)) {
            exhibit.axisNames.back() = QObject::tr("Class");
            exhibit.classNames = toQt(classNames);
        }
    } else if (shape.size() == 2 && isBatched) {
        exhibit.axisNames = {sample, QObject::tr("Index")};
        if (shape[1] == pass.predictions.classCount && isOutput)
            exhibit.classNames = toQt(classNames);
    }
    return exhibit;
}

} // namespace moduscope
