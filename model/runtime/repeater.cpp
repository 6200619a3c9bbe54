#include "model/runtime/repeater.h"

#include "model/core/torch_types.h"
#include "model/graph/traits.h"
#include "model/runtime/transfer.h"

#include <ATen/Context.h>
#include <c10/core/StreamGuard.h>
#include <c10/util/ScopeExit.h>

namespace moduscope::ir {
namespace {

/// A wait for the GPU cannot be recorded, and CUDA recovers badly from the attempt.
bool neverWaits(const Graph& graph)
{
    return std::ranges::all_of(graph.nodes, [&](const Node& node) {
        const bool isDoneOnce = !node.outputs.empty() && graph.values[node.outputs.front()].isFixed;
        const bool isOperator =
            node.op.find("::") != std::string::npos && !node.op.starts_with("prim::");
        const auto has = [&](Trait trait) { return hasTrait(node.op, trait); };
        return isDoneOnce || !isOperator
            || std::ranges::any_of(std::array{Trait::OnlyQueues, Trait::Reshape, Trait::Activation,
                                              Trait::Normalisation, Trait::Convolution,
                                              Trait::Linear, Trait::MatrixProduct,
                                              Trait::Attention},
                                   has);
    });
}

} // namespace

Repeater::Repeater(const Executor& executor, const Device& device)
    : m_executor(executor)
    , m_device(device.name)
    , m_mayRecord(neverWaits(executor.graph()))
{
}

NamedTensors Repeater::run(Executor::Call call)
{
    // Trying the algorithms would not pay for other shapes, such as those of the last batch.
    const auto stopTuning =
        c10::make_scope_exit([] { at::globalContext().setBenchmarkCuDNN(false); });
    bool isUsual = false;
    const auto read = [&, given = call.arguments] {
        Stack arguments = given();
        isUsual = areUsual(arguments);
        at::globalContext().setBenchmarkCuDNN(isUsual);
        return arguments;
    };
    call.arguments = read;
    if (!m_mayRecord || call.known != nullptr || call.measures != nullptr)
        return m_executor.run(call);

    call.observer.progress.throwIfCancelled();
    Stack arguments = read();
    if (isUsual && !m_recording)
        record(arguments);
    if (isUsual && m_recording)
        return m_recording->replay(arguments);
    call.arguments = [&] { return std::move(arguments); };
    return m_executor.run(call);
}

bool Repeater::release()
{
    m_mayRecord = false;
    return std::exchange(m_recording, nullptr) != nullptr;
}

bool Repeater::areUsual(const Stack& arguments)
{
    const std::vector<Shape> shapes = c10::fmap(arguments, [](const c10::IValue& argument) {
        return argument.isTensor() ? argument.toTensor().sizes().vec() : Shape();
    });
    if (!m_usualShapes)
        m_usualShapes = shapes;
    return shapes == m_usualShapes;
}

void Repeater::record(const Stack& arguments)
{
    static std::mutex oneAtATime;
    const std::scoped_lock lock(oneAtATime);
    const c10::impl::VirtualGuardImpl backend(m_device.type());
    const c10::Stream side = sideStreamOf(m_device, SideStream::Recording);
    try {
        auto made = std::make_unique<Recording>();
        made->arguments =
            c10::fmap(arguments, [](const c10::IValue& one) { return one.deepcopy(); });
        const Executor::Call call{[&] { return made->arguments; }};
        backend.synchronizeStream(backend.getStream(m_device));
        NamedTensors expected;
        {
            const c10::StreamGuard guard(side);
            expected = m_executor.run(call); // which also sets the libraries up for this stream
            backend.synchronizeStream(side);
            made->graph.emplace([&] { made->outputs = m_executor.run(call); });
        }
        const auto agree = [](const NamedTensor& left, const NamedTensor& right) {
            return relativeError(left.value.torch(), right.value.torch()) <= 1e-4;
        };
        if (!std::ranges::equal(made->replay(arguments), expected, agree))
            fail("its outputs differ");
        m_recording = std::move(made);
        m_note = "Batches of the usual shape ran as a CUDA graph.";
    } catch (const std::exception& exception) {
        m_mayRecord = false;
        m_note = concat("No CUDA graph was used: ", shortened(toError(exception).what(), 200), '.');
    }
}

NamedTensors Repeater::Recording::replay(const Stack& given)
{
    for (size_t i = 0; i < given.size(); ++i) {
        if (given[i].isTensor())
            arguments[i].toTensor().copy_(given[i].toTensor());
    }
    graph.value().replay();
    NamedTensors copies = outputs;
    for (NamedTensor& output : copies)
        output.value = Tensor(output.value.torch().clone());
    return copies;
}

} // namespace moduscope::ir
