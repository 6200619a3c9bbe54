#include "model/core/traversal.h"
#include "model/graph/program.h"
#include "model/graph/traits.h"
#include "model/transforms/activation_functions.h"
#include "model/transforms/registry.h"

#include <algorithm>
#include <regex>
#include <set>

namespace moduscope {
namespace {

bool isElementwise(const std::string& op)
{
    return hasTrait(op, Trait::Elementwise) || isActivationOperator(op);
}

/// Libraries spell activations as formulas in classes of their own (NewGELUActivation, Swish).
/// Such a module is replaced whole, not the tanh or the sigmoid inside it.
bool isActivationModule(const Module& module, const Listing& listing)
{
    static const std::regex className(
        "elu|silu|swish|mish|tanh|sigmoid|softplus|softsign|activation$", std::regex::icase);
    const auto isWrapper = [](const Module::Child& child) { return child.module->isWrapper(); };
    if (module.sites.empty() || module.sites.front() == 0
        || !std::ranges::all_of(module.children, isWrapper)
        || !std::regex_search(std::string(module.type()), className))
        return false;
    const std::vector<SiteId> operators = listing.operatorsOf(module.sites.front());
    return !operators.empty() && std::ranges::all_of(operators, [&](SiteId id) {
        return isElementwise(listing.sites[id].op);
    });
}

/// The operator whose result is the site's.
SiteId lastOperator(const Listing& listing, SiteId site)
{
    return listing.sites[site].isCall() ? listing.operatorsOf(site).back() : site;
}

bool onlyScales(const Listing& listing, SiteId site)
{
    const std::vector<SiteId>& readers = listing.sites[site].readers;
    return !readers.empty() && std::ranges::all_of(readers, [&](SiteId reader) {
        const std::string& op = listing.sites[reader].op;
        return op == "mul" || (hasTrait(op, Trait::Reshape) && onlyScales(listing, reader));
    });
}

/// A sigmoid that only scales another tensor, as in squeeze-and-excitation, must stay bounded.
bool isGate(const Module& module, const Listing& listing)
{
    const SiteId site = lastOperator(listing, module.sites.front());
    return listing.sites[site].op.ends_with("sigmoid") && onlyScales(listing, site);
}

bool writesItsInput(const Listing& listing, SiteId site)
{
    const Site& last = listing.sites[lastOperator(listing, site)];
    const bool isAlone = !listing.sites[site].isCall() || listing.operatorsOf(site).size() == 1;
    return last.inPlace && (isAlone || last.op == "copy");
}

void replaceActivations(Edit& edit)
{
    const ActivationFunction& function =
        activationNamed(edit.option<std::string>("name"), edit.option<bool>("openai_gelu"),
                        edit.option<bool>("onnx_safe"));
    const Network before = edit.network;
    const Listing& listing = before.program().listing();
    const Outline& outline = before.outline();

    std::vector<GraphEdit> edits;
    std::map<std::string, int64_t> replaced;
    std::set<std::string> replacedModules;
    Strings gates;
    map(edit.network, [&](const Visit& at) {
        const Module& module = *at.module;
        const size_t node = outline.findNode(at.path()).value();
        const bool isActivation = module.isWrapper() ? isActivationOperator(module.op)
                                                     : isActivationModule(module, listing);
        if (!edit.selection.covered[node] || !isActivation || replacedModules.contains(at.prefix))
            return at.module;
        const bool isSingledOut =
            edit.selection.named[node] && !edit.selection.covered[outline.nodes()[node].parent];
        if (!isSingledOut && isGate(module, listing)) {
            gates.push_back(at.path());
            return at.module;
        }

        for (const SiteId site : module.sites)
            edits.push_back(
                {site, function.snippet(writesItsInput(listing, site)), function.qualifiedType});
        ++replaced[std::string(module.type())];
        if (module.isWrapper())
            return share({.kind = module.kind, .op = function.op, .sites = module.sites});
        replacedModules.insert(at.path());
        return share(
            {.qualifiedType = function.qualifiedType, .op = function.op, .sites = module.sites});
    });

    if (!gates.empty()) {
        edit.warnings.push_back(concat("Sigmoid gates were left as they are: ", abridged(gates, 3),
                                       ". Select one by itself to replace it."));
    }
    if (edits.empty())
        fail(trimmed(
            concat(inQuotes(edit.step.select), " has no activation. ", join(edit.warnings, " "))));
    Rewrite rewrite{.edits = std::move(edits)};
    rewrite.noteChanges(before, edit.network); // a PReLU takes its parameter along
    rewriteProgram(edit.network, rewrite);

    Strings kinds;
    for (const auto& [kind, count] : replaced)
        kinds.push_back(concat(count, " × ", kind));
    edit.summary = concat("Replaced ", join(kinds), " with ", function.op, '.');
}

} // namespace

Transform activationTransform()
{
    return {"activation",
            "Replace activation",
            "Replaces the activation modules and functional calls in the selection.",
            {{"name", "New activation", std::string("gelu"), /*required=*/true, activationNames()},
             {.name = "openai_gelu",
              .help = "Use the tanh form of GELU instead",
              .initial = false,
              .isRare = true},
             {.name = "onnx_safe",
              .help = "Use GELU written with erf instead",
              .initial = false,
              .isRare = true}},
            replaceActivations,
            /*needsProgram=*/true};
}

} // namespace moduscope
