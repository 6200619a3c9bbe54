#include "model/tuning/stages.h"

#include "model/core/short_selector.h"
#include "model/core/training_state.h"
#include "model/graph/program.h"
#include "model/inspect/classifier.h"
#include "model/tuning/timeline.h"

#include <algorithm>

namespace moduscope {
namespace {

constexpr size_t mostStages = 16;

/// Whether it finishes the layer before it, as a normalisation, an activation or a pooling does.
bool finishesLayer(const Module& module)
{
    const std::string name = lowercase(module.isWrapper() ? module.op : module.type());
    return std::ranges::any_of(
        std::array{"norm", "elu", "silu", "swish", "mish", "tanh", "sigmoid", "pool"},
        [&](const char* part) { return name.find(part) != std::string::npos; });
}

/// By site: whether it reads the values of the model's inputs, as a table of positions does not.
std::vector<bool> sitesThatSeeInputs(const Listing& listing)
{
    std::vector<bool> sees(listing.sites.size());
    sees.front() = true;
    for (SiteId id = 1; id < std::ssize(sees); ++id) {
        if (std::ranges::none_of(listing.sites[id].sources,
                                 [&](SiteId source) { return bool(sees[source]); }))
            continue;
        for (SiteId around = id; !sees[around]; around = listing.sites[around].caller)
            sees[around] = true;
    }
    return sees;
}

class StageFinder {
public:
    explicit StageFinder(const Network& network)
        : m_nodes(network.outline().nodes())
        , m_layers(m_nodes.size())
        , m_seesInputs(sitesThatSeeInputs(network.program().listing()))
        , m_classifier(findClassifier(network).value_or(m_nodes.size()))
    {
        for (const Outline::TensorName& name : network.outline().tensorNames()) {
            const TensorEntry& entry = network.tensor(name.tensor);
            if (entry.isParameter() && entry.value.shape().size() > 1 && name.owner != m_classifier
                && !isAdapterName(lastComponent(m_nodes[name.owner].path)))
                m_layers[name.owner] = 1;
        }
        for (size_t node = m_nodes.size() - 1; node > 0; --node)
            m_layers[m_nodes[node].parent] += m_layers[node];
    }

    Strings run() &&
    {
        addParts(0);
        std::ranges::sort(m_parts, {}, [&](size_t node) { return sitesOf(node).back(); });
        Strings stages;
        bool isOpen = false;
        for (const size_t node : m_parts) {
            if (node == m_classifier)
                break;
            if (m_layers[node] > 0) {
                stages.push_back(m_nodes[node].path);
                isOpen = !hasInnerLayers(node);
            } else if (isOpen && sitesOf(node).size() == 1
                       && finishesLayer(*m_nodes[node].module)) {
                stages.back() = m_nodes[node].path;
            }
        }
        return stages;
    }

private:
    const std::vector<SiteId>& sitesOf(size_t node) const { return m_nodes[node].module->sites; }

    bool hasInnerLayers(size_t node) const
    {
        return std::any_of(m_layers.begin() + std::ptrdiff_t(node) + 1,
                           m_layers.begin() + std::ptrdiff_t(m_nodes[node].end),
                           [](int layers) { return layers > 0; });
    }

    /// Goes into what is never called, holds most layers, or holds the classifier.
    void addParts(size_t parent)
    {
        for (size_t node = parent + 1; node < m_nodes[parent].end; node = m_nodes[node].end) {
            const bool holdsClassifier = node < m_classifier && m_classifier < m_nodes[node].end;
            if (sitesOf(node).empty() || holdsClassifier
                || (2 * m_layers[node] > m_layers[0] && hasInnerLayers(node)))
                addParts(node);
            else if (m_seesInputs[sitesOf(node).back()])
                m_parts.push_back(node);
        }
    }

    const std::vector<Outline::Node>& m_nodes;
    /// By node: how many modules in its subtree own a matrix or a kernel, the classifier apart.
    std::vector<int> m_layers;
    std::vector<bool> m_seesInputs;
    size_t m_classifier;
    std::vector<size_t> m_parts;
};

std::vector<Want> wantsUpTo(const Network& network, const Cut& cut)
{
    const Timeline timeline(network);
    const SiteId site = siteOf(network, cut);
    const SiteId firstAfter = cut.isBefore ? site : timeline.ends[site] + 1;
    std::vector<Want> wants(network.tensorCount(), Want::Either);
    for (const Outline::TensorName& name : network.outline().tensorNames()) {
        const SiteId use = timeline.firstUses[name.tensor];
        if (isTrained(network, name).has_value() && use != Timeline::never)
            wants[name.tensor] = use < firstAfter ? Want::In : Want::Out;
    }
    return wants;
}

} // namespace

Strings chooseStages(const Network& network)
{
    Strings stages = StageFinder(network).run();
    if (stages.size() <= mostStages)
        return stages;
    Strings spread;
    for (size_t i = 0; i < mostStages; ++i)
        spread.push_back(stages[i * (stages.size() - 1) / (mostStages - 1)]);
    return spread;
}

std::string Cut::title() const
{
    if (!isBefore)
        return describePath(path);
    return path.empty() ? "input" : "input of " + path;
}

SiteId siteOf(const Network& network, const Cut& cut)
{
    if (cut.path.empty())
        return 0;
    const std::vector<SiteId>& sites = network.module(cut.path)->sites;
    if (sites.empty())
        fail("the file records no call of ", cut.path);
    return sites.back();
}

std::string selectorUpTo(const Network& network, const Cut& cut)
{
    return shortSelector(network, wantsUpTo(network, cut));
}

Recipe stepsToFreezeUpTo(const Network& network, const Cut& cut)
{
    const std::vector<Want> wants = wantsUpTo(network, cut);
    const std::string selector = shortSelector(network, wants);
    const auto isFrozenLater = [&](const Outline::TensorName& name) {
        return wants[name.tensor] == Want::Out && isTrained(network, name) == false;
    };
    Recipe steps;
    if (selector.empty() || std::ranges::any_of(network.outline().tensorNames(), isFrozenLater))
        steps.push_back({"unfreeze"});
    if (!selector.empty())
        steps.push_back({"freeze", selector});
    return steps;
}

} // namespace moduscope
