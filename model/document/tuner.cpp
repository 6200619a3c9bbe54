#include "model/document/tuner.h"

#include "model/document/convert.h"
#include "model/document/short_count.h"
#include "model/transforms/presets.h"
#include "model/transforms/transform.h"

#include <QDeadlineTimer>

#include <algorithm>
#include <utility>

namespace moduscope {
namespace {

Network withOnlyTheHeadTrainable(Network network, const Progress& progress, Strings& warnings)
{
    const PresetSteps preset = stepsFor(Preset::AllButHead, network);
    for (const Step& step : preset.steps)
        network = applyStep(network, step, progress).network;
    warnings = preset.warnings;
    return network;
}

QString titleOf(const Tuning& tuning, TrialScope scope)
{
    const TuningOptions& options = tuning.options;
    const QString title =
        Tuner::tr("%1 trainable, %2 of %3 at %4")
            .arg(shortCount(tuning.trainableParameters),
                 toQt(options.steps > 0 ? counted(options.steps, "step")
                                        : counted(options.epochs, "epoch")),
                 optimiserTitle(options.optimiser), QString::number(options.learningRate));
    return scope == TrialScope::HeadOnly ? Tuner::tr("head only, %1").arg(title) : title;
}

Tuner::ResultPtr trialOf(const TrialRequest& request, const Progress& progress)
{
    constexpr int pauseMs = 100;
    std::vector<double> held;
    QDeadlineTimer pause(0);
    const auto onStep = [&](int64_t step, int64_t steps, double loss) {
        held.push_back(loss);
        if (step < steps && !pause.hasExpired())
            return;
        pause.setRemainingTime(pauseMs);
        request.report({std::exchange(held, {}), steps});
    };

    Strings warnings;
    const Network start = request.scope == TrialScope::HeadOnly
        ? withOnlyTheHeadTrainable(*request.network, progress, warnings)
        : *request.network;
    const auto data = correctedData(request.decisions, request.dataset, progress);
    auto tuning =
        std::make_shared<Tuning>(fineTune(start, *data, request.options, progress, onStep));
    Recipe keep;
    try {
        keep = {stepToSet(std::exchange(tuning->tensors, {}), request.weightsFile)};
    } catch (const Error& error) { // a full disk must not cost the result
        warnings.push_back(concat("The tuned weights could not be written: ", error.what()));
    }
    std::ranges::copy(warnings, std::back_inserter(tuning->warnings));

    // The evaluator corrects each run itself, and so can also undo that.
    auto run = std::make_shared<EvaluationResult>(
        withoutCorrections(std::exchange(tuning->heldOut, {}), *data));
    run->setSubject(request.network, request.steps, request.dataset, request.dataOptions);
    run->trial = titleOf(*tuning, request.scope);
    run->tunedFile = request.weightsFile;
    return std::make_shared<TuningTrial>(TuningTrial{run, tuning, keep});
}

} // namespace

QString optimiserTitle(OptimiserKind kind)
{
    return kind == OptimiserKind::AdamW ? "AdamW" : "SGD";
}

Tuner::Tuner(Document& document, DataSource& data, Evaluator& evaluator, Jobs& jobs,
             Reporter& reporter, ScratchFolder& scratch)
    : Analysis(jobs, trialOf, Jobs::Lane::Long)
    , m_document(document)
    , m_data(data)
    , m_evaluator(evaluator)
    , m_reporter(reporter)
    , m_scratch(scratch)
{
    connect(&document, &Document::opened, this, [this] {
        restore({});
        reset();
    });
    connect(&document, &Document::edited, this, &Tuner::changed);
    connect(&data, &DataSource::datasetChanged, this, &Tuner::changed);
    connect(&evaluator, &Evaluator::runsChanged, this, [this] {
        const auto isRemoved = [this](const TuningTrial& trial) {
            return std::ranges::count(m_evaluator.runs(), trial.run, uncorrected) == 0;
        };
        if (std::erase_if(m_trials, isRemoved) > 0)
            emit trialsChanged();
    });
}

void Tuner::reset()
{
    m_losses.clear();
    m_plannedSteps = 0;
    clear();
    emit lossesChanged();
}

void Tuner::restore(std::vector<TuningTrial> trials)
{
    m_trials = std::move(trials);
    emit trialsChanged();
}

void Tuner::start(const TuningOptions& options, TrialScope scope)
{
    m_data.afterChanges([this, options, scope] {
        if (m_evaluator.canStart())
            startNow(options, scope);
    });
}

void Tuner::cancel()
{
    if (!isRunning())
        return;
    reset();
    emit m_reporter.done(tr("The trial was cancelled."), {});
}

void Tuner::startNow(TuningOptions options, TrialScope scope)
{
    reset();
    options.run = m_data.runOptions();
    options.cacheBudget = m_evaluator.cache().budget();
    const auto report = relay<TrialRequest::Losses>([this](const TrialRequest::Losses& losses) {
        std::ranges::copy(losses.latest, std::back_inserter(m_losses));
        m_plannedSteps = losses.plannedSteps;
        emit lossesChanged();
    });
    run({m_document.network(), toQt(m_document.history().captions()), m_data.dataset(),
         m_data.options(), m_evaluator.decisions(), options, scope,
         m_scratch.newFile("tuned", ".safetensors"), report},
        tr("Fine-tuning"));
}

void Tuner::ended(const Outcome<ResultPtr>& outcome)
{
    if (outcome.problem)
        return; // the curve stays, as it may show a loss that ran away
    reset();
    if (!outcome.value) {
        m_reporter.reportUnfinished(tr("The trial"), outcome);
        return;
    }
    // Nothing else has seen the run yet, and the evaluator gives it its number.
    m_evaluator.adopt(std::const_pointer_cast<EvaluationResult>((*outcome.value)->run));
    m_trials.push_back(**outcome.value);
    emit trialsChanged();
}

QString Tuner::obstacleToKeeping(const TuningTrial& trial) const
{
    const EvaluationResult& run = *trial.run;
    if (trial.keep.empty())
        return tr("Its weights could not be written.");
    if (m_evaluator.isInModel(run))
        return tr("Its weights are in the model. Undo takes them out again.");
    if (run.isNetworkLost)
        return tr("The project's steps no longer give the model that this trial began with.");
    return run.network->computesSameAs(*m_document.network())
        ? QString()
        : tr("The model has changed since this trial began. Undo that to keep its weights.");
}

void Tuner::keep(const TuningTrial& trial)
{
    m_document.afterEdits([this, trial] {
        if (const QString obstacle = obstacleToKeeping(trial); obstacle.isEmpty())
            m_document.apply(trial.keep);
        else
            emit m_reporter.done(obstacle, {});
    });
}

void Tuner::discard(const TuningTrial& trial)
{
    m_evaluator.remove(RunPtr(trial.run));
}

} // namespace moduscope
