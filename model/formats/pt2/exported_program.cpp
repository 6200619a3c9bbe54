#include "model/formats/pt2/exported_program.h"

#include "model/base/checksum.h"
#include "model/core/torch_types.h"
#include "model/formats/pt2/compiler.h"
#include "model/formats/pt2/interpreter.h"
#include "model/formats/pt2/lowering.h"
#include "model/formats/pt2/rewriter.h"
#include "model/formats/pt2/writer.h"
#include "model/runtime/run_support.h"

namespace moduscope::pt2 {
namespace {

Plan planInModes(const Archive& archive)
{
    return compile(archive.model.at("graph_module"), archive.listing, true);
}

class BoundPlan : public Executable {
public:
    BoundPlan(std::shared_ptr<const Archive> archive, std::shared_ptr<const Plan> plan,
              const Network& network, RunOptions options, std::vector<bool> taps)
        : m_archive(std::move(archive))
        , m_plan(std::move(plan))
        , m_options(std::move(options))
        , m_device(m_options.device.name)
        , m_taps(std::move(taps))
    {
        if (m_options.followsModeSteps && !m_archive->listing.trainingModules.empty())
            followModeSteps(network);
        std::map<TensorId, at::Tensor> moved; // a tied tensor goes to the device once
        for (const Plan::Source& source : m_plan->sources) {
            c10::IValue& value = m_state.emplace_back();
            if (source.kind == Plan::Source::Kind::Constant) {
                value = m_archive->constants.at(source.name).torch().to(m_device);
            } else if (const auto id = network.outline().findTensor(source.name)) {
                if (!moved.contains(*id))
                    moved[*id] = network.tensor(*id).value.torch().to(m_device);
                value = moved[*id];
            }
        }
    }

    NamedTensors run(const std::vector<Tensor>& inputs, const Observer& observer) override
    {
        const RunScope scope(m_options);
        std::vector<c10::IValue> arguments = m_state;
        for (size_t i = 0; i < arguments.size(); ++i) {
            if (const Plan::Source& source = m_plan->sources[i];
                source.kind == Plan::Source::Kind::Input)
                arguments[i] = argumentFor(source.input, inputs.at(source.input));
            if (arguments[i].isTensor() && m_plan->written.contains(m_plan->main.parameters[i]))
                arguments[i] = arguments[i].toTensor().clone();
        }

        const std::vector<c10::IValue> results = interpret(
            *m_plan, std::move(arguments), {m_archive->listing, m_taps, observer, m_device});
        NamedTensors outputs;
        for (size_t i = 0; i < results.size(); ++i) {
            for (NamedTensor& output : tensorsIn(results[i]))
                outputs.push_back({m_plan->outputNames[i], std::move(output.value)});
        }
        return outputs;
    }

private:
    void followModeSteps(const Network& network)
    {
        Plan plan = planInModes(*m_archive);
        // batch_norm updates its statistics, although its schema does not say so.
        for (size_t i = 0; i < plan.sources.size(); ++i) {
            const auto id = network.outline().findTensor(plan.sources[i].name);
            if (id && !network.tensor(*id).isParameter())
                plan.written.insert(plan.main.parameters[i]);
        }
        m_plan = std::make_shared<const Plan>(std::move(plan));
    }

    c10::IValue argumentFor(size_t index, const Tensor& given) const
    {
        const InputSpec& spec = m_archive->listing.inputs[index];
        if (spec.isNumber)
            return (given.defined() ? given : spec.example).torch().item<int64_t>();
        return given.torch().to(m_device);
    }

    std::shared_ptr<const Archive> m_archive;
    std::shared_ptr<const Plan> m_plan;
    RunOptions m_options;
    at::Device m_device;
    std::vector<bool> m_taps;
    /// The arguments of the main block, but for the user's inputs.
    std::vector<c10::IValue> m_state;
};

/// What runs and what is saved come from one graph.
class ExportedProgram : public Program {
public:
    ExportedProgram(std::shared_ptr<const Archive> archive, Plan plan)
        : m_archive(std::move(archive))

        , m_plan(std::make_shared<const Plan>(std::move(plan)))
    {
    }

    const Listing& listing() const override { return m_archive->listing; }
    const ExtraFiles& extraFiles() const override { return m_archive->extraFiles; }

    std::unique_ptr<Executable> prepare(const Network& network, const RunOptions& options,
                                        const std::vector<bool>& taps) const override
    {
        return std::make_unique<BoundPlan>(m_archive, m_plan, network, options, taps);
    }

    void lower(const Network& network, const RunOptions& options, ir::Graph& graph) const override
    {
        const at::Device device(options.device.name);
        if (options.followsModeSteps)
            pt2::lower(*m_archive, planInModes(*m_archive), network, device, graph);
        else
            pt2::lower(*m_archive, *m_plan, network, device, graph);
    }

    std::shared_ptr<const Program> rewritten(const Rewrite& rewrite) const override
    {
        auto archive = std::make_shared<Archive>(*m_archive);
        applyRewrite(*archive, rewrite);
        return makeProgram(std::move(archive));
    }

    bool hasEdits() const override { return m_archive->isRewritten; }

    std::string digest() const override
    {
        // Without each node's metadata, whose stack traces tell where the file was made.
        const Json& graph = m_archive->model.at("graph_module").at("graph");
        Checksum sum;
        for (const Json& node : listAt(graph, "nodes")) {
            for (const char* key : {"target", "inputs", "outputs"})
                sum.add(jsonText(node.at(key)));
        }
        for (const auto& [name, value] : m_archive->constants)
            addValues(value.torch(), sum.add(name));
        return sum.add(jsonText(graph.at("outputs"))).text();
    }

    void save(const Network& network, const ExtraFiles& extraFiles,
              std::ostream& stream) const override
    {
        write(*m_archive, network, extraFiles, stream);
    }

private:
    std::shared_ptr<const Archive> m_archive;
    std::shared_ptr<const Plan> m_plan;
};

} // namespace

std::shared_ptr<const Program> makeProgram(std::shared_ptr<Archive> archive)
{
    Plan plan = compile(archive->model.at("graph_module"), archive->listing);
    archive->listing.obstacle = plan.obstacle;
    archive->listing.recordedInTraining = plan.recordedInTraining;
    return std::make_shared<ExportedProgram>(std::move(archive), std::move(plan));
}

} // namespace moduscope::pt2
