#include "model/inspect/changes.h"

#include "model/inspect/classifier.h"

#include <algorithm>
#include <cmath>

namespace moduscope {
namespace {

bool isSame(const TensorEntry& left, const TensorEntry& right)
{
    const auto flags = [](const TensorEntry& entry) {
        return std::tuple(entry.kind, entry.requiresGrad, entry.held, entry.isRecorded);
    };
    // Values are never written to, so a step that changes them makes a new tensor.
    return &left.value.torch() == &right.value.torch() && flags(left) == flags(right);
}

bool isSame(const Module& left, const Module& right)
{
    using std::ranges::equal;
    return &left == &right
        || (left.qualifiedType == right.qualifiedType && left.op == right.op
            && equal(left.children, right.children, {}, &Module::Child::name, &Module::Child::name)
            && equal(left.tensors, right.tensors, {}, &Module::Slot::name, &Module::Slot::name));
}

/// Scores for each token have three axes, as hidden states do, but are as wide as the classifier.
bool holdsScores(const Network& network, const Shape& shape)
{
    if (shape.size() != 3)
        return shape.size() == 2 && shape[1] > 1;
    const auto classifier = findClassifier(network);
    return classifier
        && network.tensor(joinPath(network.outline().nodes()[*classifier].path, "weight"))
               .value.shape()[0]
        == shape[2];
}

std::string topClassOf(const Network& network, const Tensor& output, const Strings& tokens)
{
    const Shape shape = output.shape();
    if (output.elementCount() == 0 || !output.isDifferentiable() || !holdsScores(network, shape))
        return {};
    const std::vector<float> values = output.toFloats();
    const auto last = values.begin() + output.elementCount() / shape.front();
    const auto first = last - shape.back();
    if (std::any_of(first, last, [](float value) { return std::isnan(value); }))
        return "none (NaN)";
    const auto top = std::max_element(first, last) - first;
    const Strings& names = tokens.empty() ? network.origin().classNames : tokens;
    return concat(std::ssize(names) == shape.back() ? concat(names[top], " (", top, ')')
                                                    : concat(top),
                  shape.size() == 3 ? " at the last position" : "");
}

OutputChange::Side sideOf(const Network& network, const NamedTensors& outputs,
                          const Strings& tokens)
{
    OutputChange::Side side;
    for (const NamedTensor& output : outputs)
        side.shapes.push_back(output.value.shape());
    if (!outputs.empty())
        side.topClass = topClassOf(network, outputs.front().value, tokens);
    return side;
}

} // namespace

Touched touchedBetween(const Network& before, const Network& after, const Selection& selection)
{
    const Outline& outline = before.outline();
    const bool keepsTree = &outline == &after.outline();
    Touched touched;
    for (const Outline::Node& node : outline.nodes()) {
        touched.nodes.push_back(!keepsTree
                                && (!after.outline().findNode(node.path)
                                    || !isSame(*node.module, *after.module(node.path))));
    }
    for (const Outline::TensorName& name : outline.tensorNames()) {
        const auto id = keepsTree ? name.tensor : after.outline().findTensor(name.name);
        touched.tensors.push_back(!id || !isSame(before.tensor(name.tensor), after.tensor(*id)));
        if (touched.tensors.back())
            touched.nodes[name.owner] = true;
    }
    const bool isProgramAlone = std::ranges::count(touched.nodes, true) == 0 && before.hasProgram()
        && after.hasProgram() && &before.program() != &after.program();
    return isProgramAlone ? touchedAtMost(before, selection) : touched;
}

Touched touchedAtMost(const Network& network, const Selection& selection)
{
    Touched touched{selection.covered, selection.tensors};
    for (size_t name = 0; name < touched.tensors.size(); ++name) {
        if (touched.tensors[name])
            touched.nodes[network.outline().tensorNames()[name].owner] = true;
    }
    return touched;
}

OutputChange compareOutputs(const Network& before, const NamedTensors& outputsBefore,
                            const Network& after, const NamedTensors& outputsAfter,
                            const Strings& tokens)
{
    OutputChange change{sideOf(before, outputsBefore, tokens), sideOf(after, outputsAfter, tokens)};
    if (change.before.shapes != change.after.shapes)
        return change;
    double largest = 0;
    for (size_t output = 0; output < outputsBefore.size(); ++output) {
        const std::vector<float> was = outputsBefore[output].value.toFloats();
        const std::vector<float> is = outputsAfter[output].value.toFloats();
        for (size_t i = 0; i < std::min(was.size(), is.size()); ++i) {
            if (std::isfinite(was[i]))
                change.largestValue = std::max<double>(change.largestValue, std::abs(was[i]));
            if (std::isfinite(was[i]) && std::isfinite(is[i]))
                largest = std::max(largest, std::abs(double(was[i]) - is[i]));
            else if (was[i] != is[i] && !(std::isnan(was[i]) && std::isnan(is[i])))
                largest = HUGE_VAL;
        }
    }
    change.largestDifference = largest;
    return change;
}

} // namespace moduscope
