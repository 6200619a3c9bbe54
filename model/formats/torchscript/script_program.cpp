#include "model/formats/torchscript/script_program.h"

#include "model/base/checksum.h"
#include "model/core/torch_types.h"
#include "model/formats/torchscript/arguments.h"
#include "model/formats/torchscript/flatten.h"
#include "model/formats/torchscript/guard.h"
#include "model/formats/torchscript/lowering.h"
#include "model/formats/torchscript/nodes.h"
#include "model/formats/torchscript/objects.h"
#include "model/formats/torchscript/rewriter.h"
#include "model/formats/torchscript/taps.h"
#include "model/formats/torchscript/writer.h"
#include "model/graph/graph.h"
#include "model/graph/rewrite_rules.h"
#include "model/runtime/residency.h"
#include "model/runtime/run_support.h"

#include <torch/csrc/jit/ir/constants.h>
#include <unordered_set>

namespace moduscope::torchscript {
namespace {

/// The whole forward pass as one node, which JIT's plain interpreter runs without profiling, fusion
/// or other rewriting. Unlike a flat graph it takes any script, and keeps the branches that raise.
class BoundScript {
public:
    BoundScript(std::shared_ptr<const Archive> archive, const Network& network,
                const RunOptions& options, const std::vector<bool>& taps)
        : m_archive(std::move(archive))
        , m_device(options.device.name)
    {
        const std::set<std::string> training =
            options.followsModeSteps ? m_archive->listing.trainingModules : std::set<std::string>();
        const std::shared_ptr<jit::Graph> graph = flattenForRunning(*m_archive, taps, training);
        retargetDevices(*graph, m_device);
        if (!m_device.is_cpu())
            suitGpu(graph, options.withGradients);
        m_code = compileGuarded(graph, "forward");

        const bool parametersAreSafe = !writesParameters(*graph);
        m_module =
            bindTensors(*m_archive, network, [&](const at::Tensor& value, const auto* entry) {
                at::Tensor moved = resident(value, m_device);
                if (parametersAreSafe && entry != nullptr && entry->isParameter())
                    m_readOnly.insert(moved.unsafeGetTensorImpl());
                return moved;
            });
        switchToEval(m_module, training);
    }

    c10::IValue run(const std::vector<Tensor>& inputs, const Observer& observer) const
    {
        jit::Stack stack = makeArguments(*m_archive, inputs, m_device);
        stack.insert(stack.begin(), scratchModule());

        TapScope taps(m_archive->listing, observer);
        try {
            runGuarded(m_code, stack);
        } catch (const Cancelled&) {
            throw;
        } catch (const std::exception& exception) {
            const Site& site = m_archive->listing.sites[taps.site];
            failAt(taps.site, site.path, site.isCall() ? "forward" : site.op, taps.arguments,
                   exception);
        }
        return stack.back();
    }

private:
    /// A script can assign to its attributes and buffers, so each run gets its own.
    c10::IValue scratchModule() const
    {
        std::unordered_map<const void*, at::Tensor> copies;
        return copyWithTensors(m_module._ivalue(), [&](const at::Tensor& tensor) {
            if (m_readOnly.contains(tensor.unsafeGetTensorImpl()))
                return tensor;
            at::Tensor& copy = copies[tensor.unsafeGetTensorImpl()];
            return copy.defined() ? copy : (copy = tensor.clone());
        });
    }

    std::shared_ptr<const Archive> m_archive;

    at::Device m_device;
    jit::Code m_code;
    jit::Module m_module;
    std::unordered_set<const void*> m_readOnly;
};

class ScriptProgram : public Program {
public:
    explicit ScriptProgram(std::shared_ptr<const Archive> archive)
        : m_archive(std::move(archive))

    {
    }

    const Listing& listing() const override { return m_archive->listing; }
    const ExtraFiles& extraFiles() const override { return m_archive->extraFiles; }

    ir::Graph lower(const Network& network, const GraphRequest& request) const override
    {
        std::vector<bool> taps = request.taps;
        taps.resize(listing().sites.size());
        if (request.isFlat)
            return lowerFlat(m_archive, network, request.run, taps);

        const auto script =
            std::make_shared<const BoundScript>(m_archive, network, request.run, taps);
        const auto control = [script](ir::Stack& stack, const ir::Run& run) {
            stack = {script->run(programInputsIn(stack.front()), run.observer)};
        };
        ir::Graph graph{.outputNames = {""}};
        graph.outputs = {graph.add({.op = "forward", .inputs = {graph.input}, .control = control})};
        return graph;
    }

    std::shared_ptr<const Program> rewritten(const Rewrite& rewrite) const override
    {
        auto archive = std::make_shared<Archive>(*m_archive);
        applyRewrite(*archive, rewrite);
        updateListing(archive->listing, rewrite);
        if ((rewrite.cast || !rewrite.modes.empty()) && archive->module.find_method("forward")) {
            const Listing now = flattenForListing(*archive).listing;
            archive->listing.recordedInTraining = now.recordedInTraining;
            archive->listing.convertsInputs = now.convertsInputs;
        }
        return makeProgram(std::move(archive));
    }

    bool hasEdits() const override { return m_archive->newClasses > 0; }

    std::string digest() const override
    {
        Checksum sum;
        for (const auto& [name, value] : m_archive->module.named_attributes()) {
            if (value.isScalar() || value.isString() || value.isIntList())
                sum.add(concat(name, '=', value));
        }
        if (!m_archive->module.find_method("forward"))
            return sum.text();
        const std::shared_ptr<jit::Graph> graph = flattenForListing(*m_archive).graph;
        std::unordered_map<const jit::Value*, size_t> numbers;
        forEachNode(*graph->block(), [&](jit::Node& node) {
            sum.add(node.kind().toQualString());
            for (const jit::Value* input : node.inputs())
                sum.add(concat(' ', numbers.try_emplace(input, numbers.size()).first->second));
            if (node.kind() == c10::prim::GetAttr)
                sum.add(node.s(c10::attr::name));
            const auto constant =
                node.kind() == c10::prim::Constant ? jit::toIValue(node.output()) : std::nullopt;
            if (constant && constant->isTensor())
                addValues(constant->toTensor(), sum);
            else if (constant && !constant->isObject())
                sum.add(concat(*constant));
        });
        return sum.text();
    }

    void save(const Network& network, const ExtraFiles& extraFiles,
              std::ostream& stream) const override
    {
        write(*m_archive, network, extraFiles, stream);
    }

private:
    std::shared_ptr<const Archive> m_archive;
};

} // namespace

std::shared_ptr<const Program> makeProgram(std::shared_ptr<const Archive> archive)
{
    return std::make_shared<ScriptProgram>(std::move(archive));
}

} // namespace moduscope::torchscript
