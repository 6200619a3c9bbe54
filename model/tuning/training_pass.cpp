#include "model/tuning/training_pass.h"

#include "model/base/stop_scope.h"
#include "model/runtime/passes/passes.h"
#include "model/runtime/run_support.h"

#include <algorithm>

namespace moduscope {
namespace {

using ir::Stack;
using ir::ValueId;

RunOptions forTraining(RunOptions options)
{
    options.followsModeSteps = true;
    options.withGradients = true;
    return options;
}

Stack copyOf(const Stack& values)
{
    return c10::IValue(c10::ivalue::Tuple::create(values)).deepcopy().toTupleRef().elements().vec();
}

/// A graph that was decomposed in train mode returns the new statistics instead of writing them.
void writeStatisticsBack(ir::Node& node)
{
    constexpr size_t mean = 3;
    node.kernel = [call = node.kernel](Stack& stack) {
        const std::array targets = {stack[mean].toTensor(), stack[mean + 1].toTensor()};
        call(stack);
        // Unseen by autograd, as BatchNorm's own update is.
        for (size_t i = 0; i < targets.size(); ++i)
            targets.at(i).variable_data().copy_(stack[mean + i].toTensor().detach());
    };
}

class DividedPass : public TrainingPass {
public:
    DividedPass(const Network& network, const RunOptions& options,
                const std::vector<Tensor>& changing)
        : m_options(forTraining(options))
    {
        network.program().lower(network, m_options, m_graph);
        ir::findGroups(m_graph);
        const std::vector<bool> changes = bindConstants(changing);
        const auto endsPrefix = [&](const ir::Node& node) {
            return std::ranges::any_of(node.inputs, [&](ValueId id) { return bool(changes[id]); });
        };
        m_border = int(std::ranges::find_if(m_graph.nodes, endsPrefix) - m_graph.nodes.begin());
        for (int i = 0; i < std::ssize(m_graph.nodes); ++i) {
            ir::Node& node = m_graph.nodes[i];
            // A module whose forward goes on past the prefix is in train mode as a whole.
            if (i < m_border && node.op.find("dropout") != std::string::npos
                && node.inputs.size() == 3)
                node.inputs[2] = m_graph.addConstant(false);
            if (node.op == "aten::_native_batch_norm_legit_functional")
                writeStatisticsBack(node);
        }
        findLifetimes();
    }

    Stack runPrefix(const std::vector<Tensor>& inputs, const Progress& progress) const override
    {
        Stack values(m_graph.values.size());
        values[m_graph.input] = c10::ivalue::Tuple::create(c10::fmap(inputs, [&](const Tensor& in) {
            return in.defined()
                ? c10::IValue(in.torch().to(at::Device(m_options.device.name), false, true))
                : c10::IValue();
        }));
        run(0, m_border, values, progress);
        // A copy of a view does not keep the rest of its storage alive.
        return copyOf(c10::fmap(m_crossing, [&](ValueId id) { return values[id]; }));
    }

    NamedTensors runRest(const Stack& start, const Progress& progress) const override
    {
        Stack values(m_graph.values.size());
        Stack copies = copyOf(start);
        for (size_t i = 0; i < copies.size(); ++i)
            values[m_crossing[i]] = std::move(copies[i]);
        run(m_border, int(m_graph.nodes.size()), values, progress);
        NamedTensors outputs;
        for (size_t i = 0; i < m_graph.outputs.size(); ++i) {
            const std::string& name = m_graph.outputNames[i];
            for (NamedTensor& member : tensorsIn(valueOf(m_graph.outputs[i], values)))
                outputs.push_back({name.empty() ? member.name : name, std::move(member.value)});
        }
        return outputs;
    }

private:
    /// Says by ValueId which are among `changing`. Others that the graph writes to become copies,
    /// since they belong to the document.
    std::vector<bool> bindConstants(const std::vector<Tensor>& changing)
    {
        std::vector<bool> changes(m_graph.values.size());
        for (size_t id = 0; id < changes.size(); ++id) {
            std::optional<c10::IValue>& constant = m_graph.values[id].constant;
            if (!constant || !constant->isTensor() || !constant->toTensor().defined())
                continue;
            const at::Tensor tensor = constant->toTensor();
            changes[id] = std::ranges::any_of(
                changing, [&](const Tensor& other) { return other.torch().is_same(tensor); });
            if (!changes[id] && (tensor.dim() > 0 || m_graph.values[id].group >= 0))
                constant = tensor.to(at::Device(m_options.device.name), false,
                                     /*copy=*/m_graph.values[id].group >= 0);
        }
        return changes;
    }

    void findLifetimes()
    {
        const ir::Wiring wiring(m_graph);
        const int end = int(m_graph.nodes.size());
        m_released.resize(end + 1);
        for (ValueId id = 0; id < std::ssize(m_graph.values); ++id) {
            if (m_graph.values[id].constant)
                continue;
            int last = std::ranges::count(m_graph.outputs, id) > 0 ? end : wiring.maker[id];
            for (const int reader : wiring.readers[id])
                last = std::max(last, reader);
            m_released[std::max(0, last)].push_back(id);
            if (wiring.maker[id] < m_border && last >= m_border)
                m_crossing.push_back(id);
        }
    }

    const c10::IValue& valueOf(ValueId id, const Stack& values) const
    {
        const std::optional<c10::IValue>& constant = m_graph.values[id].constant;
        return constant ? *constant : values[id];
    }

    void run(int begin, int end, Stack& values, const Progress& progress) const
    {
        const RunScope scope(m_options);
        const StopScope stoppable(progress);
        for (int i = begin; i < end; ++i) {
            progress.throwIfCancelled();
            const ir::Node& node = m_graph.nodes[i];
            Stack stack = c10::fmap(node.inputs, [&](ValueId id) { return valueOf(id, values); });
            inContext("the forward pass failed at " + node.op, [&] { node.kernel(stack); });
            for (size_t output = 0; output < node.outputs.size(); ++output)
                values[node.outputs[output]] = std::move(stack.at(output));
            for (const ValueId id : m_released[i])
                values[id] = {};
        }
    }

    RunOptions m_options;
    ir::Graph m_graph;
    /// The first node after the prefix.
    int m_border = 0;
    std::vector<ValueId> m_crossing;
    /// By node, the values that nothing reads after it.
    std::vector<std::vector<ValueId>> m_released;
};

class WholePass : public TrainingPass {
public:
    WholePass(const Network& network, const RunOptions& options)
        : m_executable(
            network.program().prepare(network, forTraining(options),
                                      std::vector<bool>(network.program().listing().sites.size())))
    {
    }

    Stack runPrefix(const std::vector<Tensor>& inputs, const Progress& /*progress*/) const override
    {
        return c10::fmap(inputs, [](const Tensor& input) {
            return input.defined() ? c10::IValue(input.torch()) : c10::IValue();
        });
    }

    NamedTensors runRest(const Stack& start, const Progress& progress) const override
    {
        const auto bound = [](const c10::IValue& input) {
            return input.isNone() ? Tensor() : Tensor(input.toTensor());
        };
        return m_executable->run(c10::fmap(copyOf(start), bound), {{}, {progress.stop}});
    }

private:
    std::unique_ptr<Executable> m_executable;
};

} // namespace

std::unique_ptr<TrainingPass> dividedPass(const Network& network, const RunOptions& options,
                                          const std::vector<Tensor>& changing)
{
    return std::make_unique<DividedPass>(network, options, changing);
}

std::unique_ptr<TrainingPass> wholePass(const Network& network, const RunOptions& options)
{
    return std::make_unique<WholePass>(network, options);
}

} // namespace moduscope
