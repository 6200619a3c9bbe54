#include "model/handoff/peft_adapter.h"

#include "model/base/json.h"
#include "model/core/adapters.h"
#include "model/handoff/hub_source.h"
#include "model/handoff/plan.h"
#include "model/handoff/script.h"
#include "model/handoff/shard_writer.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace moduscope {
namespace {

using NameSet = std::set<std::string>;

OrderedJson plainNumber(double value)
{
    return value == std::floor(value) ? OrderedJson(int64_t(value)) : OrderedJson(value);
}

template <typename Value> Value commonestOf(const std::map<std::string, Value>& values)
{
    std::map<Value, int> counts;
    for (const auto& entry : values)
        ++counts[entry.second];
    return std::ranges::max_element(counts, {}, [](const auto& one) { return one.second; })->first;
}

bool liesIn(const std::string& name, const NameSet& modules)
{
    for (std::string_view path = parentPath(name); !path.empty(); path = parentPath(path)) {
        if (modules.contains(std::string(path)))
            return true;
    }
    return false;
}

/// A model's edits in PEFT's terms. Unless they are said to be the model's, names are those of the
/// base model.
class PeftAdapter {
public:
    PeftAdapter(const Network& original, const Network& edited, const Progress& progress)
        : m_network(edited)
    {
        const TrainingPlan plan = planOfWeights(original, edited, "an adapter", progress);
        for (const NamedTensor& value : plan.values)
            m_changed.insert(withoutPeft(value.name));
        addAdapters();
        chooseTensors();
        addModulesToSave();
        addBiases();
        if (m_tensors.empty())
            fail("the model has neither adapters nor unfrozen modules. Add the step `lora`, or "
                 "unfreeze what should train");
    }

    /// The arguments of a LoraConfig, where they are not its defaults.
    OrderedJson arguments() const
    {
        OrderedJson json = OrderedJson::object();
        const std::string type = typeName();
        if (type.ends_with("ForCausalLM") || type.ends_with("LMHeadModel"))
            json["task_type"] = "CAUSAL_LM";
        else if (type.ends_with("ForConditionalGeneration") && hasModule("encoder"))
            json["task_type"] = "SEQ_2_SEQ_LM";
        if (m_ranks.empty()) {
            json["target_modules"] = "dummy-target-modules"; // PEFT's word for none
        } else {
            addPatterns(json);
        }
        json.update(m_options);
        if (!m_saved.empty())
            json["modules_to_save"] = shortNames(m_saved);
        return json;
    }

    OrderedJson config() const
    {
        const std::optional<HubSource> source = HubSource::of(m_network);
        OrderedJson json = {
            {"peft_type", "LORA"}, {"base_model_name_or_path", nullptr}, {"inference_mode", true}};
        if (source)
            json["base_model_name_or_path"] = source->name;
        json.update(arguments());
        // The tasks of classifiers would make their heads trainable, chosen or not.
        if (source && !source->qualifiedType.empty() && !json.contains("task_type"))
            json["auto_mapping"] = {{"base_model_class", typeName()},
                                    {"parent_library", parentPath(source->qualifiedType)}};
        return json;
    }

    const std::vector<PendingTensor>& tensors() const { return m_tensors; }

private:
    std::string typeName() const
    {
        const std::optional<HubSource> source = HubSource::of(m_network);
        return std::string(source ? lastComponent(source->qualifiedType)
                                  : m_network.root()->type());
    }

    bool hasModule(std::string_view name) const
    {
        return std::ranges::any_of(m_network.outline().nodes(), [&](const Outline::Node& node) {
            return lastComponent(node.path) == name;
        });
    }

    /// `source` is the model's name for the tensor.
    void add(const std::string& key, const std::string& source)
    {
        m_tensors.push_back({"base_model.model." + key, m_network.tensor(source).value});
    }

    void addAdapters()
    {
        for (const Adapter& adapter : findAdapters(m_network)) {
            const std::string layer = withoutPeft(adapter.layer);
            const std::optional<double> alpha = alphaOf(m_network, adapter);
            if (!alpha)
                fail("the alpha of the adapter in ", layer,
                     " is not recorded, and no adapter_config.json lies beside the file");
            if (lastComponent(adapter.base) != "weight"
                || m_network.outline().findTensor(
                    joinPath(parentPath(adapter.layer), "in_proj_weight")))
                fail("PEFT lays out adapters in a MultiheadAttention otherwise, such as that of ",
                     layer, ". Export a plan instead");
            m_ranks[layer] = adapter.rank;
            m_alphas[layer] = *alpha;
            add(layer + (adapter.isOfEmbedding ? ".lora_embedding_A" : ".lora_A.weight"),
                adapter.down);
            add(layer + (adapter.isOfEmbedding ? ".lora_embedding_B" : ".lora_B.weight"),
                adapter.up);
            m_halves.insert({adapter.down, adapter.up, adapter.magnitude});
            if (!adapter.magnitude.empty()) {
                add(layer + ".lora_magnitude_vector", adapter.magnitude);
                m_options["use_dora"] = true;
            }
            if (hasInputsFirst(m_network, adapter.base))
                m_options["fan_in_fan_out"] = true;
        }
        if (const std::string& old = m_network.origin().adapterConfig; !old.empty()) {
            if (const OrderedJson dropout = parseJson(old).value("lora_dropout", OrderedJson(0));
                dropout != 0)
                m_options["lora_dropout"] = dropout;
        }
    }

    /// Those beside the adapters that the folder must hold.
    void chooseTensors()
    {
        const bool trains = m_network.countParameters().trainable > 0;
        for (const Outline::TensorName& name : m_network.outline().tensorNames()) {
            if (m_halves.contains(name.name) || isPeftOriginal(name.name))
                continue;
            if (concat('.', name.name).find(".lora_") != std::string::npos)
                fail(name.name, " is of a kind of adapter that only PEFT itself can write");
            const TensorEntry& entry = m_network.tensor(name.tensor);
            const std::string plain = withoutPeft(name.name);
            m_sources[plain] = name.name;
            const bool differs = m_changed.contains(plain)
                || name.name.find(".modules_to_save.") != std::string::npos
                || std::ranges::count(m_network.origin().newHead, parentPath(name.name)) > 0;
            if (differs && trains && isFrozen(entry))
                fail(plain,
                     " differs from the base model's but is frozen, and PEFT trains all that an "
                     "adapter holds. "
                     "Unfreeze it, or export a Hugging Face folder");
            if (differs || (entry.isParameter() && entry.isRecorded && entry.requiresGrad))
                m_chosen.insert(plain);
        }
    }

    static bool isFrozen(const TensorEntry& entry)
    {
        return entry.isParameter() && entry.isRecorded && !entry.requiresGrad;
    }

    void addModulesToSave()
    {
        for (const std::string& name : m_chosen) {
            const std::string module(parentPath(name));
            const bool isLoneBias =
                lastComponent(name) == "bias" && m_sources.contains(joinPath(module, "weight"));
            if (!isLoneBias && !liesIn(name, m_saved))
                m_saved.insert(module);
            if (!isLoneBias && (module.empty() || m_ranks.contains(module)))
                fail(name,
                     module.empty() ? " belongs to the model itself" : " lies under an adapter",
                     ", so PEFT cannot train or store it. Freeze it, or export a plan");
        }
        std::erase_if(m_saved,
                      [this](const std::string& module) { return liesIn(module, m_saved); });
        const bool trains = m_network.countParameters().trainable > 0;
        for (const auto& [name, source] : m_sources) {
            const TensorEntry& entry = m_network.tensor(source);
            if (!liesIn(name, m_saved) || !entry.persistent)
                continue;
            if ((trains && isFrozen(entry)) || m_ranks.contains(std::string(parentPath(name))))
                fail("PEFT trains only whole modules, and ", name,
                     " is frozen or adapted in one that is not. "
                     "Unfreeze it, or export a plan");
            add(name, source);
            m_chosen.erase(name);
            if (std::ranges::any_of(m_network.outline().aliasesOf(source),
                                    std::not_fn(isPeftOriginal)))
                m_options["ensure_weight_tying"] = true;
        }
    }

    /// What is left of the chosen tensors, for which PEFT has only two choices.
    void addBiases()
    {
        NameSet all;
        NameSet ofAdapted;
        for (const auto& [name, source] : m_sources) {
            if (lastComponent(name) != "bias" || liesIn(name, m_saved)
                || !m_network.tensor(source).isParameter())
                continue;
            all.insert(name);
            if (m_ranks.contains(std::string(parentPath(name))))
                ofAdapted.insert(name);
        }
        if (m_chosen.empty())
            return;
        if (m_chosen != all && m_chosen != ofAdapted)
            fail("PEFT trains all biases, those of the adapted layers, or none, but here it would "
                 "be ",
                 abridged({m_chosen.begin(), m_chosen.end()}, 3),
                 ". Change that, or export a plan");
        m_options["bias"] = m_chosen == ofAdapted ? "lora_only" : "all";
        for (const std::string& name : m_chosen)
            add(ofAdapted.contains(name) ? joinPath(parentPath(name), "base_layer.bias") : name,
                m_sources.at(name));
    }

    /// PEFT matches a name against the ends of paths, so each gets the shortest end that no other
    /// module has.
    Strings shortNames(const NameSet& paths) const
    {
        NameSet taken;
        for (const Outline::Node& node : m_network.outline().nodes()) {
            const std::string path = withoutPeft(node.path);
            for (size_t start = 0; !paths.contains(path) && start < path.size();
                 start = std::min(path.find('.', start), path.size()) + 1)
                taken.insert(path.substr(start));
        }
        NameSet names;
        for (const std::string& path : paths) {
            size_t start = path.rfind('.') + 1;
            while (start > 0
                   && (taken.contains(path.substr(start))
                       || std::isdigit(static_cast<unsigned char>(path[start])) != 0))
                start = path.rfind('.', start - 2) + 1;
            names.insert(path.substr(start));
        }
        return {names.begin(), names.end()};
    }

    void addPatterns(OrderedJson& json) const
    {
        const int64_t rank = commonestOf(m_ranks);
        const double alpha = commonestOf(m_alphas);
        json["r"] = rank;
        json["lora_alpha"] = plainNumber(alpha);
        NameSet layers;
        for (const auto& entry : m_ranks)
            layers.insert(entry.first);
        json["target_modules"] = shortNames(layers);
        for (const std::string& layer : layers) {
            if (m_ranks.at(layer) != rank)
                json["rank_pattern"]['^' + escapedForRegex(layer)] = m_ranks.at(layer);
            if (m_alphas.at(layer) != alpha)
                json["alpha_pattern"]['^' + escapedForRegex(layer)] =
                    plainNumber(m_alphas.at(layer));
        }
    }

    const Network& m_network;
    NameSet m_changed;
    /// The model's names for the adapters' tensors.
    NameSet m_halves;
    /// The model's name for each other tensor.
    std::map<std::string, std::string> m_sources;
    NameSet m_chosen;
    NameSet m_saved;
    /// By layer.
    std::map<std::string, int64_t> m_ranks;
    std::map<std::string, double> m_alphas;
    OrderedJson m_options = OrderedJson::object();
    std::vector<PendingTensor> m_tensors;
};

} // namespace

void writePeftAdapter(const Network& original, const Network& edited, AtomicFolder& folder,
                      const Progress& progress)
{
    if (std::error_code ignored;
        std::filesystem::exists(folder.path() / "model.safetensors", ignored)
        || std::filesystem::exists(folder.path() / "model.safetensors.index.json", ignored))
        fail("it holds a whole model; choose another folder");
    const PeftAdapter adapter(original, edited, progress);
    folder.write("adapter_config.json", jsonText(adapter.config(), 2) + '\n');
    writeShard(folder, "adapter_model.safetensors", adapter.tensors(), {}, progress);
    edited.origin().requireUnchanged();
    folder.commit();
}

std::string loraConfigCode(const Network& original, const Network& edited, const Progress& progress)
{
    const OrderedJson arguments = PeftAdapter(original, edited, progress).arguments();
    std::string code = "from peft import LoraConfig\n\nconfig = LoraConfig(\n";
    for (const auto& item : arguments.items()) {
        // Apart from booleans, which are never nested here, JSON is Python.
        const OrderedJson& value = item.value();
        Strings parts;
        for (const auto& part : value.items())
            parts.push_back((value.is_object() ? jsonText(OrderedJson(part.key())) + ": " : "")
                            + jsonText(part.value()));
        code +=
            concat("    ", item.key(), '=',
                   value.is_boolean()      ? "True"
                       : value.is_object() ? '{' + join(parts) + '}'
                       : value.is_array()  ? '[' + join(parts) + ']'
                                           : jsonText(value),
                   value == "dummy-target-modules" ? ",  # PEFT's word for no adapters\n" : ",\n");
    }
    return code + ")\n";
}

} // namespace moduscope
