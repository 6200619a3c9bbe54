#include "model/inspect/check.h"

namespace moduscope {

CheckResult check(const Network& network, const Selector& scope, const Selector& predicate)
{
    const Outline& outline = network.outline();
    const Selection selection = scope.select(network);
    const Verdicts verdicts = predicate.test(network);
    CheckResult result{.warnings = selection.warnings};
    result.warnings.insert(result.warnings.end(), verdicts.warnings.begin(),
                           verdicts.warnings.end());
    const auto note = [&](const std::string& name, bool holds) {
        ++result.checked;
        if (!holds)
            result.offenders.push_back(name);
    };

    for (size_t index = 0; index < outline.nodes().size(); ++index) {
        const Outline::Node& node = outline.nodes()[index];
        if (node.module->isWrapper() ? selection.askedFor[index] : selection.covered[index])
            note(node.path, verdicts.nodes[index]);
        for (size_t name = node.tensorsBegin;
             name < node.tensorsBegin + node.module->tensors.size(); ++name) {
            if (selection.namedTensors[name])
                note(outline.tensorNames()[name].name, verdicts.tensors[name]);
        }
    }
    return result;
}

} // namespace moduscope
