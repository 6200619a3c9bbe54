#include "model/inspect/hyperparameters.h"

#include "model/graph/program.h"
#include "model/graph/traits.h"
#include "model/graph/wrappers.h"

#include <algorithm>
#include <charconv>

namespace moduscope {
namespace {

/// Collects the arguments of one class of torch.nn in the order in which it prints them.
class Arguments {
public:
    Arguments(const Network& network, const Module& module)
        : m_network(network)
        , m_module(module)
        , m_settings(module.settings)
    {
        const bool hasLayers =
            !std::ranges::all_of(module.children, isAdapterName, &Module::Child::name);
        const bool isLeaf = module.isWrapper() || isLibraryLeaf(module.qualifiedType, hasLayers);
        if (!m_settings.empty() || !isLeaf || module.sites.empty())
            return;
        const Listing& listing = network.program().listing();
        const SiteId site = module.sites.front();
        for (const SiteId id : module.isWrapper() ? std::vector{site} : listing.operatorsOf(site)) {
            const Site& recorded = listing.sites[id];
            // A replaced activation keeps the site of the old one.
            if (module.isWrapper() ? recorded.op != module.op
                                   : listing.sites[site].qualifiedType != module.qualifiedType)
                continue;
            if (module.isWrapper() || !hasTrait(recorded.op, Trait::Reshape))
                std::ranges::copy(recorded.settings, std::back_inserter(m_settings));
        }
    }

    std::optional<Shape> shapeOf(std::string_view tensor) const
    {
        const auto slot = std::ranges::find(m_module.tensors, tensor, &Module::Slot::name);
        if (slot == m_module.tensors.end())
            return std::nullopt;
        return m_network.tensor(slot->tensor).value.shape();
    }

    std::string valueOf(std::string_view name, const std::string& fallback = {}) const
    {
        const auto found = std::ranges::find(m_settings, name, &Setting::name);
        return found == m_settings.end() ? fallback : found->value;
    }

    template <typename... Parts> void add(const Parts&... parts)
    {
        m_parts.push_back(concat(parts...));
    }

    void addUnless(std::string_view name, const Strings& usual = {})
    {
        if (const std::string value = valueOf(name);
            !value.empty() && std::ranges::count(usual, value) == 0)
            add(name, '=', value);
    }

    void addAll()
    {
        static const Strings internal = {
            "", "train", "training", "cudnn_enabled", "cudnn_enable", "call_super_init"};
        for (const Setting& setting : m_settings) {
            if (std::ranges::count(internal, setting.name) == 0
                && &setting == &*std::ranges::find(m_settings, setting.name, &Setting::name))
                add(setting.name, '=', setting.value);
        }
    }

    std::string text() const { return join(m_parts); }

private:
    const Network& m_network;
    const Module& m_module;
    std::vector<Setting> m_settings;
    Strings m_parts;
};

std::string tupleText(const Shape& values)
{
    const std::string list = shapeText(values);
    return concat('(', list.substr(1, list.size() - 2), values.size() == 1 ? ",)" : ")");
}

void addConvolution(const Shape& weight, bool isTransposed, Arguments& arguments)
{
    const auto all = [&](int64_t value) { return tupleText(Shape(weight.size() - 2, value)); };
    const auto groups =
        int64_t(std::strtol(arguments.valueOf("groups", "1").c_str(), nullptr, 10) % INT32_MAX);
    const int64_t grouped = weight[1] * groups;
    arguments.add(isTransposed ? weight[0] : grouped, ", ", isTransposed ? grouped : weight[0]);
    arguments.add("kernel_size=", tupleText({weight.begin() + 2, weight.end()}));
    arguments.add("stride=", arguments.valueOf("stride", all(1)));
    arguments.addUnless("padding", {all(0)});
    arguments.addUnless("dilation", {all(1)});
    arguments.addUnless("output_padding", {all(0)});
    arguments.addUnless("groups", {"1"});
    if (!arguments.shapeOf("bias"))
        arguments.add("bias=False");
    arguments.addUnless("padding_mode", {"'zeros'"});
}

} // namespace

std::string hyperparametersOf(const Network& network, const Module& module)
{
    if (!module.settings.empty() && module.settings.front().name.empty())
        return module.settings.front().value;
    Arguments arguments(network, module);
    const std::string_view type =
        module.qualifiedType.starts_with("torch.nn.") ? module.type() : "";
    const Shape weight = arguments.shapeOf("weight").value_or(Shape());
    // A module that never ran has no recorded stride, and none must be made up for it.
    if (type.starts_with("Conv") && weight.size() > 2
        && (!module.sites.empty() || !module.settings.empty())) {
        addConvolution(weight, type.starts_with("ConvTranspose"), arguments);
    } else if (type.ends_with("Linear") && weight.size() == 2) {
        arguments.add("in_features=", weight[1], ", out_features=", weight[0],
                      ", bias=", arguments.shapeOf("bias") ? "True" : "False");
    } else if (type == "Embedding" && weight.size() == 2) {
        arguments.add(weight[0], ", ", weight[1]);
        arguments.addUnless("padding_idx", {"-1", "None"});
    } else if ((type.starts_with("BatchNorm") || type == "LayerNorm") && !weight.empty()) {
        arguments.add(type == "LayerNorm" ? tupleText(weight) : concat(weight[0]));
        arguments.addUnless("eps");
        arguments.addUnless("momentum");
    } else {
        arguments.addAll();
    }
    return arguments.text();
}

std::string sourceOf(const Network& network, const std::string& path)
{
    if (const auto noted = network.origin().callSites.find(path);
        noted != network.origin().callSites.end())
        return noted->second;
    const Module& module = *network.module(path);
    if (module.sites.empty())
        return {};
    const Listing& listing = network.program().listing();
    const SiteId first = module.sites.front();
    const auto isLibrary = [&](SiteId call) {
        return listing.sites[call].qualifiedType.starts_with("torch.nn.");
    };
    if (module.isWrapper() || (isLibrary(first) && !listing.sites[first].source.empty()))
        return listing.sites[first].source;

    // Inside torch.nn there are no lines of the model's own, so a site there has its caller's.
    for (SiteId id = first + 1; id < std::ssize(listing.sites) && listing.isWithin(id, first);
         ++id) {
        SiteId caller = listing.sites[id].caller;
        while (caller != first && isLibrary(caller))
            caller = listing.sites[caller].caller;
        if (caller == first && !listing.sites[id].source.empty())
            return listing.sites[id].source;
    }
    return {};
}

} // namespace moduscope
