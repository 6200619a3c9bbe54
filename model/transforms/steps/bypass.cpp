#include "model/graph/program.h"
#include "model/transforms/registry.h"
#include "model/transforms/step_check.h"
#include "model/transforms/surgery.h"

#include <algorithm>

namespace moduscope {
namespace {

/// Nothing outside a module may depend on what is in it.
void requireSelfContained(const Network& network, const Outline::Node& node)
{
    const Listing& listing = network.program().listing();
    const std::vector<SiteId>& calls = node.module->sites;
    if (calls.empty())
        fail("the file records no call of ", node.path, " (a container, an identity, or unused)");
    const std::string prefix = node.path + '.';
    for (SiteId id = 0; id < std::ssize(listing.sites); ++id) {
        const Site& site = listing.sites[id];
        const auto used = std::ranges::find_if(site.weights, [&](const std::string& name) {
            return name.starts_with(prefix) && network.outline().findTensor(name);
        });
        const bool reachesIn =
            used != site.weights.end() || (site.isCall() && site.path.starts_with(prefix));
        if (reachesIn
            && std::ranges::none_of(calls, [&](SiteId call) { return listing.isWithin(id, call); }))
            fail(describePath(listing.sites[site.caller].path), " uses ",
                 site.isCall() ? site.path : *used, " without calling ", node.path);
    }
}

/// The outermost nodes named, by class.
std::map<std::string, Strings> targetsOf(const Edit& edit)
{
    const auto& nodes = edit.network.outline().nodes();
    if (edit.selection.named.front())
        fail("the model itself cannot be bypassed; select the modules to skip");
    std::map<std::string, Strings> targets;
    for (size_t node = 1; node < nodes.size(); ++node) {
        if (!edit.selection.isShown(edit.network, node))
            continue;
        requireSelfContained(edit.network, nodes[node]);
        targets[std::string(nodes[node].module->type())].push_back(nodes[node].path);
        node = nodes[node].end - 1;
    }
    if (targets.empty())
        fail(inQuotes(edit.step.select), " names no module");
    return targets;
}

const std::vector<Capture::Call>& callsOf(const Capture& pass, const std::string& path)
{
    static const std::vector<Capture::Call> none;
    const auto found = pass.calls.find(path);
    return found == pass.calls.end() ? none : found->second;
}

void requireSameShapes(const Capture& pass, const std::string& path)
{
    for (const Capture::Call& call : callsOf(pass, path)) {
        const std::vector<Shape>& inputs = call.cost.inputShapes;
        const auto isAnInput = [&](const Shape& shape) {
            return std::ranges::count(inputs, shape) > 0;
        };
        if (!inputs.empty() && std::ranges::none_of(call.shapes, isAnInput))
            fail(path, " turns the shape ", shapesText(inputs), " into ", shapesText(call.shapes),
                 ", so it cannot be skipped");
    }
}

Network withBypass(Network network, const Strings& paths, size_t input)
{
    Surgery surgery(network);
    for (const std::string& path : paths)
        surgery.bypass(path, input);
    surgery.finish();
    return network;
}

/// No file says which argument of a module is its main input, and a trace even reorders them. It
/// is the first that leaves the shapes as they were.
Network bypassChecked(const Network& network, const Strings& paths, const StepCheck& check)
{
    constexpr size_t mostInputs = 6;
    std::optional<Error> firstError;
    for (size_t input = 0; input < mostInputs; ++input) {
        try {
            Network result = withBypass(network, paths, input);
            const Capture pass = check.after(result);
            const auto agree = [](const Capture::Call& now, const Capture::Call& old) {
                return std::ranges::count(old.shapes, now.shapes.front()) > 0;
            };
            for (const std::string& path : paths) {
                if (!std::ranges::equal(callsOf(pass, path), callsOf(check.before(), path), agree))
                    fail(path,
                         " has no input with the shape of its output, so it cannot be skipped");
            }
            return result;
        } catch (const Error& error) {
            firstError = firstError.value_or(error);
        }
    }
    throw Error(firstError.value());
}

void bypass(Edit& edit)
{
    const std::map<std::string, Strings> targets = targetsOf(edit);
    const StepCheck check(edit.network, edit.progress, /*costs=*/true);
    const bool isChecked = check.ranOrWarns(edit, "the shapes agree");
    const int64_t parameters = edit.network.countParameters().total;
    Strings all;
    for (const auto& entry : targets) {
        for (const std::string& path : isChecked ? entry.second : Strings())
            requireSameShapes(check.before(), path);
        edit.network = isChecked ? bypassChecked(edit.network, entry.second, check)
                                 : withBypass(edit.network, entry.second, 0);
        all.insert(all.end(), entry.second.begin(), entry.second.end());
    }
    edit.summary =
        concat("Bypassed ", abridged(all, 3), ", with ",
               counted(parameters - edit.network.countParameters().total, "parameter"), '.');
}

} // namespace

Transform bypassTransform()
{
    return {
        "bypass",
        "Bypass",
        "Replaces each module named by an Identity. Its input and output must have the same shape.",
        {},
        bypass,
        /*needsProgram=*/true};
}

} // namespace moduscope
