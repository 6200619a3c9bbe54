#include "app/cli/commands.h"
#include "model/inspect/comparison.h"
#include "model/inspect/health.h"

#include <iomanip>
#include <set>

namespace moduscope::cli {
namespace {

OrderedJson movementJson(const Movement& movement)
{
    return {{"tensors", movement.tensors},
            {"moved", movement.moved},
            {"non_finite", movement.nonFinite},
            {"relative_change", movement.relativeChange()},
            {"largest_change", movement.largestChange}};
}

} // namespace

void addContents(const Network& network, Output& output)
{
    constexpr size_t printed = 40;
    const Origin& origin = network.origin();
    OrderedJson& contents = output.json["contents"] = OrderedJson::array();
    output.text += origin.contents.empty() ? "" : "\nAlso in the file:\n";
    for (const Content& content : origin.contents) {
        contents.push_back({{"key", content.key}, {"value", content.value}});
        if (contents.size() <= printed)
            output.text += concat("  ", content.key, ": ", content.value, '\n');
    }
    if (contents.size() > printed)
        output.text += concat("  and ", contents.size() - printed, " more, which --json gives\n");
    output.json["key"] = origin.key;
    output.json["order_known"] = origin.orderIsKnown;
}

void addHealth(const Network& network, const Selection& selection, const Progress& progress,
               Output& output)
{
    std::set<TensorId> selected;
    for (size_t name = 0; name < selection.tensors.size(); ++name) {
        if (selection.tensors[name])
            selected.insert(network.outline().tensorNames()[name].tensor);
    }
    OrderedJson& findings = output.json["health"] = OrderedJson::array();
    std::string text;
    for (const Finding& finding : checkHealth(network, progress)) {
        if (!selected.contains(network.outline().findTensor(finding.tensor).value()))
            continue;
        findings.push_back({{"tensor", finding.tensor},
                            {"kind", findingName(finding.kind)},
                            {"count", finding.count},
                            {"text", finding.text}});
        text += concat("  ", finding.tensor, ": ", finding.text, '\n');
    }
    output.text += concat("\nHealth: ", counted(std::ssize(findings), "finding"), '\n', text);
}

void addComparison(const Network& network, const Selection& selection, const Arguments& arguments,
                   const Progress& progress, Output& output)
{
    const Network other =
        openCounterpart(network, arguments.other, arguments.otherKey, {progress.stop, {}});
    const Comparison comparison = compareWeights(network, other, progress);
    output.warn(comparison.warnings);
    output.text += concat("\nCompared with ",
                          other.origin().key.empty() ? "" : inQuotes(other.origin().key) + " in ",
                          arguments.other.string(), ": ", comparison.summary(), '\n');
    output.json["compared_key"] = other.origin().key;
    OrderedJson& rows = output.json["comparison"] = OrderedJson::array();
    for (const Comparison::Row& row : comparison.rows) {
        if (!selection.covered[network.outline().findNode(row.path).value()])
            continue;
        rows.push_back({{"path", row.path},
                        {"verdict", row.verdict()},
                        {"parameters", movementJson(row.parameters)},
                        {"buffers", movementJson(row.buffers)}});
        output.text += concat(
            "  ", std::left, std::setw(56), describePath(row.path), ' ', row.verdict(),
            row.parameters.largestChange == 0
                ? ""
                : concat(" by ", std::setprecision(3), 100 * row.parameters.relativeChange(), '%'),
            '\n');
    }
}

} // namespace moduscope::cli
