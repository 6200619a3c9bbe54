#include "model/import/binder.h"

#include "model/core/torch_types.h"
#include "model/formats/annotations.h"
#include "model/formats/open.h"
#include "model/formats/tree_builder.h"
#include "model/import/training_records.h"

#include <ATen/ops/cat.h>
#include <ATen/ops/stack.h>

#include <set>

namespace moduscope {
namespace {

using Json = nlohmann::json;

/// See resources/importer/moduscope/conversions.py.
at::Tensor evaluateFormula(const Json& formula, const Network& file)
{
    if (formula.is_string())
        return file.tensor(formula.get<std::string>()).value.torch();
    std::vector<at::Tensor> parts;
    for (const Json& part : formula.at("of"))
        parts.push_back(evaluateFormula(part, file));
    if (formula.at("op") != "view") {
        const auto dim = formula.at("dim").get<int64_t>();
        return formula.at("op") == "cat" ? at::cat(parts, dim) : at::stack(parts, dim);
    }
    const at::Tensor whole = parts.at(0).contiguous();
    return whole.as_strided(formula.at("shape").get<Shape>(), formula.at("strides").get<Shape>(),
                            whole.storage_offset() + formula.at("offset").get<int64_t>());
}

void gatherKeys(const Json& formula, Strings& keys)
{
    if (formula.is_string())
        keys.push_back(formula);
    else if (formula.is_object())
        std::ranges::for_each(formula.at("of"), [&](const Json& part) { gatherKeys(part, keys); });
}

/// See Binding::starts.
std::pair<std::string, std::string> usualStarts(const Binding& binding)
{
    std::map<std::pair<std::string, std::string>, int> counts = {{{}, 0}};
    for (const auto& [name, place] : binding.places) {
        if (place.keys.size() != 1 || place.isOfBase)
            continue;
        if (const std::string& key = place.keys.front(); ('.' + key).ends_with('.' + name))
            ++counts[{key.substr(0, key.size() - name.size()), ""}];
        else if (name.ends_with('.' + key))
            ++counts[{"", name.substr(0, name.size() - key.size())}];
    }
    return std::ranges::max_element(counts, {}, [](const auto& one) { return one.second; })->first;
}

class Binder {
public:
    Binder(const Blueprint& blueprint, Binding binding, const Network* base,
           const Progress& progress)
        : m_blueprint(blueprint)
        , m_binding(std::move(binding))
        , m_base(base)
        , m_progress(progress)
    {
    }

    Network bind() &&
    {
        findValues();
        const std::string annotations = mergedAnnotations();
        Origin origin = originWith(annotations);
        Network network = m_blueprint.graph().empty()
            ? treeOf(annotations, std::move(origin))
            : openGraph(m_blueprint.graph(), m_values, annotations, std::move(origin), m_progress);
        restoreFlags(network);
        m_binding.starts = usualStarts(m_binding);
        m_binding.isSizeArbitrary = m_blueprint.model.at("is_size_arbitrary");
        network.amendOrigin([&](Origin& bound) {
            for (const auto& [name, place] : m_binding.places) {
                if (place.keys.size() == 1 && place.keys.front() != name)
                    bound.checkpointNames[name] = place.keys.front();
            }
            if (network.hasProgram() && !bound.obstacle.empty())
                bound.warnings.push_back(concat("The model cannot run: ", bound.obstacle, '.'));
            bound.binding = std::make_shared<const Binding>(m_binding);
        });
        return network;
    }

private:
    const Json& tensors() const { return m_blueprint.model.at("tensors"); }
    const Network& fileOf(const Binding::Place& place) const
    {
        return place.isOfBase ? *m_base : *m_binding.weights;
    }

    /// Gives each name a value, and tied names the same one.
    void findValues()
    {
        // Merging copies, which a model that is only looked at is not worth beyond this.
        constexpr int64_t mostMerged = int64_t{512} << 20;
        int64_t merged = 0;
        std::map<std::string, Tensor> byTie;
        for (const Json& tensor : tensors()) {
            m_progress.throwIfCancelled();
            Binding::Place& place = m_binding.places[tensor.at("name")];
            gatherKeys(tensor.at("from"), place.keys);
            place.isOfBase = m_base != nullptr && !tensor.at("of_adapter");
            if (place.keys.empty())
                continue;
            for (size_t i = 0; place.keys.size() > 1 && i < place.keys.size(); ++i)
                merged += fileOf(place).tensor(place.keys[i]).value.byteCount();
            if (merged > mostMerged && m_blueprint.graph().empty())
                fail("transformers merges its experts as it loads them, which would read them all");
            // The graph was recorded with contiguous weights.
            const Tensor value(evaluateFormula(tensor.at("from"), fileOf(place))
                                   .to(dtypeNamed(tensor.at("dtype").get<std::string>()))
                                   .contiguous());
            const Tensor& tied = byTie.emplace(tensor.at("tie"), value).first->second;
            if (viewIdentity(tied.torch()) != viewIdentity(value.torch())
                && !tied.identicalTo(value))
                fail("the model ties ", place.keys.front(), " to ",
                     tensor.at("tie").get<std::string>(), ", but the file has other values for it");
        }
        const Network own = openModelAt(m_blueprint.ownTensors(), ".");
        for (const Json& tensor : tensors()) {
            Tensor& value = byTie[tensor.at("tie")];
            if (!value.defined())
                value =
                    Tensor(own.tensor(tensor.at("tie").get<std::string>()).value.torch().clone());
            m_values.push_back({tensor.at("name"), value});
        }
    }

    /// Weights that Moduscope has exported know better than the library how they are used.
    std::string mergedAnnotations() const
    {
        Json json = m_blueprint.model.at("annotations");
        const Json usage = Json::parse(usageAnnotations(m_binding.weights->origin()));
        if (usage.contains("class_names") && usage.at("class_names") != json["class_names"])
            json.erase("class_aliases");
        json.update(usage);
        json["source"] = m_binding.spec;
        // Each checkpoint of a run has its own copy of the tokenizer.
        if (const Json& home = m_blueprint.model.at("tokenizer_with"); !home.is_null()) {
            const bool isWithBase = m_base != nullptr && home == "model";
            json["tokenizer"] = folderOfWeights(isWithBase ? *m_base : *m_binding.weights);
        }
        return jsonText(json);
    }

    Origin originWith(const std::string& annotations) const
    {
        Origin origin = m_binding.weights->origin();
        origin.obstacle = "its forward pass has not been built";
        if (m_base != nullptr)
            std::ranges::copy(m_base->origin().files, std::back_inserter(origin.files));
        origin.orderIsKnown = origin.buffersAreKnown = true;
        origin.notes = m_blueprint.model.at("notes");
        std::ranges::copy(m_blueprint.model.at("warnings").get<Strings>(),
                          std::back_inserter(origin.warnings));
        std::erase_if(origin.contents, [](const Content& content) {
            return content.key == "class_names" || content.key == "preprocessing";
        });
        const size_t own = origin.contents.size();
        parseAnnotations(annotations, origin.warnings).describe(origin);
        for (Content& content : std::span(origin.contents).subspan(own)) {
            if (!m_binding.spec.starts_with("hf:")
                && std::ranges::count(m_binding.weights->origin().contents, content.key,
                                      &Content::key)
                    == 0)
                content.value += " (from the architecture, not the file)";
        }
        return origin;
    }

    Network treeOf(const std::string& annotations, Origin origin) const
    {
        TreeBuilder tree;
        parseAnnotations(annotations, origin.warnings).describe(tree);
        for (const Json& path : m_blueprint.model.at("order"))
            tree.addModule(path);
        for (size_t index = 0; index < m_values.size(); ++index) {
            const Json& tensor = tensors().at(index);
            tree.addTensor(
                m_values[index].name,
                {.value = m_values[index].value,
                 .kind = tensor.at("parameter") ? TensorKind::Parameter : TensorKind::Buffer,
                 .persistent = tensor.at("persistent")});
        }
        return std::move(tree).build(nullptr, std::move(origin));
    }

    /// What the file records comes first, and then what the model, or PEFT, has frozen.
    void restoreFlags(Network& network)
    {
        std::set<TensorId> recorded;
        for (const Json& tensor : tensors()) {
            const std::optional<TensorId> id = network.outline().findTensor(tensor.at("name"));
            if (!id)
                continue;
            TensorEntry& entry = network.tensor(*id);
            const Binding::Place& place = m_binding.places.at(tensor.at("name"));
            const TensorEntry* stored = place.keys.empty() || place.isOfBase
                ? nullptr
                : &m_binding.weights->tensor(place.keys.front());
            entry.held |= stored != nullptr && stored->held;
            if (!entry.isParameter() || recorded.contains(*id))
                continue;
            entry.requiresGrad = tensor.at("requires_grad");
            entry.isRecorded = m_base != nullptr || !entry.requiresGrad;
            if (stored != nullptr && stored->isParameter() && stored->isRecorded) {
                entry.requiresGrad = stored->requiresGrad;
                entry.isRecorded = true;
                recorded.insert(*id);
            }
        }
        std::erase_if(m_binding.places, [&](const auto& named) {
            return !network.outline().findTensor(named.first);
        });
        for (auto& [name, place] : m_binding.places) {
            place.value = network.tensor(name).value;
            place.requiresGrad = network.tensor(name).requiresGrad;
        }
    }

    const Blueprint& m_blueprint;
    Binding m_binding;
    const Network* m_base;
    const Progress& m_progress;
    /// In the order of tensors().
    NamedTensors m_values;
};

} // namespace

Network bindWeights(const Blueprint& blueprint, Binding binding, const Network* base,
                    const Progress& progress)
{
    return Binder(blueprint, std::move(binding), base, progress).bind();
}

} // namespace moduscope
