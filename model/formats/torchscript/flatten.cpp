#include "model/formats/torchscript/flatten.h"

#include "model/base/limits.h"
#include "model/core/torch_types.h"
#include "model/formats/torchscript/conversions.h"
#include "model/formats/torchscript/nodes.h"
#include "model/formats/torchscript/provenance.h"
#include "model/formats/torchscript/sources.h"
#include "model/formats/torchscript/taps.h"

#include <unordered_set>

namespace moduscope::torchscript {
namespace {

using Values = std::vector<jit::Value*>;

/// For a listing, sites are numbered as they are met. For a run they are found again by their
/// marks, as a rewrite may have added and removed nodes.
class Flattener {
public:
    Flattener(const Archive& archive, const std::vector<bool>* taps, std::set<std::string> training)
        : m_archive(archive)

        , m_taps(taps)
        , m_training(std::move(training))
    {
    }

    FlatGraph run()
    {
        const std::scoped_lock lock(m_archive.bodies->mutex);
        const c10::ClassTypePtr type = m_archive.module.type();
        Values inputs;
        for (const jit::Value* input : m_archive.bodies->of(type->getMethod("forward"))->inputs())
            inputs.push_back(m_graph->addInput()->setType(input->type()));
        const Instance root{m_archive.module._ivalue(), {}};
        m_instances[inputs.front()] = root;
        m_locations.emplace_back();
        m_listing.addCall({}, 0, qualifiedTypeOf(*type));

        // The hooks of a submodule are called by its parent's code, the root's by no one's.
        const auto packArguments = [&] {
            return m_graph->insertNode(m_graph->createTuple(c10::ArrayRef(inputs).slice(1)))
                ->output();
        };
        for (jit::Function* hook : type->getForwardPreHooks()) {
            jit::Value* result = inlineMethod(root, *hook, {inputs[0], packArguments()}, 0);
            if (result->mustBeNone())
                continue;
            inputs.resize(1);
            if (result->type()->kind() == c10::TypeKind::TupleType)
                std::ranges::copy(jit::createTupleUnpack(result), std::back_inserter(inputs));
            else
                inputs.push_back(result);
        }
        jit::Value* output = inlineMethod(root, type->getMethod("forward"), inputs, 0);
        for (jit::Function* hook : type->getForwardHooks()) {
            jit::Value* result = inlineMethod(root, *hook, {inputs[0], packArguments(), output}, 0);
            output = result->mustBeNone() ? output : result;
        }
        m_graph->registerOutput(output);
        if (m_taps == nullptr) {
            noteDataflow(*m_graph, m_siteOf, m_listing);
            m_listing.convertsInputs = inputs.size() > 1 && isConverted(*inputs[1]);
        }
        return {m_graph, std::move(m_listing), std::move(m_locations), std::move(m_sites),
                std::move(m_borrowed)};
    }

private:
    struct Instance {
        c10::intrusive_ptr<c10::ivalue::Object> object;
        std::string path;
    };
    /// One method being inlined.
    struct Frame {
        const Instance& instance;
        SiteId call;
        std::unordered_map<const jit::Value*, jit::Value*> values;

        Values mapped(c10::ArrayRef<jit::Value*> originals) const
        {
            return c10::fmap(originals, [&](const jit::Value* value) { return values.at(value); });
        }
        void bind(c10::ArrayRef<jit::Value*> originals, c10::ArrayRef<jit::Value*> copies)
        {
            for (size_t i = 0; i < originals.size(); ++i)
                values[originals[i]] = copies.at(i);
        }
    };

    /// The site that a node had in the listing. Nothing for a node that a rewrite has added.
    std::optional<SiteId> findSite(const jit::Node& node, const Frame& frame)
    {
        const std::pair key(frame.call, Location{frame.instance.path, markOf(node)});
        const auto listed = m_archive.sites.find(key);
        std::vector<SiteId>& met = m_sites[key];
        if (listed == m_archive.sites.end() || met.size() == listed->second.size())
            return std::nullopt;
        return met.emplace_back(listed->second[met.size()]);
    }

    SiteId listSite(SiteId site, const jit::Node& node, const Frame& frame, Location edited)
    {
        m_sites[{frame.call, {frame.instance.path, markOf(node)}}].push_back(site);
        m_locations.push_back(std::move(edited));
        describeSite(node, m_listing.sites[site]);
        return site;
    }

    jit::Value* inlineMethod(const Instance& instance, jit::Function& method, const Values& inputs,
                             SiteId call)
    {
        jit::Graph& body = *m_archive.bodies->of(method);
        Frame frame{instance, call, {}};
        frame.bind(body.inputs(), inputs);
        // Calls through an interface can recurse, and only here is their callee known.
        if (++m_depth > limit::depth)
            fail("its calls are nested more than ", limit::depth, " deep");
        copyNodes(*body.block(), frame);
        --m_depth;
        return frame.mapped(body.outputs()).at(0);
    }

    void copyNodes(jit::Block& block, Frame& frame)
    {
        for (jit::Node* node : block.nodes()) {
            m_operations.spend();
            frame.bind(node->outputs(), translate(*node, frame.mapped(node->inputs()), frame));
        }
    }

    Values translate(jit::Node& node, const Values& inputs, Frame& frame)
    {
        const auto owner = inputs.empty() ? m_instances.end() : m_instances.find(inputs.front());
        if (owner != m_instances.end() && node.kind() == c10::prim::CallMethod)
            return {callMethod(Instance(owner->second), node, inputs, frame)};
        if (owner != m_instances.end() && node.kind() == c10::prim::GetAttr)
            return {getAttribute(Instance(owner->second), node, frame)};
        if (node.kind() == c10::prim::TupleUnpack
            && inputs.front()->node()->kind() == c10::prim::TupleConstruct)
            return inputs.front()->node()->inputs().vec();
        if (guardsFusedKernel(node, qualifiedTypeOf(*frame.instance.object->type())))
            return {m_graph->insertConstant(true)};

        if (node.kind() == c10::prim::NumToTensor || (isTensorOperator(node) && areSizes(inputs))) {
            Values outputs = clone(node, frame);
            m_sizes.insert(outputs.begin(), outputs.end());
            return outputs;
        }
        if (!isTensorOperator(node))
            return clone(node, frame);
        return m_taps != nullptr ? runOperator(node, inputs, frame)
                                 : listOperator(node, inputs, frame);
    }

    Values clone(jit::Node& node, Frame& frame)
    {
        const auto lookUp = [&](jit::Value* value) { return frame.values.at(value); };
        jit::Node* copy = m_graph->insertNode(m_graph->createClone(&node, lookUp, false));
        for (jit::Block* original : node.blocks()) {
            jit::Block* block = copy->addBlock();
            for (jit::Value* input : original->inputs())
                frame.values[input] = block->addInput()->setType(input->type());
            const jit::WithInsertPoint inside(block);
            if (m_taps != nullptr && node.kind() == c10::prim::Loop)
                insertCheckpoint(*m_graph, frame.call, {});
            copyNodes(*original, frame);
            for (jit::Value* output : frame.mapped(original->outputs()))
                block->registerOutput(output);
        }
        return copy->outputs().vec();
    }

    jit::Value* getAttribute(const Instance& owner, jit::Node& node, Frame& frame)
    {
        const std::string& name = node.s(c10::attr::name);
        const c10::IValue value = owner.object->getAttr(name);
        jit::Value* result = clone(node, frame).front();
        if (value.isModule())
            m_instances[result] = {value.toObject(), joinPath(owner.path, name)};
        else if (value.isTensor() && m_taps == nullptr
                 && m_archive.tensorNames.contains(viewIdentity(value.toTensor())))
            m_weights[result] = {joinPath(owner.path, name), value.toTensor()};
        if (name == "training" && value.isBool() && value.toBool())
            m_listing.recordedInTraining = true;
        return result;
    }

    jit::Value* callMethod(const Instance& callee, const jit::Node& node, const Values& inputs,
                           const Frame& frame)
    {
        const std::string& name = node.s(c10::attr::name);
        const c10::ClassTypePtr type = callee.object->type();
        jit::Function* hook = type->findHook(name);
        jit::Function& method = hook != nullptr ? *hook : type->getMethod(name);
        if (!isForward(name) || callee.path == frame.instance.path)
            return inlineMethod(callee, method, inputs, frame.call);

        const SiteId call = m_taps != nullptr
            ? findSite(node, frame).value()
            : listSite(m_listing.addCall(callee.path, frame.call, qualifiedTypeOf(*type)), node,
                       frame, {callee.path});
        if (m_taps != nullptr && (*m_taps)[call])
            insertEntry(*m_graph, call, activationsAmong(inputs));
        jit::Value* output = inlineMethod(callee, method, inputs, call);
        if (m_taps != nullptr && (*m_taps)[call])
            insertTap(*m_graph, call, returnedValues(call, output, inputs));
        return output;
    }

    /// A traced call returns whatever later code reads, in the order of reading: also sizes,
    /// and its own inputs under a new name.
    Values returnedValues(SiteId call, jit::Value* output, const Values& inputs) const
    {
        if (m_archive.tracedInputs.empty() || output->node()->kind() != c10::prim::TupleConstruct)
            return {output};
        Values values = output->node()->inputs().vec();
        std::erase_if(values, [&](jit::Value* value) {
            const auto isSame = [&](jit::Value* input) {
                return throughAliases(input) == throughAliases(value);
            };
            return m_sizes.contains(value) || std::ranges::any_of(inputs, isSame);
        });
        std::ranges::sort(values, {}, &jit::Value::unique);
        if (values.size() == 2
            && returnsSwapped(m_archive.listing.sites[call],
                              values[1]->node()->kind().toUnqualString()))
            std::swap(values[0], values[1]);
        return values.empty() ? Values{output} : values;
    }

    Values listOperator(jit::Node& node, const Values& inputs, Frame& frame)
    {
        const Location location{frame.instance.path, markOf(node)};
        const SiteId site =
            listSite(m_listing.addOperator(operatorName(node), frame.call), node, frame, location);
        for (size_t i = 0; i < inputs.size(); ++i) {
            const jit::Node* producer = inputs[i]->node();
            for (const jit::Value* member :
                 producer->kind() == c10::prim::ListConstruct ? producer->inputs() : inputs[i]) {
                const auto weight = m_weights.find(member);
                if (weight == m_weights.end())
                    continue;
                const auto& [name, tensor] = weight->second;
                const bool isArgument = node.input(i)->node()->kind() == c10::prim::Param;
                const std::string own = isArgument && !m_archive.tracedInputs.empty()
                    ? nameWithin(frame.instance, tensor)
                    : "";
                if (!own.empty())
                    m_borrowed.emplace(location, BorrowedTensor{i, own});
                m_listing.sites[site].weights.push_back(own.empty() ? name : own);
            }
        }
        Values outputs = clone(node, frame);
        if (setTrainingFlags(*outputs.front()->node(), false))
            m_listing.recordedInTraining = true;
        m_siteOf[outputs.front()->node()] = site;
        return outputs;
    }

    static std::string nameWithin(const Instance& instance, const at::Tensor& tensor)
    {
        for (const auto& attribute : jit::Module(instance.object).named_attributes()) {
            if (attribute.value.isTensor()
                && viewIdentity(attribute.value.toTensor()) == viewIdentity(tensor))
                return joinPath(instance.path, attribute.name);
        }
        return {};
    }

    Values runOperator(jit::Node& node, const Values& inputs, Frame& frame)
    {
        const std::optional<SiteId> site = findSite(node, frame);
        insertCheckpoint(*m_graph, site.value_or(frame.call), inputs);
        if (site && (*m_taps)[*site])
            insertEntry(*m_graph, *site, activationsAmong(inputs));
        Values outputs = clone(node, frame);
        if (!m_training.contains(frame.instance.path))
            setTrainingFlags(*outputs.front()->node(), false);
        if (site && (*m_taps)[*site])
            insertTap(*m_graph, *site, outputs);
        return outputs;
    }

    /// Without attributes, and without the numbers that a trace passes as tensors.
    Values activationsAmong(Values values) const
    {
        std::erase_if(values, [&](jit::Value* value) {
            const jit::Node* node = value->node();
            const bool isNumber = node->kind() == c10::prim::Constant
                && (!node->hasAttribute(c10::attr::value)
                    || node->kindOf(c10::attr::value) != jit::AttributeKind::t
                    || node->t(c10::attr::value).dim() == 0);
            return !holdsTensors(value->type()) || node->kind() == c10::prim::GetAttr || isNumber
                || m_sizes.contains(value);
        });
        return values;
    }

    /// Tracing does arithmetic on sizes with tensors, and writes plain numbers as tensors too.
    bool areSizes(const Values& inputs) const
    {
        bool hasSize = false;
        for (jit::Value* input : inputs) {
            const jit::Node* producer = input->node();
            if (m_sizes.contains(input))
                hasSize = true;
            else if (holdsTensors(input->type())
                     && (producer->kind() != c10::prim::Constant || input->mustBeNone()
                         || producer->t(c10::attr::value).dim() > 0))
                return false;
        }
        return hasSize;
    }

    const Archive& m_archive;
    /// Null when the graph is only for listing.
    const std::vector<bool>* m_taps;
    std::set<std::string> m_training;
    std::shared_ptr<jit::Graph> m_graph = std::make_shared<jit::Graph>();
    Listing m_listing;
    std::vector<Location> m_locations;
    decltype(Archive::sites) m_sites;
    decltype(Archive::borrowed) m_borrowed;
    std::unordered_map<const jit::Value*, std::pair<std::string, at::Tensor>> m_weights;
    std::unordered_map<const jit::Value*, Instance> m_instances;
    std::unordered_map<const jit::Node*, SiteId> m_siteOf;
    std::unordered_set<const jit::Value*> m_sizes;
    int m_depth = 0;
    Allowance m_operations{limit::scriptOperations, "operations once calls are inlined",
                           "its code"};
};

} // namespace

FlatGraph flattenForListing(const Archive& archive)
{
    return Flattener(archive, nullptr, {}).run();
}

std::shared_ptr<jit::Graph> flattenForRunning(const Archive& archive, const std::vector<bool>& taps,
                                              const std::set<std::string>& training)
{
    return Flattener(archive, &taps, training).run().graph;
}

} // namespace moduscope::torchscript
