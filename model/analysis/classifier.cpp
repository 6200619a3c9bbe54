#include "model/analysis/classifier.h"

#include <set>

namespace moduscope {
namespace {

bool isLayer(const Network& network, const Outline::Node& node)
{
    const auto weight = network.outline().findTensor(joinPath(node.path, "weight"));
    const std::string_view type = node.module->type();
    return weight && network.tensor(*weight).isParameter()
        && network.tensor(*weight).value.shape().size() > 1 && !type.starts_with("Embedding")
        && !type.ends_with("Norm") && node.path.find(".lora_") == std::string::npos;
}

bool hasUsualName(const std::string& path)
{
    static const std::set<std::string> names = {"fc",         "head",        "heads",
                                                "classifier", "lm_head",     "score",
                                                "logits",     "last_linear", "qa_outputs"};
    // Inside a numbered block, `fc` is not the model's last layer.
    for (const std::string& name : split(path, '.')) {
        if (names.contains(name))
            return true;
        if (name.find_first_not_of("0123456789") == std::string::npos)
            break;
    }
    return false;
}

} // namespace

std::optional<size_t> findClassifier(const Network& network, size_t within)
{
    const auto& nodes = network.outline().nodes();
    std::optional<size_t> found;
    std::pair<int, size_t> best;
    for (size_t node = within; node < nodes.at(within).end; ++node) {
        if (!isLayer(network, nodes[node]))
            continue;
        const std::vector<SiteId>& sites = nodes[node].module->sites;
        const bool isNamed = hasUsualName(nodes[node].path);
        if (sites.empty() && !isNamed && !network.origin().orderIsKnown && node != within)
            continue;
        const std::pair rank(sites.empty() ? int(isNamed) : 2 + sites.back(), node);
        if (!found || rank > best) {
            found = node;
            best = rank;
        }
    }
    return found;
}

} // namespace moduscope
