#include "model/tuning/fine_tuning.h"

#include "model/data/batch_reader.h"
#include "model/data/upload.h"
#include "model/graph/program.h"
#include "model/graph/traits.h"
#include "model/inspect/roles.h"
#include "model/runtime/executor.h"
#include "model/runtime/fallback.h"
#include "model/runtime/page_keeper.h"
#include "model/tuning/trainee.h"

#include <ATen/Context.h>

#include <algorithm>
#include <chrono>
#include <iomanip>
#include <numeric>

namespace moduscope {
namespace {

using Samples = std::vector<int64_t>;

double usualHeadRate(OptimiserKind optimiser)
{
    return optimiser == OptimiserKind::Sgd ? 1e-2 : 1e-3;
}

/// Whether the last fifth of the steps has gained on the one before, with much left to gain.
bool isStillFalling(const std::vector<double>& losses)
{
    const auto fifth = std::ssize(losses) / 5;
    const auto sumOf = [&](auto first) { return std::accumulate(first, first + fifth, 0.0); };
    const double last = sumOf(losses.end() - fifth);
    return fifth >= 4 && last < 0.95 * sumOf(losses.end() - 2 * fifth)
        && last > sumOf(losses.begin()) / 3;
}

TuningOptions completed(TuningOptions options, const Network& network)
{
    const auto isAmount = [](double value) { return std::isfinite(value) && value >= 0; };
    if (!isAmount(options.learningRate) || !isAmount(options.headRate)
        || !isAmount(options.weightDecay.value_or(0)) || !isAmount(options.momentum))
        fail("the learning rate, the weight decay and the momentum must be 0 or more");
    if (options.batchSize < 1 || (options.epochs < 1 && options.steps < 1))
        fail("the batch size and the number of epochs must be at least 1");
    if (options.learningRate == 0) {
        options.learningRate = usualLearningRate(network, options.optimiser);
        // A new head that learnt more slowly in the larger plan would make that plan look worse.
        options.headRate = usualHeadRate(options.optimiser);
    }
    if (options.headRate == 0)
        options.headRate = options.learningRate;
    if (!options.weightDecay)
        options.weightDecay = options.optimiser == OptimiserKind::AdamW ? 0.01 : 0;
    return options;
}

std::vector<Samples> batchesOf(Samples samples, const TuningOptions& options)
{
    shuffle(samples, options.split.seed + 1);
    std::vector<Samples> batches;
    for (size_t i = 0; i < samples.size(); ++i) {
        // BatchNorm cannot train on one sample, so a last one joins the batch before it.
        const bool isLone = i > 0 && i + 1 == samples.size() && options.batchSize > 1;
        if (i % options.batchSize == 0 && !isLone)
            batches.emplace_back();
        batches.back().push_back(samples[i]);
    }
    return batches;
}

Samples orderOf(int64_t batches, const TuningOptions& options)
{
    const int64_t steps = options.steps > 0 ? options.steps : options.epochs * batches;
    Samples order;
    for (uint32_t epoch = 0; std::ssize(order) < steps; ++epoch) {
        Samples indices(batches);
        std::iota(indices.begin(), indices.end(), 0);
        shuffle(indices, options.split.seed + 2 + epoch);
        order.insert(order.end(), indices.begin(), indices.end());
    }
    order.resize(steps);
    return order;
}

class Loop {
public:
    Loop(const Network& network, const Dataset& data, Tuning& tuning, const Progress& progress)
        : m_network(network)
        , m_data(data)
        , m_tuning(tuning)
        , m_progress(progress)
        , m_kept(tuning.batches.size())
        , m_room(tuning.options.cacheBudget)
    {
    }

    void run(const StepWatcher& onStep)
    {
        const PageKeeper pages;
        const Samples planned = std::exchange(m_tuning.order, {});
        m_progress.advance(0, std::ssize(planned));
        for (int64_t step = 1; step <= std::ssize(planned); ++step) {
            const int64_t index = planned[step - 1];
            const Trainee::Pieces pieces = piecesOf(index);
            // Every step, as other threads draw from the same generator.
            at::manual_seed(uint64_t{m_tuning.options.split.seed} * 1'000'003 + step);
            if (const auto loss =
                    pieces.empty() ? std::nullopt : m_trainee->step(pieces, m_progress)) {
                if (!std::isfinite(*loss))
                    failOnLoss(step);
                m_tuning.order.push_back(index);
                m_tuning.losses.push_back(*loss);
                if (onStep)
                    onStep(step, std::ssize(planned), *loss);
            }
            m_progress.advance(step, std::ssize(planned));
        }
        finish(std::ssize(planned));
    }

private:
    Trainee::Pieces piecesOf(int64_t index)
    {
        if (!m_kept[index].empty()) {
            m_tuning.cachedSteps += m_trainee->isDivided() ? 1 : 0;
            return m_kept[index];
        }
        Trainee::Pieces pieces;
        for (std::span rest = std::as_const(m_tuning.batches[index]); !rest.empty();) {
            const Batch batch = readFor(m_tuning.options.run.device, m_data, rest);
            rest = rest.subspan(batch.samples.size() + batch.unreadable.size());
            m_unreadable.insert(batch.unreadable.begin(), batch.unreadable.end());
            if (batch.samples.empty())
                continue;
            if (!m_trainee)
                m_trainee.emplace(m_network, m_data, batch, m_tuning.options, m_progress);
            m_trainee->prepare(batch, labelsOf(batch, m_data), pieces, m_progress);
        }
        int64_t bytes = 0;
        for (const Trainee::Piece& piece : pieces)
            bytes +=
                ir::bytesOf(c10::ivalue::Tuple::create(piece.start)) + piece.labels.byteCount();
        if (bytes <= m_room) {
            m_room -= bytes;
            m_kept[index] = pieces;
        }
        return pieces;
    }

    [[noreturn]] void failOnLoss(int64_t step) const
    {
        fail("the loss became NaN or infinite at step ", step,
             ", so the trial was stopped and the "
             "model is as it was. ",
             m_tuning.losses.empty()
                 ? "The model gives that before any training: look for NaN in its weights and in "
                   "the data"
                 : concat("Try a learning rate below ", m_tuning.options.learningRate));
    }

    void finish(int64_t steps)
    {
        reportUnreadable({m_unreadable.begin(), m_unreadable.end()},
                         std::ssize(m_tuning.split.training), m_tuning.warnings);
        if (m_tuning.losses.empty())
            fail("no training sample has a label that counts");
        m_tuning.tensors = {m_trainee->changedTensors(), m_data, m_tuning.split.training,
                            m_progress};
        for (const NamedTensor& tensor : m_tuning.tensors.values) {
            if (!tensor.value.torch().isfinite().all().item<bool>())
                failOnLoss(steps);
        }
        if (m_tuning.tensors.values.empty())
            fail("the trial changed no weight; raise the learning rate");
        std::ranges::copy(m_trainee->warnings(), std::back_inserter(m_tuning.warnings));
        if (isStillFalling(m_tuning.losses))
            m_tuning.notes.emplace_back("The loss was still falling, so a longer trial or a higher "
                                        "learning rate would do better.");
    }

    const Network& m_network;
    const Dataset& m_data;
    Tuning& m_tuning;
    const Progress& m_progress;
    std::optional<Trainee> m_trainee;
    /// By batch.
    std::vector<Trainee::Pieces> m_kept;
    int64_t m_room;
    std::set<std::string> m_unreadable;
};

} // namespace

OptimiserKind optimiserNamed(std::string_view name)
{
    for (const OptimiserKind kind : {OptimiserKind::AdamW, OptimiserKind::Sgd}) {
        if (lowercase(name) == optimiserName(kind))
            return kind;
    }
    fail("unknown optimiser ", inQuotes(name), "; use adamw or sgd");
}

std::string_view optimiserName(OptimiserKind kind)
{
    return kind == OptimiserKind::AdamW ? "adamw" : "sgd";
}

double usualLearningRate(const Network& network, OptimiserKind optimiser)
{
    constexpr int64_t few = 1'000'000;
    const int64_t trainable = network.countParameters().trainable;
    int64_t inHead = 0;
    for (const size_t node : findHead(network))
        inHead += network.countParameters(node).trainable;
    // Pretrained transformers lose what they know at the rate that suits convolutional networks.
    const bool hasBatchNorm = std::ranges::any_of(network.outline().tensorNames(), isStatistic,
                                                  &Outline::TensorName::name);
    if (trainable < few || trainable == inHead || hasBatchNorm)
        return usualHeadRate(optimiser);
    return optimiser == OptimiserKind::Sgd ? 1e-3 : 1e-4;
}

std::string Tuning::summary() const
{
    return concat(
        "Trained ", counted(trainableParameters, "parameter"), " for ",
        counted(std::ssize(losses), "step"), " of ",
        options.optimiser == OptimiserKind::AdamW ? "AdamW" : "SGD", " at ", options.learningRate,
        options.headRate == options.learningRate ? ""
                                                 : concat(" (the head at ", options.headRate, ')'),
        ", in ", std::fixed, std::setprecision(1), seconds, " s.");
}

std::string lostRegularisers(const Network& network)
{
    const Listing& listing = network.program().listing();
    const bool isScripted = listing.inputs.empty() || !listing.inputs.front().recordedShape;
    if (isScripted || listing.recordedInTraining)
        return concat(
            "The file was ", isScripted ? "scripted" : "recorded in train mode",
            ", so it has kept its dropout and DropPath. A trial does not augment the data.");
    const bool hasDropout = std::ranges::any_of(
        listing.sites, [](const Site& site) { return hasTrait(site.op, Trait::Dropout); });
    return concat(
        "The file was recorded in eval mode, so it has lost any DropPath (stochastic depth) "
        "and attention dropout that the model had; ",
        hasDropout ? "its plain dropout remains" : "it has no plain dropout either",
        ". A trial does not augment the data.");
}

Tuning fineTune(const Network& network, const Dataset& data, const TuningOptions& options,
                const Progress& progress, const StepWatcher& onStep)
{
    network.requireRunnable();
    Tuning tuning{.options = completed(options, network),
                  .trainableParameters = network.countParameters().trainable,
                  .notes = {lostRegularisers(network)}};
    if (tuning.trainableParameters == 0)
        fail(network.origin().fileName(), ": nothing is trainable, as ",
             network.countParameters().total == 0
                 ? "the model has no parameters"
                 : "every parameter is frozen. Unfreeze the modules to train, such as the head");

    const auto start = std::chrono::steady_clock::now();
    inContext(data.path().string(), [&] {
        if (!data.obstacle().empty())
            fail(data.obstacle(), ". For other classes than the model's, give it a new head first");
        tuning.split = stratifiedSplit(data, options.split);
    });
    askAboutBetterOrder(network, data, options.run, progress);
    inContext(data.path().string(), [&] {
        tuning.batches = batchesOf(tuning.split.training, options);
        const auto train = [&](const RunOptions& run) {
            tuning.options.run = run;
            tuning.order = orderOf(std::ssize(tuning.batches), options);
            tuning.losses.clear();
            tuning.cachedSteps = 0;
            Loop(network, data, tuning, progress).run(onStep);
        };
        runWithFallback(network, options.run, tuning.warnings, train, [&](const Error& error) {
            return tuning.losses.empty() || isOutOfMemory(error);
        });
    });
    tuning.seconds =
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();

    Network tuned = network;
    for (const NamedTensor& tensor : tuning.tensors.values)
        tuned.tensor(network.outline().findTensor(tensor.name).value()).value = tensor.value;
    progress.announce("Evaluating the held-out samples");
    tuning.heldOut = evaluateWith(tuned, data,
                                  {.run = options.run,
                                   .keepsScores = true,
                                   .checksClassOrder = false,
                                   .samples = tuning.split.heldOut},
                                  progress);
    return tuning;
}

} // namespace moduscope
