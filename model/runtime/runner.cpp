#include "model/runtime/runner.h"

#include "model/core/torch_types.h"
#include "model/runtime/executor.h"
#include "model/runtime/fallback.h"
#include "model/runtime/inputs.h"
#include "model/runtime/passes/registry.h"
#include "model/runtime/recorder.h"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/ops/arange.h>
#include <c10/util/ScopeExit.h>

#include <algorithm>
#include <c10/core/GradMode.h>

namespace moduscope {

Runner::Runner(const Network& network, const RunOptions& options, Taps taps)
    : m_network(network)
    , m_options(options)
    , m_taps(std::move(taps))
{
    network.requireRunnable();
    m_options.withGradients = m_taps.objective != nullptr;
    m_warnings = network.program().listing().runWarnings(options.followsModeSteps);
    runWithFallback(network, m_options, m_warnings,
                    [&](const RunOptions& run) { prepare(run.device); });
}

void Runner::prepare(const Device& device)
{
    if (device != m_options.device)
        m_options.device = device;
    const Listing& listing = m_network.program().listing();
    std::vector<bool> tapped(listing.sites.size(), m_taps.allShapes);
    for (const auto* sites :
         {&m_taps.kept, &m_taps.keptInputs, &m_taps.keptGradients, &m_taps.measured}) {
        for (const SiteId site : *sites)
            tapped.at(site) = true;
    }
    const c10::AutoGradMode gradMode(m_options.withGradients); // for moving the weights
    const auto executorFor = [&](const RunOptions& run) {
        return inContext(concat("cannot prepare the model on ", run.device.name), [&] {
            return std::make_shared<const ir::Executor>(
                ir::compile(m_network, run, ir::Use::Exact, tapped), run);
        });
    };
    m_executor = executorFor(m_options);
    if (m_options.followsModeSteps && !listing.trainingModules.empty())
        m_inEvalMode = executorFor({device, m_options.precision});
    m_ids.emplace(m_network, device);
}

PassResult Runner::run(const NamedTensors& inputs, const Progress& progress)
{
    const Inputs bound = bindInputs(m_network, inputs, m_warnings);
    const bool mayFallBack = m_options.device.mayFallBack && !m_options.device.isCpu();
    PassResult pass;
    Strings reasons;
    runWithFallback(m_network, m_options, reasons, [&](const RunOptions& run) {
        if (run.device != m_options.device) {
            // A backward pass that has failed halfway has left some.
            for (TensorId id = 0; m_taps.objective && id < m_network.tensorCount(); ++id)
                m_network.tensor(id).value.torch().mutable_grad().reset();
            prepare(run.device);
        }
        m_ids.value().check(bound);
        pass = runAtAnySize(bound, progress);
        if (pass.failure && mayFallBack && !run.device.isCpu())
            throw ForwardError(*pass.failure);
    });
    if (!pass.failure) // or the device was not to blame
        std::ranges::copy(reasons, std::back_inserter(m_warnings));
    return pass;
}

PassResult Runner::runAtAnySize(const Inputs& bound, const Progress& progress)
{
    const std::vector<size_t> batched = batchedInputs(bound);
    if (batched.empty())
        return runOnce(bound, progress);

    const InputSpec& spec = m_network.program().listing().inputs[batched.front()];
    const int64_t rows = bound[batched.front()].shape().front();
    if (rows == 0)
        fail("the input ", inQuotes(spec.name), " has no samples");
    if (spec.dimensions && spec.dimensions->front().size < 0) {
        const InputSpec::Dimension& range = spec.dimensions->front();
        return runInPieces(bound, rows, std::min(std::max(rows, range.min), range.max), progress);
    }

    const int64_t recorded = spec.recordedShape ? spec.recordedShape->front() : rows;
    if (rows == recorded || recorded < 1 || m_provenSizes.contains(rows))
        return runOnce(bound, progress);
    if (!m_needsRecordedSize) {
        if (std::optional<PassResult> pass = runIfSizeWorks(bound, rows, recorded, progress)) {
            m_provenSizes.insert(rows);
            return m_inEvalMode || m_taps.objective ? runOnce(bound, progress) : std::move(*pass);
        }
    }
    PassResult pass = runInPieces(bound, rows, recorded, progress);
    m_needsRecordedSize = m_needsRecordedSize || !pass.failure;
    const auto hasRows = [&](const NamedTensor& output) {
        return std::ranges::any_of(output.value.shape(), [&](int64_t n) { return n % rows == 0; });
    };
    if (rows > 1 && !pass.failure && std::ranges::none_of(pass.outputs, hasRows)) {
        fail("the model's input ", inQuotes(spec.name), " takes ", shapeText(*spec.recordedShape),
             ", not ", shapeText(bound[batched.front()].shape()),
             ", and its output has no axis along which pieces could be joined");
    }
    return pass;
}

std::vector<size_t> Runner::batchedInputs(const Inputs& inputs) const
{
    const std::vector<InputSpec>& specs = m_network.program().listing().inputs;
    std::vector<size_t> batched;
    for (size_t i = 0; i < inputs.size(); ++i) {
        const auto& recorded = specs[i].recordedShape;
        if (!inputs[i].defined() || specs[i].isNumber || inputs[i].shape().empty()
            || (recorded && recorded->size() != inputs[i].shape().size()))
            continue;
        const size_t first = batched.empty() ? i : batched.front();
        const auto& firstRecorded = specs[first].recordedShape;
        const bool recordedAlike =
            !recorded || !firstRecorded || recorded->front() == firstRecorded->front();
        if (recordedAlike && inputs[i].shape().front() == inputs[first].shape().front())
            batched.push_back(i);
    }
    return batched;
}

PassResult Runner::runOnce(const Inputs& inputs, const Progress& progress, int64_t realRows,
                           int64_t pieces)
{
    // So that nodes before the first parameter get gradients too.
    Inputs given = inputs;
    for (Tensor& input : given) {
        if (m_taps.objective && input.defined() && input.isDifferentiable())
            input = Tensor(input.torch().detach().requires_grad_());
    }

    Recorder recorder(m_network.program().listing(), m_taps, m_taps.budget / pieces, given,
                      m_options.device);
    PassResult& pass = recorder.pass();
    const ir::Executor& executor = m_isCheckingSize && m_inEvalMode ? *m_inEvalMode : *m_executor;
    try {
        recorder.setOutputs(executor.run(given, recorder.observer(progress)));
    } catch (const ForwardError& error) {
        if (!m_taps.keepsPartial || m_isCheckingSize)
            throw;
        pass.failure = error;
        return std::move(pass);
    }
    if (m_taps.objective && !m_isCheckingSize) {
        const c10::AutoGradMode gradMode(true);
        const Tensor objective = m_taps.objective(pass.outputs, realRows);
        inContext("the backward pass failed", [&] { objective.torch().backward(); });
    }
    for (NamedTensor& output : pass.outputs)
        output.value = Tensor(output.value.torch().detach());
    return std::move(pass);
}

PassResult Runner::runInPieces(const Inputs& inputs, int64_t rows, int64_t size,
                               const Progress& progress)
{
    const std::vector<size_t> batched = batchedInputs(inputs);
    if (size == rows && rows == inputs[batched.front()].shape().front())
        return runOnce(inputs, progress);

    std::vector<PartialPass> parts;
    for (int64_t first = 0; first < rows; first += size) {
        // Padding repeats the last sample, which unlike zeros is sure to be a valid input.
        Inputs piece = inputs;
        for (const size_t i : batched) {
            const at::Tensor& whole = inputs[i].torch();
            const at::Tensor picked =
                at::arange(first, first + size, whole.options().dtype(at::kLong));
            piece[i] = Tensor(whole.index_select(0, picked.clamp_max(rows - 1)));
        }
        const int64_t real = std::min(size, rows - first);
        parts.push_back({runOnce(piece, progress, real, (rows + size - 1) / size), size, real});
        if (parts.back().pass.failure)
            return joinPasses({std::move(parts.back())});
    }
    return joinPasses(std::move(parts));
}

std::optional<PassResult> Runner::runIfSizeWorks(const Inputs& inputs, int64_t rows,
                                                 int64_t recorded, const Progress& progress)
{
    // It runs in eval mode, as in train mode the pieces of a batch never give what the whole does.
    m_isCheckingSize = true;
    const auto restore = c10::make_scope_exit([this] { m_isCheckingSize = false; });

    // Two pieces, because a slice or a loop with the old size baked in gets the first one right.
    const int64_t compared = std::min(rows, 2 * recorded);
    PassResult expected;
    std::optional<PassResult> pass;
    try {
        expected = runInPieces(inputs, compared, recorded, progress);
        pass = runOnce(inputs, progress);
    } catch (const Error&) {
        return std::nullopt; // a fault of the pieces shows again when they run in earnest
    }
    const PassResult actual = joinPasses({{{pass->outputs, {}}, rows, compared}});
    const auto agree = [&](const NamedTensor& left, const NamedTensor& right) {
        const bool isReduced = m_options.precision != Precision::Full
            || at::isReducedFloatingType(right.value.torch().scalar_type());
        return relativeError(left.value.torch(), right.value.torch()) <= (isReduced ? 2e-2 : 1e-4);
    };
    return std::ranges::equal(actual.outputs, expected.outputs, agree) ? pass : std::nullopt;
}

NamedTensors seededOutputs(const Network& network, const NamedTensors& inputs,
                           const Progress& progress)
{
    at::Generator generator = at::detail::getDefaultCPUGenerator();
    {
        const std::scoped_lock lock(generator.mutex());
        generator.set_current_seed(0);
    }
    return Runner(network, {}).run(inputs, {progress.stop, {}}).outputs;
}

int64_t defaultBatchSize(int64_t sampleElements, bool tokens, const Device& device)
{
    // On a CPU a batch is fastest while its activations stay in cache: about eight photos of
    // 224 by 224. A token grows into a whole embedding. A GPU needs far more work to be busy.
    constexpr int64_t cpuElements = int64_t{8} * 3 * 224 * 224;
    constexpr int64_t elementsPerToken = 768;
    constexpr int64_t largestCpuBatch = 256;
    const int64_t elements = std::max<int64_t>(1, sampleElements) * (tokens ? elementsPerToken : 1);
    return std::clamp<int64_t>(cpuElements / elements, 1, largestCpuBatch)
        * (device.isCpu() ? 1 : 8);
}

} // namespace moduscope
