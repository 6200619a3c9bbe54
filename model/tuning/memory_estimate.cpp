#include "model/tuning/memory_estimate.h"

#include "model/core/adapters.h"
#include "model/data/text/text_inputs.h"
#include "model/inspect/language_kind.h"
#include "model/inspect/score_reading.h"
#include "model/runtime/batch_rows.h"
#include "model/runtime/executor.h"
#include "model/runtime/inputs.h"
#include "model/runtime/passes/registry.h"
#include "model/runtime/run_support.h"
#include "model/tuning/saved_memory.h"

#include <ATen/ops/arange.h>
#include <c10/core/GradMode.h>

namespace moduscope {
namespace {

/// What one batch takes, as numbers that can be scaled.
struct Kept {
    double activations = 0;
    double scores = 0;

    void add(const Kept& other, double factor)
    {
        activations += factor * other.activations;
        scores += factor * other.scores;
    }
};

void countTensors(const Network& network, OptimiserKind optimiser, MemoryEstimate& estimate)
{
    const Outline& outline = network.outline();
    std::set<TensorId> halves;
    for (const Adapter& adapter : findAdapters(network))
        halves.insert(
            {outline.findTensor(adapter.down).value(), outline.findTensor(adapter.up).value()});
    std::set<TensorId> all;
    for (const Outline::TensorName& name : outline.tensorNames())
        all.insert(name.tensor);
    for (const TensorId id : all) {
        const TensorEntry& entry = network.tensor(id);
        // PEFT keeps adapters in float32, whatever their base has.
        const int64_t bytes = std::max(entry.value.byteCount(),
                                       halves.contains(id) ? 4 * entry.value.elementCount() : 0);
        estimate.weights += bytes;
        estimate.gradients += entry.isParameter() && entry.requiresGrad ? bytes : 0;
    }
    estimate.optimiser = estimate.gradients * (optimiser == OptimiserKind::AdamW ? 2 : 1);
}

/// The network in train mode, with tensors that autograd follows.
Network inTraining(Network network)
{
    std::map<std::string, bool> modes;
    for (const Outline::Node& node : network.outline().nodes()) {
        const auto isHeld = [&](const Module::Slot& slot) {
            return network.tensor(slot.tensor).held;
        };
        if (!node.module->isWrapper())
            modes[node.path] = std::ranges::none_of(node.module->tensors, isHeld);
    }
    network.setProgram(network.program().rewritten({.modes = modes}));
    for (TensorId id = 0; id < network.tensorCount(); ++id) {
        if (TensorEntry& entry = network.tensor(id);
            entry.isParameter() && entry.requiresGrad && entry.value.isDifferentiable())
            entry.value = Tensor(entry.value.torch().detach().requires_grad_());
    }
    return network;
}

class Scale {
public:
    Scale(const Network& network, NamedTensors example, Precision precision,
          const Progress& progress)
        : m_network(inTraining(network))
        , m_example(std::move(example))
        , m_run{.precision = precision, .followsModeSteps = true, .withGradients = true}
        , m_executor(ir::compile(m_network, m_run, ir::Use::Exact), m_run)
        , m_progress(progress)
    {
    }

    Kept weigh(int64_t rows, std::optional<int64_t> length) const
    {
        NamedTensors inputs = rowsOf(m_example, m_example.front().value.shape().at(0), 0, rows);
        for (NamedTensor& input : inputs) {
            if (const at::Tensor& value = input.value.torch();
                length && value.dim() == 2 && !value.is_floating_point())
                input.value =
                    Tensor(value.index_select(1, at::arange(*length).remainder(value.size(1))));
        }
        Strings warnings;
        const std::vector<Tensor> bound = bindInputs(m_network, inputs, warnings);
        const c10::AutoGradMode gradMode(true);
        const SavedMemory saved;
        Kept kept;
        const at::Tensor loss = [&] {
            const NamedTensors outputs = m_executor.run(bound, {.progress = {m_progress.stop}});
            const auto reading = ScoreReading::of(m_network, outputs);
            const at::Tensor scores =
                outputs.at(reading ? reading->output() : 0).value.torch().to(at::kFloat);
            kept.scores = scores.requires_grad() ? 2 * double(scores.nbytes()) : 0;
            return scores.log_softmax(-1).sum();
        }();
        kept.activations = double(saved.bytes(m_network));
        return kept;
    }

    /// At a batch size, and then at a length, that are too large to run.
    Kept scaled(double rows, std::optional<int64_t> length) const
    {
        if (const int64_t recorded = RowLimits(m_network).recorded; recorded > 0) {
            Kept kept;
            kept.add(weigh(recorded, length), rows / double(recorded));
            return kept;
        }
        Kept kept;
        kept.add(weigh(2, length), 3 - rows);
        kept.add(weigh(3, length), rows - 2);
        return kept;
    }

private:
    Network m_network;
    NamedTensors m_example;
    RunOptions m_run;
    ir::Executor m_executor;
    const Progress& m_progress;
};

/// The `lora` step adds each adapter to its weight, and autograd keeps the sums, which PEFT never
/// makes. Under autocast they stand for the copies of the weights that PEFT has too.
int64_t adaptedWeightBytes(const Network& network, const Scale& scale, Precision precision,
                           std::optional<int64_t> length)
{
    const std::vector<Adapter> adapters = findAdapters(network);
    const auto own =
        std::ranges::find_if(adapters, [](const Adapter& one) { return one.alpha.has_value(); });
    if (own == adapters.end())
        return 0;
    const bool isCopiedAnyway =
        reducedTypeOf(precision) && network.tensor(own->base).value.dtype() == "float32";
    return isCopiedAnyway ? 0 : int64_t(scale.scaled(0, length).activations);
}

} // namespace

std::vector<std::pair<std::string, int64_t>> MemoryEstimate::parts() const
{
    std::vector<std::pair<std::string, int64_t>> all = {
        {"Weights", weights}, {"Gradients", gradients}, {"Optimiser", optimiser}};
    if (activations)
        all.insert(all.end(), {{"Activations", *activations}, {"Gradients of the scores", scores}});
    return all;
}

std::string MemoryEstimate::scope(const TrainingSetup& setup) const
{
    if (!activations)
        return "without activations, which take a forward pass and an example input";
    return concat("for ", counted(setup.batchSize, "sample"),
                  length ? " of " + counted(*length, "token") : "",
                  length.value_or(setup.length) < setup.length ? ", the most that the model takes"
                                                               : "");
}

MemoryEstimate estimateTraining(const Network& network, const TrainingSetup& setup,
                                const Progress& progress)
{
    if (setup.batchSize < 1 || setup.length < 1)
        fail("the batch size and the length must be at least 1");
    MemoryEstimate estimate;
    countTensors(network, setup.optimiser, estimate);
    const std::optional<ExampleInput> example =
        network.isRunnable() ? exampleInput(network) : std::nullopt;
    if (!example || example->tensors.empty())
        return estimate;

    int64_t shortest = 0;
    if (!tokenIdsIn(example->tensors).empty() && takesText(network, {})) {
        const TextInputs inputs(network);
        estimate.length = std::clamp(setup.length, inputs.shortest, inputs.longest);
        shortest = inputs.longest > inputs.shortest + 4 ? std::max<int64_t>(2, inputs.shortest) : 0;
    }
    const Scale scale(network, example->tensors, setup.precision, progress);
    const auto rows = double(setup.batchSize);
    Kept kept = shortest > 0 ? Kept() : scale.scaled(rows, std::nullopt);
    // The parabola through three lengths, in Lagrange's form.
    const auto beyond = double(estimate.length.value_or(0) - shortest);
    const std::array factors = {(beyond - 1) * (beyond - 2) / 2, beyond * (2 - beyond),
                                beyond * (beyond - 1) / 2};
    for (int64_t step = 0; shortest > 0 && step < 3; ++step)
        kept.add(scale.scaled(rows, shortest + step), factors.at(step));
    estimate.activations = std::llround(kept.activations)
        - adaptedWeightBytes(network, scale, setup.precision,
                             shortest > 0 ? std::optional(shortest) : std::nullopt);
    estimate.scores = std::llround(kept.scores);
    return estimate;
}

} // namespace moduscope
