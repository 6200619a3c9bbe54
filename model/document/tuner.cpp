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

using Finished = std::pair<std::shared_ptr<EvaluationResult>, std::shared_ptr<const Tuning>>;

Network withOnlyTheHeadTrainable(Network network, const Progress& progress, Strings& warnings)
{
    const PresetSteps preset = stepsFor(Preset::AllButHead, network);
    for (const Step& step : preset.steps)
        network = applyStep(network, step, progress).network;
    warnings = preset.warnings;
    return network;
}

QString titleOf(const Tuning& tuning, Tuner::Scope scope)
{
    const TuningOptions& options = tuning.options;
    const QString title =
        Tuner::tr("%1 trainable, %2 of %3 at %4")
            .arg(shortCount(tuning.trainableParameters),
                 toQt(options.steps > 0 ? counted(options.steps, "step")
                                        : counted(options.epochs, "epoch")),
                 optimiserTitle(options.optimiser), QString::number(options.learningRate));
    return scope == Tuner::Scope::HeadOnly ? Tuner::tr("head only, %1").arg(title) : title;
}

} // namespace

QString optimiserTitle(OptimiserKind kind)
{
    return kind == OptimiserKind::AdamW ? "AdamW" : "SGD";
}

Tuner::Tuner(Document& document, DataSource& data, Evaluator& evaluator, Jobs& jobs,
             Reporter& reporter, ScratchFolder& scratch)
    : m_document(document)
    , m_data(data)
    , m_evaluator(evaluator)
    , m_jobs(jobs)
    , m_reporter(reporter)
    , m_scratch(scratch)
{
    connect(&document, &Document::opened, this, [this] {
        reset();
        m_writing.drop();
        m_trials.clear();
        emit trialsChanged();
        emit stateChanged();
    });
    connect(&document, &Document::edited, this, &Tuner::stateChanged);
    connect(&data, &DataSource::datasetChanged, this, &Tuner::stateChanged);
    connect(&evaluator, &Evaluator::runsChanged, this, [this] {
        const auto isRemoved = [this](const TuningTrial& trial) {
            return std::ranges::count(m_evaluator.runs(), trial.run) == 0;
        };
        if (std::erase_if(m_trials, isRemoved) > 0)
            emit trialsChanged();
    });
}

void Tuner::reset()
{
    m_job.drop();
    m_ticket.reset();
    m_losses.clear();
    m_plannedSteps = 0;
    m_problem.reset();
    emit lossesChanged();
}

void Tuner::start(const TuningOptions& options, Scope scope)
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
    emit stateChanged();
}

StepWatcher Tuner::watcher()
{
    m_ticket = std::make_shared<bool>();
    // By way of `jobs`, which outlives its workers, as this object need not.
    return [this, jobs = &m_jobs, ticket = std::weak_ptr(m_ticket), held = std::vector<double>(),
            pause = QDeadlineTimer(0)](int64_t step, int64_t steps, double loss) mutable {
        constexpr int pauseMs = 100;
        held.push_back(loss);
        if (step < steps && !pause.hasExpired())
            return;
        pause.setRemainingTime(pauseMs);
        QMetaObject::invokeMethod(jobs, [this, ticket, steps, losses = std::exchange(held, {})] {
            if (ticket.expired())
                return;
            m_losses.insert(m_losses.end(), losses.begin(), losses.end());
            m_plannedSteps = steps;
            emit lossesChanged();
        });
    };
}

void Tuner::startNow(TuningOptions options, Scope scope)
{
    reset();
    options.run = m_data.runOptions();
    options.cacheBudget = m_evaluator.cache().budget();
    const auto work = [network = m_document.network(), data = m_data.dataset(), options, scope,
                       reading = m_data.options(), steps = toQt(m_document.history().captions()),
                       onStep = watcher()](const Progress& progress) {
        Strings warnings;
        const Network start = scope == Scope::HeadOnly
            ? withOnlyTheHeadTrainable(*network, progress, warnings)
            : *network;
        auto tuning = std::make_shared<Tuning>(fineTune(start, *data, options, progress, onStep));
        std::ranges::copy(warnings, std::back_inserter(tuning->warnings));
        auto run = std::make_shared<EvaluationResult>(std::move(tuning->heldOut));
        run->setSubject(network, steps, data, reading);
        run->trial = titleOf(*tuning, scope);
        return Finished(run, tuning);
    };
    const auto finished = [this](const Outcome<Finished>& outcome) {
        if (outcome.value) {
            const auto& [run, tuning] = *outcome.value;
            reset();
            run->tunedFile = m_scratch.newFile(QString("trial-%1").arg(m_evaluator.nextNumber()),
                                               ".safetensors");
            m_evaluator.adopt(run);
            m_trials.push_back({run, tuning});
            emit trialsChanged();
        } else if (outcome.problem) {
            m_problem = outcome.problem; // the curve stays, as it may show a loss that ran away
        } else {
            reset();
            m_reporter.reportUnfinished(tr("The trial"), outcome);
        }
        emit stateChanged();
    };
    m_job.start(m_jobs, Jobs::Lane::Long, tr("Fine-tuning"), work, finished);
    emit stateChanged();
}

QString Tuner::obstacleToKeeping(const EvaluationResult& run) const
{
    if (run.network->computesSameAs(*m_document.network()))
        return {};
    return m_evaluator.isInModel(run)
        ? tr("Its weights are in the model. Undo takes them out again.")
        : tr("The model has changed since this trial began. Undo that to keep its weights.");
}

void Tuner::keep(const TuningTrial& trial)
{
    if (trial.step) {
        apply(trial.run, *trial.step);
        return;
    }
    if (m_writing.isRunning())
        return; // whichever is kept first rules the other out
    const auto work = [tuning = trial.tuning, file = trial.run->tunedFile](const Progress&) {
        return stepToSet(tuning->tensors, file);
    };
    const auto finished = [this, run = trial.run](const Outcome<Step>& outcome) {
        if (!outcome.value) {
            m_reporter.reportUnfinished(tr("Keeping the weights"), outcome);
            return;
        }
        if (const auto held = std::ranges::find(m_trials, run, &TuningTrial::run);
            held != m_trials.end())
            held->step = outcome.value;
        apply(run, *outcome.value);
    };
    // Like the edit that it leads to, it must not wait for another trial to end.
    m_writing.start(m_jobs, Jobs::Lane::Quick, tr("Writing the weights"), work, finished);
}

void Tuner::apply(const RunPtr& run, const Step& step)
{
    m_document.afterEdits([this, run, step] {
        if (const QString obstacle = obstacleToKeeping(*run); obstacle.isEmpty())
            m_document.apply({step});
        else
            emit m_reporter.done(obstacle, {});
    });
}

void Tuner::discard(const TuningTrial& trial)
{
    m_evaluator.remove(RunPtr(trial.run));
}

} // namespace moduscope
