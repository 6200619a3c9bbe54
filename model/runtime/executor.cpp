#include "model/runtime/executor.h"

#include "model/base/stop_scope.h"
#include "model/runtime/kernels/layers.h"
#include "model/runtime/run_support.h"
#include "model/runtime/transfer.h"

#include <algorithm>

namespace moduscope::ir {
namespace {

double workOf(const c10::IValue& result, int64_t weightsPerOutput)
{
    // Moving a number through memory takes about as long as this many multiplications.
    constexpr int64_t perElement = 16;
    return result.isTensor() && result.toTensor().defined() && !result.toTensor().is_view()
        ? double(result.toTensor().numel()) * double(perElement + weightsPerOutput)
        : 0;
}

} // namespace

int64_t bytesOf(const c10::IValue& value)
{
    int64_t bytes = 0;
    for (const NamedTensor& tensor : tensorsIn(value))
        bytes += tensor.value.torch().has_storage()
            ? int64_t(tensor.value.torch().storage().nbytes())
            : tensor.value.byteCount();
    return bytes;
}

Stack argumentsFor(const std::vector<Tensor>& inputs, const Device& device)
{
    return c10::fmap(inputs, [place = at::Device(device.name)](const Tensor& input) {
        return input.defined() ? c10::IValue(upload(input.torch(), place)) : c10::IValue();
    });
}

Executor::Executor(Graph graph, RunOptions options, const KeyedValues& earlier)
    : m_options(std::move(options))
    , m_graph(std::move(graph))
    , m_makers(Wiring(m_graph).maker)
    , m_fullAgenda(agendaFor({}))
{
    for (Node& node : m_graph.nodes) {
        for (Graph& subgraph : std::exchange(node.subgraphs, {}))
            m_subgraphs[&node].emplace_back(std::move(subgraph), m_options);
    }
    for (const Value& value : m_graph.values) {
        if (const auto found = earlier.find(value.key); value.isFixed && found != earlier.end())
            m_prepared.insert(*found);
    }
}

bool Executor::needsArguments(const KeyedValues& known) const
{
    return agendaFor(known).uses[m_graph.input] > 0
        && !known.contains(m_graph.values[m_graph.input].key);
}

KeyedValues Executor::prepared() const
{
    const std::scoped_lock lock(m_mutex);
    return m_prepared;
}

std::unordered_set<Key> Executor::kinds() const
{
    std::unordered_set<Key> kinds;
    for (const Node& node : m_graph.nodes)
        kinds.insert(combined(keyOf(std::string_view(node.op)), node.variant));
    return kinds;
}

c10::IValue Executor::fixedValue(ValueId id) const
{
    const Value& value = m_graph.values[id];
    if (value.constant)
        return *value.constant;
    const std::scoped_lock lock(m_mutex);
    if (!m_prepared.contains(value.key)) {
        const Node& node = m_graph.nodes.at(m_makers[id]);
        Stack stack = c10::fmap(node.inputs, [&](ValueId input) { return fixedValue(input); });
        execute(node, stack, {});
        for (size_t i = 0; i < node.outputs.size(); ++i)
            m_prepared[m_graph.values[node.outputs[i]].key] = std::move(stack[i]);
    }
    return m_prepared.at(value.key);
}

Executor::Agenda Executor::agendaFor(const KeyedValues& known) const
{
    const std::vector<Value>& values = m_graph.values;
    Agenda agenda{.uses = std::vector<int>(values.size())};
    std::unordered_set<int> readGroups;
    const auto want = [&](const std::vector<ValueId>& inputs) {
        for (const ValueId input : inputs) {
            ++agenda.uses[input];
            readGroups.insert(values[input].aliasGroup);
        }
    };
    const auto isNeeded = [&](const Node& node) {
        const auto isRead = [&](ValueId id) {
            return agenda.uses[id] > 0 && !values[id].isFixed
                && (values[id].aliasGroup >= 0 || !known.contains(values[id].key));
        };
        const auto changesWhatIsRead = [&](size_t position) {
            return readGroups.contains(values[node.inputs[position]].aliasGroup);
        };
        // Known values mean that this input has passed the checks in an earlier run.
        return (node.role == Node::Role::Check && known.empty())
            || std::ranges::any_of(node.outputs, isRead)
            || std::ranges::any_of(node.written, changesWhatIsRead);
    };
    want(m_graph.outputs);
    for (auto node = m_graph.nodes.rbegin(); node != m_graph.nodes.rend(); ++node) {
        if (!m_graph.isOptimised || isNeeded(*node))
            want(agenda.nodes.emplace_back(&*node)->inputs);
    }
    std::ranges::reverse(agenda.nodes);
    return agenda;
}

void Executor::execute(const Node& node, Stack& stack, const Observer& observer) const
{
    std::optional<AutocastScope> autocast;
    if (node.autocast)
        autocast.emplace(at::Device(m_options.device.name).type(), node.autocast->dtype,
                         node.autocast->isEnabled);
    std::optional<c10::AutoGradMode> gradMode;
    if (node.enablesGradients)
        gradMode.emplace(m_options.withGradients && *node.enablesGradients);
    if (node.overwritesFirst && stack.front().isTensor() && !isOwned(stack.front().toTensor()))
        stack.front() = stack.front().toTensor().clone();

    if (node.control) {
        const auto call = [&](size_t index, Stack arguments, const Observer& inner) {
            inner.progress.throwIfCancelled();
            return std::next(m_subgraphs.at(&node).begin(), std::ptrdiff_t(index))
                ->evaluate({[&] { return std::move(arguments); }, inner});
        };
        node.control(stack, {observer, call});
    } else {
        node.kernel(stack);
    }
    if (stack.size() < node.outputs.size())
        fail(node.op, " gave too few results");
}

void Executor::executeOrExplain(const Node& node, Stack& stack, const Observer& observer) const
{
    // For the message. Optimised graphs do without, since a copy keeps kernels from working in
    // place.
    const Stack arguments = stack;
    try {
        execute(node, stack, observer);
    } catch (const Cancelled&) {
        throw;
    } catch (const std::exception& exception) {
        if (node.control && dynamic_cast<const Error*>(&exception) != nullptr)
            throw; // a node inside has been named already
        failAt(node.site, node.path, node.op.substr(node.op.rfind(':') + 1), arguments, exception);
    }
}

Stack Executor::evaluate(const Call& call) const
{
    const std::vector<Value>& values = m_graph.values;
    const KeyedValues nothing;
    const KeyedValues& known = call.known != nullptr ? *call.known : nothing;
    Agenda agenda = known.empty() ? m_fullAgenda : agendaFor(known);

    std::vector<std::optional<c10::IValue>> live(values.size());
    const auto define = [&](ValueId id, c10::IValue value, int64_t weightsPerOutput) {
        if (call.measures != nullptr)
            (*call.measures)[values[id].key] = {bytesOf(value), workOf(value, weightsPerOutput)};
        if (call.onValue && values[id].aliasGroup < 0)
            call.onValue(values[id].key, value);
        if (agenda.uses[id] > 0)
            live[id] = std::move(value);
    };
    // The last reader takes the value away, and so may find that it can overwrite it.
    const auto take = [&](ValueId id) {
        if (values[id].constant || values[id].isFixed)
            return fixedValue(id);
        if (!live[id])
            return known.at(values[id].key);
        return --agenda.uses[id] > 0 ? *live[id] : *std::exchange(live[id], std::nullopt);
    };

    if (agenda.uses[m_graph.input] > 0 && !known.contains(values[m_graph.input].key))
        define(m_graph.input, c10::ivalue::Tuple::create(call.arguments()), 0);

    Stack stack;
    for (const Node* node : agenda.nodes) {
        call.observer.progress.throwIfCancelled();
        stack.clear();
        std::ranges::transform(node->inputs, std::back_inserter(stack), take);
        const int64_t weightsPerOutput = stack.size() > 1 && stack[1].isCapsule()
            ? objectIn<Layer>(stack[1]).weightsPerOutput
            : 0;
        if (node->role == Node::Role::Enter)
            reportInput(call.observer, node->site, stack);
        else if (node->role == Node::Role::Leave)
            reportOutput(call.observer, node->site, stack);
        else if (m_graph.isOptimised)
            execute(*node, stack, call.observer);
        else
            executeOrExplain(*node, stack, call.observer);
        for (size_t i = 0; i < node->outputs.size(); ++i)
            define(node->outputs[i], std::move(stack[i]), weightsPerOutput);
    }
    return c10::fmap(m_graph.outputs, take);
}

Stack Executor::compute(const Call& call) const
{
    const RunScope scope(m_options);
    const StopScope stoppable(call.observer.progress);
    Stack results = evaluate(call);
    if (m_graph.checkWeights)
        m_graph.checkWeights();
    return results;
}

NamedTensors Executor::run(const Call& call) const
{
    const Stack results = compute(call);
    NamedTensors outputs;
    for (size_t i = 0; i < results.size(); ++i) {
        const std::string& name = m_graph.outputNames[i];
        for (NamedTensor& member : tensorsIn(results[i]))
            outputs.push_back({name.empty() ? member.name : name, std::move(member.value)});
    }
    return outputs;
}

NamedTensors Executor::run(const std::vector<Tensor>& inputs, const Observer& observer) const
{
    return run({[&] { return argumentsFor(inputs, m_options.device); }, observer});
}

} // namespace moduscope::ir
