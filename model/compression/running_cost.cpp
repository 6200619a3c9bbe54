#include "model/compression/running_cost.h"

#include "model/graph/program.h"
#include "model/runtime/batch_rows.h"
#include "model/runtime/executor.h"
#include "model/runtime/inputs.h"
#include "model/runtime/passes/registry.h"

#include <ATen/ops/zeros.h>

#include <chrono>
#include <iomanip>
#include <list>

namespace moduscope {
namespace {

using Clock = std::chrono::steady_clock;

double secondsSince(Clock::time_point start)
{
    return std::chrono::duration<double>(Clock::now() - start).count();
}

class Stopwatch {
public:
    Stopwatch(const Network& network, const NamedTensors& sample, const RunOptions& options,
              const Progress& progress)
        : m_network(network)
        , m_device(options.device.name)
        , m_observer{.progress = {progress.stop}}
    {
        const RowLimits limits(network);
        const int64_t least = std::max<int64_t>(1, limits.least);
        // A file may work only at its recorded batch size, and only as it is.
        for (const ir::Use use : {ir::Use::Timed, ir::Use::Exact}) {
            for (const int64_t rows : {least, std::max(least, limits.recorded)}) {
                try {
                    prepare(ir::compile(network, options, use), options,
                            rowsOf(sample, 1, 0, rows));
                    m_rows = rows;
                    return;
                } catch (const Cancelled&) {
                    throw;
                } catch (const std::exception&) {
                    if (use == ir::Use::Exact && rows >= limits.recorded)
                        throw;
                }
            }
        }
    }

    void timePass()
    {
        const Clock::time_point start = Clock::now();
        m_executor->run(m_inputs, m_observer);
        waitForDevice();
        m_times.push_back(secondsSince(start));
    }

    RunningCost finish()
    {
        constexpr int passes = 3;
        m_timesNodes = true;
        for (int pass = 0; pass < passes; ++pass)
            m_executor->run(m_inputs, m_observer);
        std::ranges::sort(m_times);
        RunningCost cost{m_network.byteCount(), m_times[m_times.size() / 2] / double(m_rows),
                         m_spent};
        for (auto& share : cost.shares)
            share.second /= m_spent.at({});
        return cost;
    }

private:
    void prepare(ir::Graph graph, const RunOptions& options, const NamedTensors& inputs)
    {
        for (ir::Node& node : graph.nodes) {
            if (node.kernel)
                node.kernel = [this, kernel = node.kernel, path = node.path](ir::Stack& stack) {
                    const Clock::time_point start = Clock::now();
                    kernel(stack);
                    if (m_timesNodes)
                        charge(path, start);
                };
        }
        Strings warnings;
        m_inputs = bindInputs(m_network, inputs, warnings);
        m_executor.emplace(std::move(graph), options);
        // The first pass prepares the weights, and the second finds its memory.
        for (int pass = 0; pass < 2; ++pass)
            m_executor->run(m_inputs, m_observer);
    }

    void waitForDevice() const
    {
        if (!m_device.is_cpu())
            at::zeros({}, m_device).item();
    }

    void charge(std::string_view path, Clock::time_point start)
    {
        waitForDevice();
        const double seconds = secondsSince(start);
        for (; !path.empty(); path = parentPath(path))
            m_spent[std::string(path)] += seconds;
        m_spent[{}] += seconds;
    }

    const Network& m_network;
    at::Device m_device;
    Observer m_observer;
    std::vector<Tensor> m_inputs;
    int64_t m_rows = 1;
    std::optional<ir::Executor> m_executor;
    std::vector<double> m_times;
    bool m_timesNodes = false;
    std::map<std::string, double> m_spent;
};

} // namespace

NamedTensors usualSampleOf(const Dataset& data)
{
    std::vector<int64_t> samples = spreadOver(data, 101);
    std::ranges::stable_sort(samples, {}, [&](int64_t sample) { return data.lengthOf(sample); });
    for (const int64_t sample : std::span(samples).subspan(samples.size() / 2)) {
        if (Batch batch = data.read(sample, 1); !batch.samples.empty())
            return std::move(batch.inputs);
    }
    fail("no sample could be read");
}

std::vector<RunningCost> measureCosts(const std::vector<Snapshot>& networks,
                                      const NamedTensors& sample, const RunOptions& options,
                                      const Progress& progress)
{

    std::list<Stopwatch> watches;
    for (const Snapshot& network : networks)
        watches.emplace_back(*network, sample, options, progress);
    constexpr int leastRounds = 5;
    constexpr int mostRounds = 100;
    constexpr double secondsEach = 0.5;
    const Clock::time_point start = Clock::now();
    for (int round = 0; round < mostRounds
         && (round < leastRounds || secondsSince(start) < secondsEach * double(watches.size()));
         ++round)
        std::ranges::for_each(watches, &Stopwatch::timePass);
    std::vector<RunningCost> costs;
    std::ranges::transform(watches, std::back_inserter(costs), &Stopwatch::finish);
    return costs;
}

std::string latencyText(double seconds)
{
    return concat(std::fixed,
                  std::setprecision(seconds < 0.01      ? 2
                                        : seconds < 0.1 ? 1
                                                        : 0),
                  1000 * seconds, " ms");
}

} // namespace moduscope
