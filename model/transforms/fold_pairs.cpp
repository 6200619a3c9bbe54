#include "model/transforms/fold_pairs.h"

#include "model/graph/program.h"
#include "model/graph/traits.h"
#include "model/inspect/hyperparameters.h"

#include <algorithm>

namespace moduscope {
namespace {

bool isBatchNorm(const Site& site)
{
    return hasTrait(site.op, Trait::BatchNorm);
}

double epsilonOf(const Site& site, const Module& module)
{
    for (const auto* settings : {&site.settings, &module.settings}) {
        if (const auto epsilon = numberOf(*settings, "eps"))
            return *epsilon;
    }
    fail("its eps is not a constant");
}

} // namespace

FoldFinder::FoldFinder(const Network& network, const StepCheck& check)
    : m_network(network)
    , m_listing(network.program().listing())
    , m_check(check)
{
    for (SiteId id = 0; id < std::ssize(m_listing.sites); ++id) {
        const Site& site = m_listing.sites[id];
        for (const SiteId reader : site.readers)
            m_feeders.emplace(reader, id);
        for (const std::string& name : site.weights)
            m_readers.emplace(name, id);
        // One that was folded or bypassed keeps its site.
        const auto node = isBatchNorm(site) ? network.outline().findNode(site.path) : std::nullopt;
        const Module* module = node ? network.outline().nodes()[*node].module.get() : nullptr;
        if (module != nullptr
            && (network.outline().findTensor(joinPath(site.path, "running_var"))
                || module->type().starts_with("BatchNorm")))
            m_norms[site.path].push_back(id);
    }
}

Strings FoldFinder::norms() const
{
    Strings paths;
    for (const Outline::Node& node : m_network.outline().nodes()) {
        if (m_norms.contains(node.path))
            paths.push_back(node.path);
    }
    return paths;
}

std::string FoldFinder::feederOf(const std::string& norm) const
{
    const auto feeder = m_feeders.find(m_norms.at(norm).front());
    return feeder == m_feeders.end() ? std::string() : m_listing.sites[feeder->second].path;
}

FoldPair FoldFinder::pairOf(const std::string& norm) const
{
    FoldPair pair{norm, feederOf(norm), m_norms.at(norm)};
    const Module& module = *m_network.module(norm);
    if (!m_network.outline().findTensor(joinPath(norm, "running_var"))
        || !m_network.outline().findTensor(joinPath(norm, "running_mean")))
        fail("it has no running statistics");
    if (m_listing.trainingModules.contains(norm))
        fail("it is in train mode");
    pair.epsilon = epsilonOf(m_listing.sites[pair.normSites.front()], module);

    for (const SiteId site : pair.normSites) {
        const auto feeder = m_feeders.find(site);
        const Site* layer = m_feeders.count(site) == 1 ? &m_listing.sites[feeder->second] : nullptr;
        if (layer == nullptr
            || (!hasTrait(layer->op, Trait::Linear) && !hasTrait(layer->op, Trait::Convolution)))
            fail("it does not follow a convolution or a linear operator");
        if (layer->path != pair.layer)
            fail("it follows both ", pair.layer, " and ", layer->path);
        if (layer->readers.size() != 1)
            fail("the output of ", pair.layer, " is also used elsewhere");
        if (layer->weights.empty() || layer->weights.front() != joinPath(pair.layer, "weight"))
            fail(describePath(pair.layer), " does not use a weight of its own as it is");
        pair.layerSites.push_back(feeder->second);
        pair.isTransposed = hasTrait(layer->op, Trait::TransposedConvolution)
            || settingOf(layer->settings, "transposed") == "True";
    }
    requireFittingLayer(pair);
    requireOnlyReaders(pair.layer, pair.layerSites);

    // In train mode it also counts its batches.
    std::vector<SiteId> own = pair.normSites;
    for (const SiteId call : module.sites) {
        for (const SiteId site : m_listing.operatorsOf(call)) {
            const Site& other = m_listing.sites[site];
            const bool isCounting = other.op == "add" && (other.inPlace || !other.weights.empty());
            pair.isPlain = pair.isPlain && (isBatchNorm(other) || isCounting);
            own.push_back(site);
        }
    }
    requireOnlyReaders(norm, own);
    return pair;
}

void FoldFinder::requireFittingLayer(const FoldPair& pair) const
{
    const auto weight = m_network.outline().findTensor(joinPath(pair.layer, "weight"));
    if (!weight)
        fail(pair.layer, " has been bypassed");
    if (m_network.module(pair.layer)->child("lora_A"))
        fail(pair.layer, " has an adapter; merge it first");
    const std::vector<std::string>& read = m_listing.sites[pair.layerSites.front()].weights;
    const bool ownsBias = m_network.outline().findTensor(joinPath(pair.layer, "bias")).has_value();
    if ((read.size() > 1 && read[1] != joinPath(pair.layer, "bias"))
        || m_feeders.count(pair.layerSites.front()) > 1
        || (ownsBias && read.size() == 1 && m_readers.contains(joinPath(pair.layer, "bias"))))
        fail(pair.layer, " does not use a bias of its own as it is");

    // Channels are axis 1 for BatchNorm, and the last axis for a linear layer.
    if (m_network.tensor(*weight).value.shape().size() != 2)
        return;
    const auto calls = m_check.ran() ? m_check.before().calls.find(pair.layer)
                                     : decltype(Capture::calls)::const_iterator();
    if (!m_check.ran() || calls == m_check.before().calls.end())
        fail("it is unknown whether ", pair.layer, " gives a matrix");
    if (calls->second.front().shapes.front().size() != 2)
        fail("it normalises another axis than ", pair.layer, " computes");
}

void FoldFinder::requireOnlyReaders(const std::string& module,
                                    const std::vector<SiteId>& readers) const
{
    for (const Module::Slot& slot : m_network.module(module)->tensors) {
        const std::string name = joinPath(module, slot.name);
        if (const Strings aliases = m_network.outline().aliasesOf(name); !aliases.empty())
            fail(name, " is tied to ", aliases.front());
        for (auto [at, end] = m_readers.equal_range(name); at != end; ++at) {
            if (std::ranges::count(readers, at->second) == 0)
                fail(module, " is used more than once, and not always with it");
        }
    }
}

} // namespace moduscope
