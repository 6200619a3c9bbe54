#include "model/tuning/trainee.h"

#include "model/core/torch_types.h"
#include "model/inspect/roles.h"
#include "model/runtime/batch_rows.h"
#include "model/runtime/inputs.h"
#include "model/runtime/residency.h"
#include "model/runtime/runner.h"
#include "model/runtime/transfer.h"
#include "model/tuning/saved_memory.h"
#include "model/tuning/timeline.h"

#include <ATen/ops/where.h>
#include <c10/core/GradMode.h>

#include <ATen/TensorOperators.h>
#include <algorithm>

namespace moduscope {
namespace {

bool isTrainable(const TensorEntry& entry)
{
    return entry.isParameter() && entry.requiresGrad && entry.value.isDifferentiable();
}

bool hasStatistics(const Module& module)
{
    return std::ranges::any_of(module.tensors, isStatistic, &Module::Slot::name);
}

/// By path, whether a module is in train mode.
std::map<std::string, bool> modesFor(const Network& network, bool dropout, bool updatesStatistics)
{
    const Timeline timeline(network);
    std::optional<SiteId> first;
    for (const Outline::TensorName& name : network.outline().tensorNames()) {
        const SiteId use = timeline.firstUses[name.tensor];
        if (isTrainable(network.tensor(name.tensor)) && use != Timeline::never)
            first = std::min(use, first.value_or(use));
    }
    const auto isHeld = [&](const Module::Slot& slot) { return network.tensor(slot.tensor).held; };
    std::map<std::string, bool> modes;
    for (const Outline::Node& node : network.outline().nodes()) {
        const Module& module = *node.module;
        if (module.isWrapper())
            continue;
        const bool isInPrefix =
            !module.sites.empty() && timeline.ends[module.sites.back()] < first.value_or(0);
        modes[node.path] = !isInPrefix
            && (hasStatistics(module)
                    ? updatesStatistics && std::ranges::none_of(module.tensors, isHeld)
                    : dropout);
    }
    return modes;
}

} // namespace

Trainee::Trainee(const Network& network, const Dataset& data, const Batch& first,
                 const TuningOptions& options, const Progress& progress)
    : m_original(network)
    , m_network(network)
    , m_mergedClasses(data.mergedClasses())
    , m_scores(network, data)
    , m_ids(network, options.run.device)
{
    // Only the exact graph's errors name the module, so it sees the data first.
    const RowLimits limits(network);
    Runner runner(network, options.run);
    runner.run(rowsOf(first.inputs, std::ssize(first.samples), 0, limits.recorded + 1),
               {progress.stop});
    const bool isFixed = runner.needsRecordedSize();
    m_leastRows = isFixed ? limits.recorded : limits.least;
    m_mostRows = isFixed ? limits.recorded : limits.most;
    // The logits of a whole batch of long windows would take tens of gigabytes.
    if (constexpr int64_t mostTokens = 1024; data.hasTokensAsClasses())
        m_mostRows = std::clamp(mostTokens / first.labels.shape().back(),
                                std::max<int64_t>(1, m_leastRows), m_mostRows);

    const auto setModes = [&](bool updatesStatistics) {
        auto modes = modesFor(network, options.dropout, updatesStatistics);
        m_network.setProgram(network.program().rewritten({.modes = modes}));
        return modes;
    };
    const auto wouldUpdate = [&, modes = modesFor(network, false, true)] {
        return std::ranges::any_of(modes, [](const auto& mode) { return mode.second; });
    };
    // The statistics of a few samples, or of padding, are of no use.
    const bool batchesAreWhole = !isFixed || limits.recorded == options.batchSize;
    const auto modes = setModes(batchesAreWhole);
    if (!batchesAreWhole)
        warn(concat("The model works only with the batch size that it was saved with, ",
                    limits.recorded, ", so gradients were added up over batches of that size",
                    wouldUpdate() ? " and all normalisation statistics were held." : "."));

    // A head that is tied to the embeddings goes by their name, which comes first.
    const auto isInHead = [&, parts = findHead(network)](size_t owner) {
        return std::ranges::any_of(parts, [&](size_t node) {
            return node <= owner && owner < network.outline().nodes()[node].end;
        });
    };
    std::vector<Tensor> body;
    std::vector<Tensor> head;
    std::vector<Tensor> changing;
    std::vector<bool> isDone(network.tensorCount());
    for (const Outline::TensorName& name : network.outline().tensorNames()) {
        if (isDone[name.tensor])
            continue;
        isDone[name.tensor] = true;
        TensorEntry& entry = m_network.tensor(name.tensor);
        const bool changes = isTrainable(entry)
            || (isStatistic(name.name) && modes.at(network.outline().nodes()[name.owner].path));
        const at::Tensor shared =
            resident(entry.value.torch(), at::Device(options.run.device.name)).detach();
        entry.value =
            Tensor((changes ? shared.clone() : shared).requires_grad_(isTrainable(entry)));
        if (isTrainable(entry))
            (isInHead(name.owner) ? head : body).push_back(entry.value);
        if (changes) {
            m_changing.push_back(name.tensor);
            changing.push_back(entry.value);
        }
    }
    m_optimiser = std::make_unique<Optimiser>(body, head, options);
    try {
        m_graphs.emplace(m_network, options.run, changing);
    } catch (const std::exception& exception) {
        m_isDivided = false;
        setModes(false);
        m_graphs.emplace(m_network, options.run);
        warn(concat("Every step ran the whole model",
                    wouldUpdate() ? ", with all normalisation statistics held" : "", ", as ",
                    toError(exception).what(), '.'));
    }
}

void Trainee::warn(const std::string& warning)
{
    if (std::ranges::count(m_warnings, warning) == 0)
        m_warnings.push_back(warning);
}

void Trainee::prepare(const Batch& batch, const Tensor& labels, Pieces& pieces,
                      const Progress& progress)
{
    const int64_t rows = labels.shape().front();
    const int64_t size = std::clamp(rows, m_leastRows, m_mostRows);
    for (int64_t first = 0; first < rows; first += size) {
        Strings warnings;
        const std::vector<Tensor> inputs =
            bindInputs(m_network, rowsOf(batch.inputs, rows, first, size), warnings);
        for (const std::string& warning : warnings)
            warn(warning);
        m_ids.check(inputs);
        pieces.push_back({m_graphs->runPrefix(inputs, progress),
                          rowsOf({{"labels", labels}}, rows, first, size).front().value,
                          std::min(size, rows - first)});
    }
}

Tensor Trainee::lossOf(const Piece& piece, int64_t& count, const Progress& progress)
{
    const Scored scored = m_scores.find(m_graphs->runRest(piece.start, progress), piece.labels);
    const at::Tensor scores = scored.scores.torch().narrow(0, 0, piece.rows).flatten(0, 1);
    const at::Tensor labels = scored.labels.torch().narrow(0, 0, piece.rows).flatten();
    const int64_t classes = scores.size(1);
    if (const auto highest = labels.max().item<int64_t>(); highest >= classes)
        fail("it has the label ", highest, ", but the model has only ", classes,
             " classes. Give the model a new head first");
    if (!scores.requires_grad())
        fail("no trainable parameter affects the model's scores; unfreeze its head");
    count += labels.ne(ignoredLabel).sum().item<int64_t>();

    const at::Tensor logs = logLikelihoods(Tensor(scores), scored.kind).torch();
    const at::Tensor truth = upload(labels, scores.device()).unsqueeze(1);
    const at::Tensor known = truth.clamp_min(0);
    at::Tensor right = logs.gather(1, known);
    if (!m_mergedClasses.empty()) {
        while (std::ssize(m_mergedClasses) < classes)
            m_mergedClasses.push_back(std::ssize(m_mergedClasses));
        const at::Tensor merged =
            Tensor::fromIntegers(m_mergedClasses).torch().narrow(0, 0, classes).to(logs.device());
        right = logs.masked_fill(merged.ne(known), -std::numeric_limits<float>::infinity())
                    .logsumexp(1, true);
    }
    return Tensor(right.masked_fill(truth.eq(ignoredLabel), 0).sum().neg());
}

std::optional<double> Trainee::step(const Pieces& pieces, const Progress& progress,
                                    int64_t* savedBytes)
{
    const c10::AutoGradMode gradMode(true);
    // Labels are counted only as they come, so this stands in until then.
    int64_t expected = 0;
    for (const Piece& piece : pieces)
        expected += piece.labels.elementCount();
    int64_t count = 0;
    at::Tensor total;
    for (const Piece& piece : pieces) {
        std::optional<SavedMemory> saved;
        if (savedBytes != nullptr)
            saved.emplace();
        const at::Tensor loss = lossOf(piece, count, progress).torch();
        if (savedBytes != nullptr)
            *savedBytes += saved->bytes(m_network) * piece.rows / piece.labels.shape().front();
        saved.reset();
        m_optimiser->add(Tensor(loss / expected));
        total = total.defined() ? total + loss.detach() : loss.detach();
    }
    if (count == 0)
        return std::nullopt;
    m_optimiser->step(double(expected) / double(count));
    return total.item<double>() / double(count);
}

NamedTensors Trainee::changedTensors() const
{
    NamedTensors changed;
    for (const TensorId id : m_changing) {
        const Tensor value(m_network.tensor(id).value.torch().detach().cpu());
        if (!value.identicalTo(m_original.tensor(id).value))
            changed.push_back({m_network.outline().namesOf(id).front(), value});
    }
    return changed;
}

} // namespace moduscope
