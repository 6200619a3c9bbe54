#include "model/eval/engine/feed.h"

#include "model/data/upload.h"
#include "model/eval/engine/forward.h"
#include "model/eval/engine/schedule.h"
#include "model/runtime/fallback.h"
#include "model/runtime/lanes.h"
#include "model/runtime/page_keeper.h"

#include <c10/util/ScopeExit.h>

#include <algorithm>

namespace moduscope {
namespace {

/// The batches of one chunk on their way.
class Chunk {
public:
    /// With `kept`, which is null without a cache, nothing is read until it is needed.
    Chunk(const Dataset& data, std::span<const int64_t> samples, const Device& device,
          std::vector<ir::KeptBatch>* kept, std::mutex& keeping)
        : m_data(data)
        , m_samples(samples)
        , m_device(device)
        , m_kept(kept != nullptr ? kept : &m_own)
        , m_isCached(kept != nullptr)
        , m_keeping(keeping)
    {
        if (m_kept->empty())
            read();
    }

    size_t size() const { return m_kept->size(); }
    const Batch& batch(size_t index) const { return (*m_kept)[index].batch; }

    Forward::Request request(size_t index, const std::stop_token& stop)
    {
        const auto inputs = [this, index]() -> const NamedTensors& {
            if (m_inputs.empty())
                read();
            return m_inputs[index];
        };
        return {inputs, std::ssize(batch(index).samples),
                m_isCached ? &(*m_kept)[index].pieces : nullptr, stop};
    }

    /// Reads now what running would have to.
    void readAhead(const Forward& forward)
    {
        std::unique_lock lock(m_keeping);
        const bool isNeeded =
            m_inputs.empty() && std::ranges::any_of(*m_kept, [&](const ir::KeptBatch& kept) {
                return !kept.batch.samples.empty() && forward.needsInputs(kept.pieces);
            });
        lock.unlock();
        if (isNeeded)
            read();
    }

    void run(Forward& forward, const Feed::Digest& digest, const std::stop_token& stop)
    {
        outputs.resize(size());
        for (; m_done < size(); ++m_done) {
            std::optional<NamedTensors>& own = outputs[m_done];
            const bool isEmpty = batch(m_done).samples.empty();
            if (!own)
                own = isEmpty ? NamedTensors() : forward.run(request(m_done, stop));
            if (digest && !isEmpty)
                own = digest(batch(m_done), *own, stop);
        }
        m_inputs.clear();
    }

    /// By batch.
    std::vector<std::optional<NamedTensors>> outputs;

private:
    void read()
    {
        std::vector<ir::KeptBatch> batches;
        std::vector<NamedTensors> inputs;
        // What is read beyond a change of shape is wasted, so short batches lower the request.
        size_t taken = m_samples.size();
        for (std::span rest = m_samples; !rest.empty(); rest = rest.subspan(taken)) {
            Batch batch =
                readStaged(m_device, m_data, rest.first(std::min(rest.size(), 2 * taken)));
            taken = batch.samples.size() + batch.unreadable.size();
            inputs.push_back(std::exchange(batch.inputs, {}));
            batches.push_back({std::move(batch)});
        }
        const std::scoped_lock lock(m_keeping);
        if (m_kept->empty())
            *m_kept = std::move(batches);
        else if (!std::ranges::equal(batches, *m_kept, [](const auto& a, const auto& b) {
                     return a.batch.samples == b.batch.samples;
                 }))
            fail("its files have changed since the last run; open it again");
        m_inputs = std::move(inputs);
    }

    const Dataset& m_data;
    std::span<const int64_t> m_samples;
    const Device& m_device;
    std::vector<ir::KeptBatch> m_own;
    std::vector<ir::KeptBatch>* m_kept;
    bool m_isCached;
    std::mutex& m_keeping;
    std::vector<NamedTensors> m_inputs;
    /// How many batches have their final outputs.
    size_t m_done = 0;
};

} // namespace

EvaluationCache::EvaluationCache(int64_t budget)
    : m_budget(budget)
{
}

EvaluationCache::~EvaluationCache() = default;

void Feed::run(const Network& network, const Dataset& data, const EvaluationOptions& options,
               const std::stop_token& stop, const Consumer& consume, Outcome& outcome,
               const Digest& digest)
{
    Strings reasons;
    const auto finish = c10::make_scope_exit([&] {
        outcome.hasFallenBack = !reasons.empty();
        std::ranges::copy(reasons, std::back_inserter(outcome.warnings));
    });
    bool isConsuming = false;
    const auto watched = [&](const Batch& batch, const NamedTensors& outputs) {
        isConsuming = true;
        consume(batch, outputs);
        isConsuming = false;
    };
    std::unordered_set<int64_t> done;
    const auto runTheRest = [&](const RunOptions& run) {
        EvaluationOptions rest = options;
        rest.run = run;
        if (!done.empty()) {
            rest.samples = options.samplesIn(data);
            rest.partition = {};
            std::erase_if(rest.samples, [&](int64_t sample) { return done.contains(sample); });
        }
        runOnDevice(network, data, rest, stop, watched, digest, outcome, done);
    };
    runWithFallback(network, options.run, reasons, runTheRest,
                    [&](const Error&) { return !isConsuming; });
}

void Feed::runOnDevice(const Network& network, const Dataset& data,
                       const EvaluationOptions& options, const std::stop_token& stop,
                       const Consumer& consume, const Digest& digest, Outcome& outcome,
                       std::unordered_set<int64_t>& done)
{
    const PageKeeper pages;
    const Schedule schedule(network, data, options);
    EvaluationCache unshared(0);
    // What is kept does not depend on the labels, so corrections leave it valid.
    const std::weak_ptr<const Dataset> source = data.underlying().weak_from_this();
    const bool caches = options.cache && !options.isExact && !source.expired();
    EvaluationCache& cache = caches ? *options.cache : unshared;
    const std::scoped_lock lock(cache.m_mutex);
    const int64_t budget = cache.budget();
    const uint64_t stamp = caches ? data.underlying().stamp() : 0;
    // What the CPU has kept is of use again if this GPU fails once more.
    std::unique_ptr<ir::Memory> ofCpu;
    if (const ir::Memory* old = cache.m_memory.get(); old == nullptr
        || old->setting.data.lock() != source.lock() || old->setting.stamp != stamp
        || old->setting.run != options.run || old->setting.chunks != schedule.chunks
        || old->bytes > budget) {
        if (old != nullptr && old->setting.run.device.isCpu() && !options.run.device.isCpu())
            ofCpu = std::move(cache.m_memory);
        cache.m_memory = std::make_unique<ir::Memory>();
        cache.m_memory->setting = {source, options.run, schedule.chunks, stamp};
        cache.m_memory->chunks.resize(schedule.chunks.size());
    }
    const auto putBack = c10::make_scope_exit([&] {
        if (ofCpu && done.empty())
            cache.m_memory = std::move(ofCpu);
    });
    ir::Memory& memory = *cache.m_memory;

    Forward forward(network, &data, options.run, memory, !options.isExact);
    const auto finish = c10::make_scope_exit([&] {
        forward.end();
        memory.recount();
        cache.m_bytes = memory.bytes.load();
        outcome = {forward.isOptimised(), forward.hasReused(), forward.notes(), forward.warnings()};
    });
    const auto open = [&](size_t index) {
        std::vector<ir::KeptBatch>& kept = memory.chunks[index];
        const bool isNew = kept.empty();
        const bool keeps = !isNew
            || (budget > 0 && options.addsToCache && forward.isOptimised()
                && memory.bytes < budget);
        auto chunk = std::make_shared<Chunk>(data, schedule.chunks[index], options.run.device,
                                             keeps ? &kept : nullptr, memory.mutex);
        for (size_t i = 0; keeps && isNew && i < chunk->size(); ++i)
            memory.bytes += chunk->batch(i).labels.byteCount();
        return chunk;
    };

    // The optimised graph is checked on the first batch that can be read.
    const size_t count = schedule.chunks.size();
    std::vector<std::shared_ptr<Chunk>> opened(count);
    size_t first = 0;
    while (first < count && (opened[first] = open(first))->batch(0).samples.empty())
        ++first;
    // Batches that are to leave values must wait until it is known which.
    const int64_t room = options.addsToCache ? budget : 0;
    const auto runAhead = [&](size_t lane, const std::stop_token& laneStop) {
        if (room == 0 && first + lane < count)
            (opened[first + lane] = open(first + lane))->run(forward, digest, laneStop);
    };
    const auto discard = [&] {
        std::fill(opened.begin() + std::ptrdiff_t(first) + 1, opened.end(), nullptr);
    };
    if (first < count)
        opened[first]->outputs = {
            forward.begin(opened[first]->request(0, stop),
                          {schedule.lanesCompute ? schedule.lanes : 1, runAhead, discard},
                          schedule.timesTheFirst, room)};

    runInLanes(count, schedule.lanes, stop, [&](size_t index, const std::stop_token& laneStop) {
        const std::shared_ptr<Chunk> chunk = opened[index] ? std::move(opened[index]) : open(index);
        if (schedule.lanesCompute)
            chunk->run(forward, digest, laneStop);
        else
            chunk->readAhead(forward);
        return [&, chunk, index] {
            chunk->run(forward, digest, stop);
            for (size_t i = 0; i < chunk->size(); ++i)
                consume(chunk->batch(i), chunk->outputs[i].value());
            if (!options.run.device.isCpu())
                done.insert(schedule.chunks[index].begin(), schedule.chunks[index].end());
        };
    });
}

} // namespace moduscope
