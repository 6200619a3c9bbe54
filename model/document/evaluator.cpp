#include "model/document/evaluator.h"

#include "model/document/convert.h"
#include "model/eval/imported/prediction_files.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace moduscope {
namespace {

/// The applied step that has put a trial's weights into the model. Null if there is none.
AppliedStepPtr stepThatKept(const EvaluationResult& run, const History& history)
{
    for (size_t index = history.applied; index-- > 0;) {
        if (run.isKeptBy(history.steps[index]->step))
            return history.steps[index];
    }
    return nullptr;
}

} // namespace

bool Evaluator::Subject::isSameAs(const Subject& other) const
{
    return network && other.network && network->computesSameAs(*other.network)
        && dataset == other.dataset && run == other.run && isExact == other.isExact;
}

Evaluator::Evaluator(Document& document, DataSource& data, Jobs& jobs, Reporter& reporter)
    : m_document(document)
    , m_data(data)
    , m_jobs(jobs)
    , m_reporter(reporter)
{
    connect(&document, &Document::opened, this, [this] {
        m_job.drop();
        m_awaitsAnswer = false;
        renewCache();
        review(nullptr);
        emit stateChanged();
    });
    connect(&document, &Document::edited, this, &Evaluator::stateChanged);
    connect(&data, &DataSource::datasetChanged, this, [this] {
        if (!m_result || m_result->data.path != m_data.wantedPath())
            m_thresholds = {};
        shareCorrections();
        emit stateChanged();
    });
    connect(&data, &DataSource::runOptionsChanged, this, &Evaluator::stateChanged);
}

bool Evaluator::canStart() const
{
    const auto& dataset = m_data.dataset();
    return dataset && dataset->hasLabels() && dataset->obstacle().empty();
}

bool Evaluator::hasCheckedClassOrder() const
{
    return std::ranges::any_of(m_runs, [this](const RunPtr& run) {
        return run->dataset == m_data.dataset() && !run->evaluation.isPartial() && !run->isTrial()
            && !run->network->origin().isHeadUntrained;
    });
}

void Evaluator::start()
{
    m_data.afterChanges([this] {
        if (m_data.dataset())
            startNow(Kind::Kept);
    });
}

void Evaluator::startNow(Kind kind)
{
    EvaluationOptions chosen = options();
    chosen.keepsScores = true;
    chosen.keepsPartial = kind == Kind::Kept;
    // An edit that scrambles the predictions says nothing about the order of the classes.
    chosen.checksClassOrder = !hasCheckedClassOrder();
    const auto work = [network = m_document.network(), data = m_data.dataset(), chosen,
                       reading = m_data.options(),
                       steps = toQt(m_document.history().captions())](const Progress& progress) {
        auto run =
            std::make_shared<EvaluationResult>(evaluateWith(*network, *data, chosen, progress));
        run->setSubject(network, steps, data, reading);
        return run;
    };
    const auto finished = [this, kind](const Outcome<Fresh>& outcome) {
        m_awaitsAnswer = outcome.problem && !outcome.problem->answers.empty();
        if (outcome.value)
            add(*outcome.value, kind);
        else
            m_reporter.reportUnfinished(tr("The evaluation"), outcome);
        emit stateChanged();
        emit ended(outcome.value ? (*outcome.value)->evaluation.isPartial() : !outcome.problem);
    };
    m_kind = kind;
    m_job.start(m_jobs, Jobs::Lane::Long, tr("Evaluating"), work, finished);
    emit started();
    emit stateChanged();
}

std::optional<Evaluator::Kind> Evaluator::running() const
{
    return isRunning() ? std::optional(m_kind) : std::nullopt;
}

Evaluator::Subject Evaluator::subject() const
{
    return {m_document.network(), m_data.dataset(), m_data.runOptions(), m_isExact, m_decisions};
}

EvaluationOptions Evaluator::options() const
{
    return {.run = m_data.runOptions(),
            .isExact = m_isExact,
            .cache = m_cache,
            .thresholds = m_thresholds};
}

void Evaluator::setExact(bool isExact)
{
    if (std::exchange(m_isExact, isExact) != isExact)
        emit settingsChanged();
}

void Evaluator::setCacheBudget(int64_t bytes)
{
    if (bytes == m_cache->budget())
        return;
    // A run that is under way fills the cache by the budget that it started with.
    const bool mayExceed = m_cache->bytes() > bytes || (bytes < m_cache->budget() && isRunning());
    m_cache->setBudget(bytes);
    if (mayExceed)
        renewCache();
    emit settingsChanged();
}

void Evaluator::renewCache()
{
    // Freeing gigabytes takes a while, so the long lane does it, behind any run that uses them.
    // A job's function is copied, and the last copy may end on either thread.
    const auto old = std::make_shared<std::shared_ptr<EvaluationCache>>(
        std::exchange(m_cache, std::make_shared<EvaluationCache>(m_cache->budget())));
    m_jobs.start(
        Jobs::Lane::Long, {},
        [old](const Progress&) {
            old->reset();
            return true;
        },
        [](const Outcome<bool>&) {});
}

void Evaluator::openPredictions(const PredictionRequest& request, const Finished& finished)
{
    const auto work = [request](const Progress& progress) {
        PredictionFiles files{toPath(request.path), toPath(request.predicted),
                              toPath(request.labels)};
        if (!request.labelMap.isEmpty())
            files.labelMap = LabelMap::load(toPath(request.labelMap));
        auto run = std::make_shared<EvaluationResult>(readPredictions(files, {progress.stop}));
        run->files = request;
        progress.throwIfCancelled();
        return run;
    };
    m_jobs.start(Jobs::Lane::Quick, tr("Reading the predictions"), work,
                 [this, finished](const Outcome<Fresh>& outcome) {
                     if (outcome.value)
                         add(*outcome.value, Kind::Kept);
                     else if (!finished || !outcome.problem)
                         m_reporter.reportUnfinished(tr("Reading the predictions"), outcome);
                     if (finished)
                         finished(outcome.problem);
                 });
}

void Evaluator::add(const Fresh& run, Kind kind)
{
    run->number = ++m_lastNumber;
    m_result = m_runs.emplace_back(withDecisions(run, m_decisions));
    if (kind == Kind::Live)
        std::erase(m_runs, std::exchange(m_liveRun, m_result));
    announceRuns();
    emit m_reporter.done(toQt(m_result->evaluation.summary()), {});
}

void Evaluator::shareCorrections()
{
    const auto newest =
        std::ranges::find_if(m_runs | std::views::reverse, [this](const RunPtr& run) {
            return run->dataset == m_data.dataset() && !run->isTrial();
        });
    m_data.setCorrections(newest == m_runs.rend() ? std::map<int64_t, int64_t>()
                                                  : (*newest)->corrections);
}

void Evaluator::announceRuns()
{
    shareCorrections();
    emit runsChanged();
    emit resultChanged();
    emit stateChanged();
}

RunPtr Evaluator::presentFormOf(const RunPtr& run) const
{
    const auto found = std::ranges::find_if(
        m_runs, [&](const RunPtr& one) { return run && one->number == run->number; });
    return found == m_runs.end() ? nullptr : *found;
}

void Evaluator::replace(const RunPtr& old, const RunPtr& run)
{
    std::ranges::replace(m_runs, old, run);
    for (RunPtr* held : {&m_result, &m_liveRun})
        *held = *held == old ? run : *held;
}

void Evaluator::decide(int64_t sample, int64_t label, const QString& title)
{
    std::optional other =
        decisionFor(m_result->dataset.get(), sample, label, m_result->classNames());
    m_document.record(
        title, [this, key = m_result->decisionKey(), sample, other, isNew = true]() mutable {
            if (!std::exchange(isNew, false) && m_result && m_result->decisionKey() == key)
                emit decisionRevisited(sample);
            const auto former = m_decisions[key].extract(sample);
            if (other)
                m_decisions[key][sample] = *other;
            else if (m_decisions[key].empty())
                m_decisions.erase(key);
            other = former ? std::optional(former.mapped()) : std::nullopt;
            for (const RunPtr& run : std::vector(m_runs))
                replace(run, withDecisions(run, m_decisions));
            announceRuns();
        });
}

void Evaluator::replaceRuns(const std::vector<RunPtr>& runs, const RunPtr& reviewed,
                            const DecisionBook& decisions)
{
    m_runs = runs;
    m_result = reviewed;
    m_liveRun.reset();
    m_lastNumber = 0;
    m_decisions = decisions;
    for (const RunPtr& run : runs) {
        m_lastNumber = std::max(m_lastNumber, run->number);
        replace(run, withDecisions(run, decisions));
    }
    m_judging.drop();
    m_thresholds = reviewed ? reviewed->evaluation.thresholds : Thresholds();
    emit runsReplaced();
    announceRuns();
}

void Evaluator::review(const RunPtr& run)
{
    if (const RunPtr present = presentFormOf(run); std::exchange(m_result, present) == present)
        return;
    emit resultChanged();
    emit stateChanged();
}

void Evaluator::remove(const RunPtr& run)
{
    const auto place = std::ranges::find(m_runs, presentFormOf(run));
    if (place == m_runs.end())
        return;
    const bool wasUnderReview = *place == m_result;
    const bool wasLive = *place == m_liveRun;
    const auto next = m_runs.erase(place);
    if (wasLive)
        m_liveRun.reset();
    if (wasUnderReview)
        m_result = next != m_runs.end() ? *next : m_runs.empty() ? nullptr : m_runs.back();
    emit runsChanged();
    if (wasUnderReview)
        emit resultChanged();
    emit stateChanged();
}

void Evaluator::setThresholds(const Thresholds& thresholds)
{
    m_thresholds = thresholds;
    // While a slider is dragged each result is shown, and then the latest position taken up.
    if (!m_judging.isRunning())
        judgeAgain();
}

void Evaluator::judgeAgain()
{
    if (!m_result || !m_result->evaluation.findings)
        return;
    m_judging.start(
        m_jobs, Jobs::Lane::Quick, {},
        [run = m_result, asked = m_thresholds](const Progress&) { return run->judgedAt(asked); },
        [this, old = m_result, asked = m_thresholds](const Outcome<Fresh>& outcome) {
            if (!outcome.value) {
                m_reporter.reportUnfinished(tr("Judging the run"), outcome);
                return;
            }
            const RunPtr judged = *outcome.value;
            replace(old, judged);
            if (asked != m_thresholds && m_result == judged)
                judgeAgain();
            announceRuns();
        });
}

std::shared_ptr<const Evaluation> Evaluator::lastOfOpenModel() const
{
    const Origin& origin = m_document.network()->origin();
    const auto last = std::find_if(m_runs.rbegin(), m_runs.rend(), [&](const RunPtr& run) {
        return run->network && !run->isNetworkLost && !run->isTrial()
            && run->network->origin().path == origin.path
            && run->network->origin().key == origin.key
            && run->network->origin().weightFiles == origin.weightFiles;
    });
    return last == m_runs.rend() ? nullptr
                                 : std::shared_ptr<const Evaluation>(*last, &(*last)->evaluation);
}

void Evaluator::keepLiveRun()
{
    m_liveRun.reset();
    emit stateChanged();
}

QString Evaluator::whyStale(const EvaluationResult& run) const
{
    if (!run.network)
        return {};
    Snapshot evaluated = run.network;
    if (run.isTrial()) {
        const AppliedStepPtr kept = stepThatKept(run, m_document.history());
        if (!kept)
            return tr("its tuned weights are not in the model");
        evaluated = kept->before->computesSameAs(*run.network) ? kept->after : nullptr;
    }
    if (run.isNetworkLost || !evaluated || !evaluated->computesSameAs(*m_document.network()))
        return tr("the model has changed");
    if (!run.dataset || run.dataset != m_data.dataset())
        return tr("the data has changed");
    const RunOptions& used = run.evaluation.run;
    if (const Precision now = m_data.runOptions().precision;
        used.precision != (now == Precision::Tf32 && used.device.isCpu() ? Precision::Full : now))
        return tr("the precision has changed");
    return {};
}

QString Evaluator::whyStale(const Subject& studied) const
{
    if (!studied.isSameAs(subject()))
        return tr("the model, the data or the precision has changed");
    return correctAlike(studied.decisions, m_decisions) ? QString() : tr("the labels have changed");
}

bool Evaluator::isInModel(const EvaluationResult& trial) const
{
    return stepThatKept(trial, m_document.history()) != nullptr;
}

} // namespace moduscope
