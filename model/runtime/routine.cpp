#include "model/runtime/routine.h"

#include "model/base/stop_scope.h"
#include "model/runtime/kernels/layers.h"
#include "model/runtime/run_support.h"

#include <algorithm>

namespace moduscope::ir {
namespace {

void execute(const Node& node, Stack& stack)
{
    if (node.takesFirst && stack.front().isTensor() && !isOwned(stack.front().toTensor()))
        stack.front() = stack.front().toTensor().clone();
    node.kernel(stack);
    if (stack.size() < node.outputs.size())
        fail(node.op, " gave too few results");
}

double workOf(const c10::IValue& result, int64_t weightsPerOutput)
{
    // Moving a number through memory takes about as long as this many multiplications.
    constexpr int64_t perElement = 16;
    return result.isTensor() && result.toTensor().defined() && !result.toTensor().is_view()
        ? double(result.toTensor().numel()) * double(perElement + weightsPerOutput)
        : 0;
}

Target targetFor(const Network& network, const RunOptions& options)
{
    constexpr int64_t largestPacked = int64_t{4} << 30;
    Target target{.device = at::Device(options.device.name),
                  .packsWeights = network.byteCount() <= largestPacked};
    if (options.precision != Precision::Full)
        target.reduced = options.precision == Precision::BFloat16 ? at::kBFloat16 : at::kHalf;
    return target;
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

Routine::Routine(const Network& network, const RunOptions& options, const KeyedValues& earlier)
    : m_options(options)
{
    const Target target = targetFor(network, options);
    network.program().lower(network, options, m_graph);
    for (const Node& node : m_graph.nodes) {
        if (!node.obstacle.empty())
            throw UnsupportedGraph(node.obstacle);
    }
    makeFunctional(m_graph);
    protectConstants(m_graph, target.device);
    keepFirstToken(m_graph);
    assignKeys(m_graph);
    fuseLayers(m_graph, target);
    reuseMemory(m_graph);
    assignKeys(m_graph);

    m_makers = Wiring(m_graph).maker;
    for (const Value& value : m_graph.values) {
        if (const auto found = earlier.find(value.key); value.isFixed && found != earlier.end())
            m_prepared.insert(*found);
    }
}

KeyedValues Routine::prepared() const
{
    const std::scoped_lock lock(m_mutex);
    return m_prepared;
}

std::unordered_set<Key> Routine::kinds() const
{
    std::unordered_set<Key> kinds;
    for (const Node& node : m_graph.nodes)
        kinds.insert(combined(keyOf(std::string_view(node.op)), node.variant));
    return kinds;
}

c10::IValue Routine::fixedValue(ValueId id) const
{
    const Value& value = m_graph.values[id];
    if (value.constant)
        return *value.constant;
    const std::scoped_lock lock(m_mutex);
    if (!m_prepared.contains(value.key)) {
        const Node& node = m_graph.nodes.at(m_makers[id]);
        Stack stack = c10::fmap(node.inputs, [&](ValueId input) { return fixedValue(input); });
        execute(node, stack);
        for (size_t i = 0; i < node.outputs.size(); ++i)
            m_prepared[m_graph.values[node.outputs[i]].key] = std::move(stack[i]);
    }
    return m_prepared.at(value.key);
}

/// In order. Counts in `uses` how often they and the outputs read each value.
std::vector<const Node*> Routine::neededNodes(const KeyedValues& known,
                                              std::vector<int>& uses) const
{
    const std::vector<Value>& values = m_graph.values;
    std::vector<const Node*> needed;
    std::unordered_set<int> readGroups;
    const auto want = [&](const std::vector<ValueId>& inputs) {
        for (const ValueId input : inputs) {
            ++uses[input];
            readGroups.insert(values[input].group);
        }
    };
    want(m_graph.outputs);
    // An input that has left values has passed the checks.
    for (size_t i = 0; known.empty() && i < m_graph.checks.size(); ++i)
        want(needed.emplace_back(&m_graph.checks[i])->inputs);
    for (auto node = m_graph.nodes.rbegin(); node != m_graph.nodes.rend(); ++node) {
        const bool isRead = std::ranges::any_of(node->outputs, [&](ValueId id) {
            return uses[id] > 0 && !values[id].isFixed
                && (values[id].group >= 0 || !known.contains(values[id].key));
        });
        const bool changesWhatIsRead = std::ranges::any_of(node->written, [&](size_t position) {
            return readGroups.contains(values[node->inputs[position]].group);
        });
        if (isRead || changesWhatIsRead)
            want(needed.emplace_back(&*node)->inputs);
    }
    std::ranges::reverse(needed);
    return needed;
}

NamedTensors Routine::run(const Call& call) const
{
    const RunScope scope(m_options);
    const std::vector<Value>& values = m_graph.values;
    const KeyedValues nothing;
    const KeyedValues& known = call.known != nullptr ? *call.known : nothing;
    std::vector<int> uses(values.size());
    const std::vector<const Node*> needed = neededNodes(known, uses);

    std::vector<std::optional<c10::IValue>> live(values.size());
    const auto define = [&](ValueId id, c10::IValue value, int64_t weightsPerOutput) {
        if (call.measures != nullptr)
            (*call.measures)[values[id].key] = {bytesOf(value), workOf(value, weightsPerOutput)};
        if (call.onValue && values[id].group < 0)
            call.onValue(values[id].key, value);
        if (uses[id] > 0)
            live[id] = std::move(value);
    };
    // The last reader takes the value away, and so may find that it can overwrite it.
    const auto take = [&](ValueId id) {
        if (values[id].isFixed)
            return fixedValue(id);
        if (!live[id])
            return known.at(values[id].key);
        return --uses[id] > 0 ? *live[id] : *std::exchange(live[id], std::nullopt);
    };

    if (uses[m_graph.input] > 0 && !known.contains(values[m_graph.input].key)) {
        const auto onDevice = [&](const Tensor& input) {
            return input.defined()
                ? c10::IValue(input.torch().to(at::Device(m_options.device.name)))
                : c10::IValue();
        };
        define(m_graph.input, c10::ivalue::Tuple::create(c10::fmap(call.inputs(), onDevice)), 0);
    }
    const StopScope stoppable({call.stop});
    Stack stack;
    for (const Node* node : needed) {
        if (call.stop.stop_requested())
            throw Cancelled();
        stack.clear();
        std::ranges::transform(node->inputs, std::back_inserter(stack), take);
        const int64_t weightsPerOutput = stack.size() > 1 && stack[1].isCapsule()
            ? objectIn<Layer>(stack[1]).weightsPerOutput
            : 0;
        execute(*node, stack);
        for (size_t i = 0; i < node->outputs.size(); ++i)
            define(node->outputs[i], std::move(stack[i]), weightsPerOutput);
    }

    NamedTensors outputs;
    for (size_t i = 0; i < m_graph.outputs.size(); ++i) {
        for (NamedTensor& member : tensorsIn(take(m_graph.outputs[i])))
            outputs.push_back(
                {m_graph.outputNames[i].empty() ? member.name : m_graph.outputNames[i],
                 std::move(member.value)});
    }
    return outputs;
}

} // namespace moduscope::ir
