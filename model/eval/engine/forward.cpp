#include "model/eval/engine/forward.h"

#include "model/core/torch_types.h"
#include "model/data/upload.h"
#include "model/runtime/batch_rows.h"
#include "model/runtime/fallback.h"
#include "model/runtime/inputs.h"
#include "model/runtime/lanes.h"
#include "model/runtime/passes/registry.h"
#include "model/runtime/residency.h"
#include "model/runtime/resume_points.h"

#include <algorithm>
#include <iomanip>

namespace moduscope {
namespace {

/// Throws Error unless the first `compared` of the `rows` samples have the expected outputs.
void requireAgreement(const NamedTensors& actual, int64_t rows, const NamedTensors& expected,
                      int64_t compared, double tolerance)
{
    if (actual.size() != expected.size())
        fail("it gives other outputs");
    const NamedTensors start = joinPasses({{{actual}, rows, compared}}).outputs;
    for (size_t i = 0; i < expected.size(); ++i) {
        const at::Tensor& value = expected[i].value.torch();
        const double error = relativeError(start[i].value.torch().cpu(), value.cpu());
        if (error
            > std::max(tolerance,
                       at::isReducedFloatingType(value.scalar_type()) ? ir::reducedTolerance : 0))
            fail("its outputs differ on the first samples, by ", std::setprecision(2), error);
    }
}

} // namespace

Forward::Forward(const Network& network, const Dataset* data, const RunOptions& options,
                 ir::Memory& memory, bool optimises)
    : m_network(network)
    , m_data(data)
    , m_options(options)
    , m_ids(network, options.device)
    , m_memory(memory)
    , m_warnings(network.program().listing().runWarnings())
{
    if (!optimises)
        return;
    try {
        m_optimised.emplace(ir::compile(network, options, ir::Use::Optimised), options,
                            std::exchange(memory.prepared, {}));
        m_memory.holdTensorsOf(m_optimised->graph());
    } catch (const std::exception& exception) {
        m_notes.push_back(concat(
            "The model ran as it is, without optimisations: ", toError(exception).what(), '.'));
    }
}

void Forward::dropOptimised(const std::string& reason)
{
    m_repeater.reset();
    m_optimised.reset();
    m_mostRows = INT64_MAX; // it may be the prepared weights that took the room
    warn(
        {concat("The optimised model failed its check, so the model ran as it is: ", reason, '.')});
}

void Forward::warn(const Strings& warnings)
{
    const std::scoped_lock lock(m_mutex);
    for (const std::string& warning : warnings) {
        if (std::ranges::count(m_warnings, warning) == 0)
            m_warnings.push_back(warning);
    }
}

Strings Forward::notes() const
{
    const std::scoped_lock lock(m_mutex);
    Strings notes = m_notes;
    if (m_repeater && !m_repeater->note().empty())
        notes.push_back(m_repeater->note());
    if (m_mostRows < INT64_MAX)
        notes.push_back(
            concat("Memory ran out, so batches were cut to ", counted(m_mostRows, "sample"), '.'));
    return notes;
}

Strings Forward::warnings() const
{
    const std::scoped_lock lock(m_mutex);
    return m_warnings;
}

bool Forward::makeRoom(const std::exception& failure, int64_t rows)
{
    if (!isOutOfMemory(failure))
        return false;
    const std::scoped_lock lock(m_mutex);
    // On the CPU other lanes are using what is kept.
    if (!m_options.device.isCpu()) {
        m_wanted.clear();
        if (m_repeater && m_repeater->release())
            return true;
        // Only once, since a pass that has failed leaves its own weights idle.
        if (!std::exchange(m_hasReleasedWeights, true) && releaseIdleCopies())
            return true;
        if (m_memory.evict()) {
            m_notes.emplace_back("Memory ran out, so the kept activations were dropped.");
            return true;
        }
    }
    if (rows > 1)
        m_mostRows = std::min<int64_t>(m_mostRows, (rows + 1) / 2);
    return rows > 1;
}

bool Forward::needsInputs(const std::vector<ir::KeyedValues>& kept) const
{
    const auto needs = [this](const ir::KeyedValues& known) {
        return m_optimised->needsArguments(known);
    };
    return !m_optimised || kept.empty() || std::ranges::any_of(kept, needs);
}

NamedTensors Forward::inPieces(const Request& request, int64_t size, bool pads,
                               const RunPiece& runPiece) const
{
    std::vector<PartialPass> parts;
    for (int64_t first = 0; first < request.rows; first += size) {
        const int64_t real = std::min(size, request.rows - first);
        const int64_t count = pads ? size : real;
        const auto inputs = [&] {
            const NamedTensors rows = rowsOf(request.inputs(), request.rows, first, count);
            return m_data != nullptr ? unstaged(m_options.device, *m_data, rows) : rows;
        };
        parts.push_back({{runPiece(inputs, parts.size())}, count, real});
    }
    return joinPasses(std::move(parts)).outputs;
}

NamedTensors Forward::runExact(const Request& request)
{
    std::unique_ptr<Runner> runner;
    if (const std::scoped_lock lock(m_mutex); !m_runners.empty()) {
        runner = std::move(m_runners.back());
        m_runners.pop_back();
    }
    if (!runner)
        runner = std::make_unique<Runner>(m_network, m_options);
    NamedTensors outputs = inPieces(
        request, std::min<int64_t>(request.rows, m_mostRows), false,
        [&](const auto& inputs, size_t) { return runner->run(inputs(), {request.stop}).outputs; });
    warn(runner->warnings());
    const std::scoped_lock lock(m_mutex);
    m_runners.push_back(std::move(runner));
    return outputs;
}

NamedTensors Forward::runOptimised(const Request& request, ir::Measures* measures)
{
    const RowLimits limits(m_network);
    const int64_t usual =
        m_onlyRows > 0 ? m_onlyRows : std::clamp(request.rows, limits.least, limits.most);
    const int64_t size = std::min<int64_t>(usual, m_mostRows);
    // What is kept is of pieces of the usual size.
    std::vector<ir::KeyedValues>* kept = size == usual ? request.kept : nullptr;
    return inPieces(request, size, true, [&](const auto& inputs, size_t piece) {
        ir::Executor::Call call{.observer = {.progress = {request.stop}}, .measures = measures};
        bool hasRead = false;
        call.arguments = [&] {
            Strings warnings;
            const std::vector<Tensor> bound = bindInputs(m_network, inputs(), warnings);
            warn(warnings);
            m_ids.check(bound);
            hasRead = true;
            return ir::argumentsFor(bound, m_options.device);
        };
        ir::KeyedValues made;
        if (kept != nullptr) {
            kept->resize(std::max(kept->size(), piece + 1));
            call.known = &(*kept)[piece];
            call.onValue = [&](ir::Key key, const c10::IValue& value) {
                if (m_wanted.contains(key))
                    made.emplace(key, value);
            };
        }
        NamedTensors outputs = m_repeater ? m_repeater->run(call) : m_optimised->run(call);
        m_hasReused = m_hasReused || !hasRead;
        for (auto& [key, value] : made) {
            if (!(*kept)[piece].contains(key) && m_memory.reserve(ir::bytesOf(value), m_budget))
                (*kept)[piece].emplace(key, std::move(value));
        }
        return outputs;
    });
}

NamedTensors Forward::run(const Request& request)
{
    return runAnyway(request, isOptimised());
}

NamedTensors Forward::runAnyway(const Request& request, bool optimises)
{
    for (;;) {
        const int64_t rows = std::min<int64_t>(request.rows, m_mostRows);
        try {
            return optimises ? runOptimised(request) : runExact(request);
        } catch (const Cancelled&) {
            throw;
        } catch (const std::exception& exception) {
            if (makeRoom(exception, rows)) {
                // The exact graph finds out for itself which batch sizes a file can take.
                optimises = optimises && m_onlyRows <= m_mostRows;
            } else if (!std::exchange(optimises, false)) {
                throw; // only the exact graph's errors name the module
            }
        }
    }
}

/// Two recorded batches are compared, since a size that is baked in gets the first one right.
std::optional<NamedTensors> Forward::check(const Request& first, const Meanwhile& meanwhile)
{
    const int64_t recorded = RowLimits(m_network).recorded;
    const int64_t compared = std::min(first.rows, 2 * std::max<int64_t>(1, recorded));
    const NamedTensors start = rowsOf(first.inputs(), first.rows, 0, compared);
    NamedTensors expected;
    NamedTensors actual;
    std::string fault;
    int64_t tried = 0;
    const auto attempt = [&](const std::stop_token& stop) {
        tried = std::min<int64_t>(first.rows, m_mostRows);
        try {
            actual = runOptimised({first.inputs, first.rows, nullptr, stop}, &m_memory.measures);
            fault.clear();
        } catch (const Cancelled&) {
            throw;
        } catch (const std::exception& exception) {
            fault = toError(exception).what();
        }
    };
    const auto compare = [&] {
        try {
            if (fault.empty())
                requireAgreement(actual, first.rows, expected, compared,
                                 ir::toleranceOf(m_network, m_options));
        } catch (const Error& error) {
            fault = error.what();
        }
    };
    m_onlyRows = recorded > 0 ? first.rows : 0;
    const auto work = [&](size_t index, const std::stop_token& stop) {
        if (index == 0)
            expected =
                runAnyway({[&]() -> const NamedTensors& { return start; }, compared, nullptr, stop},
                          /*optimises=*/false);
        else if (index == 1)
            attempt(stop);
        else
            meanwhile.work(index - 1, stop);
        return [] {};
    };
    if (meanwhile.lanes > 1) {
        runInLanes(meanwhile.lanes + 1, meanwhile.lanes, first.stop, work);
    } else {
        work(0, first.stop);
        work(1, first.stop);
    }
    while (makeRoom(Error(fault), recorded == 0 ? tried : 1))
        attempt(first.stop);
    compare();
    if (!fault.empty())
        meanwhile.discard();
    if (!fault.empty() && recorded > 0 && recorded != first.rows) {
        m_onlyRows = recorded;
        attempt(first.stop);
        compare();
        if (const std::scoped_lock lock(m_mutex); fault.empty())
            m_notes.push_back(
                concat("The model works only with the batch size that it was saved with, ",
                       recorded, ", so it ran at that size."));
    }
    if (fault.empty())
        return actual;
    dropOptimised(fault);
    return std::nullopt;
}

std::optional<NamedTensors> Forward::begin(const Request& first, const Meanwhile& meanwhile,
                                           int64_t batches, int64_t budget)
{
    if (!m_optimised)
        return std::nullopt;
    constexpr int64_t manyBatches = 32;
    if (!m_options.device.isCpu() && batches >= manyBatches)
        m_repeater.emplace(*m_optimised, m_options.device);
    const std::unordered_set<ir::Key> kinds = m_optimised->kinds();
    std::optional<NamedTensors> outputs;
    if (m_memory.checkedRows && std::ranges::all_of(kinds, [&](ir::Key kind) {
            return m_memory.checkedKinds.contains(kind);
        })) {
        m_onlyRows = *m_memory.checkedRows;
        try {
            if (budget > 0)
                runOptimised(first, &m_memory.measures);
        } catch (const Cancelled&) {
            throw;
        } catch (const std::exception&) {
            return std::nullopt; // run() meets it again, and knows what to do
        }
    } else {
        outputs = check(first, meanwhile);
        if (!outputs)
            return std::nullopt;
        if (m_memory.checkedRows.value_or(m_onlyRows) != m_onlyRows) {
            m_memory.checkedKinds.clear();
            for (std::vector<ir::KeptBatch>& chunk : m_memory.chunks) {
                for (ir::KeptBatch& batch : chunk)
                    batch.pieces.clear();
            }
            m_memory.recount();
        }
        m_memory.checkedRows = m_onlyRows;
        m_memory.checkedKinds.insert(kinds.begin(), kinds.end());
    }
    if (budget == 0)
        return outputs;
    const int64_t pieces =
        batches * (m_onlyRows > 0 ? (first.rows + m_onlyRows - 1) / m_onlyRows : 1);
    m_budget = budget;
    m_wanted = ir::chooseResumePoints(m_optimised->graph(), m_memory.measures, budget / pieces);
    m_memory.makeRoom(m_optimised->graph(), m_wanted, pieces, budget);
    return std::nullopt;
}

void Forward::end()
{
    if (m_optimised)
        m_memory.prepared = m_optimised->prepared();
}

} // namespace moduscope
