#include "app/cli/tree_text.h"

#include "model/inspect/hyperparameters.h"

#include <algorithm>
#include <iomanip>

namespace moduscope::cli {
namespace {

std::string withFigures(const Network& network, size_t node, std::string line,
                        const NodeRemark& remark)
{
    constexpr int textWidth = 88;
    const ParameterCount count = network.countParameters(node);
    const std::string more = remark(node);
    if (count.total > 0 || !more.empty()) {
        const char* state = count.trainable == 0 ? "  frozen" : "  partly frozen";
        line = concat(std::left, std::setw(textWidth), line, std::right, ' ', std::setw(14),
                      count.total > 0 ? groupedDigits(count.total) : "", more.empty() ? "" : "  ",
                      more, count.frozen == 0 ? "" : state);
    }
    return line + '\n';
}

std::string detailsOf(const Network& network, const Module& module)
{
    std::string details = hyperparametersOf(network, module);
    std::ranges::replace(details, '\n', ' ');
    if (!details.empty() || !module.qualifiedType.empty())
        return details;
    // Without a class, the tensors are all that there is to go by.
    Strings tensors;
    for (const Module::Slot& slot : module.tensors)
        tensors.push_back(
            concat(slot.name, '=', shapeText(network.tensor(slot.tensor).value.shape())));
    return abridged(tensors, 100);
}

} // namespace

std::string treeText(const Network& network, const std::vector<size_t>& nodes,
                     const NodeRemark& remark)
{
    const auto& all = network.outline().nodes();
    std::string text;
    std::vector<size_t> open;
    const auto indent = [&] { return std::string(2 * open.size(), ' '); };
    for (size_t i = 0; i < nodes.size(); ++i) {
        const Outline::Node& node = all[nodes[i]];
        const size_t next = i + 1 < nodes.size() ? nodes[i + 1] : all.size();
        const std::string details = detailsOf(network, *node.module);
        const std::string head =
            concat(indent(), nodes[i] == 0 ? "" : concat('(', lastComponent(node.path), "): "),
                   node.module->type(), '(');
        if (next < node.end) {
            open.push_back(node.end);
            text += withFigures(network, nodes[i], head, remark);
            text += details.empty() ? "" : indent() + details + '\n';
        } else {
            text += withFigures(network, nodes[i], head + details + ')', remark);
        }
        while (!open.empty() && next >= open.back()) {
            open.pop_back();
            text += indent() + ")\n";
        }
    }
    return text;
}

std::string listText(const Network& network, const std::vector<size_t>& nodes,
                     const NodeRemark& remark)
{
    std::string text;
    for (const size_t index : nodes) {
        const Outline::Node& node = network.outline().nodes()[index];
        text += withFigures(network, index,
                            concat(node.path, index == 0 ? "" : ": ", node.module->type(), '(',
                                   detailsOf(network, *node.module), ')'),
                            remark);
    }
    return text;
}

} // namespace moduscope::cli
