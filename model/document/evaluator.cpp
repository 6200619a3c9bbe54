#include "model/document/evaluator.h"

#include "model/capture/input_picture.h"
#include "model/document/convert.h"
#include "model/eval/prediction_files.h"

#include <algorithm>

namespace moduscope {
namespace {

EvaluationResult::Look lookOf(const EvaluationResult& run)
{
    using Look = EvaluationResult::Look;
    if (run.evaluation.predictions.empty())
        return Look::Plain;
    const int64_t sample = run.evaluation.predictions.front().sample;
    try {
        if (run.dataset->passageOf(sample))
            return Look::Text;
        const Batch batch = run.dataset->read(sample, 1);
        return pictureOf(*run.network, batch.inputs, run.preprocessing).pixels.empty()
            ? Look::Plain
            : Look::Picture;
    } catch (const std::exception&) {
        return Look::Plain; // data that has just vanished must not cost a finished run
    }
}

QStringList enabledSteps(const Recipe& recipe)
{
    QStringList steps;
    for (const Step& step : recipe) {
        if (step.enabled)
            steps.append(toQt(describe(step)));
    }
    return steps;
}

} // namespace

Evaluator::Evaluator(Document& document, DataSource& data, Jobs& jobs, Reporter& reporter)
    : m_document(document)
    , m_data(data)
    , m_jobs(jobs)
    , m_reporter(reporter)
{
    connect(&document, &Document::opened, this, [this] {
        m_job.drop();
        review(nullptr);
        emit stateChanged();
    });
    connect(&document, &Document::edited, this, &Evaluator::stateChanged);
    connect(&data, &DataSource::datasetChanged, this, &Evaluator::stateChanged);
    connect(&data, &DataSource::runOptionsChanged, this, &Evaluator::stateChanged);
}

void Evaluator::start()
{
    m_document.afterEdits([this] {
        if (!m_data.dataset())
            return;
        const EvaluationOptions options{
            .run = m_data.runOptions(), .keepsScores = true, .keepsPartial = true};
        const auto work = [network = m_document.network(), data = m_data.dataset(), options,
                           preprocessing = m_data.options().preprocessing,
                           steps = enabledSteps(m_document.recipe())](const Progress& progress) {
            auto run = std::make_shared<EvaluationResult>(
                evaluateWith(*network, *data, options, progress));
            run->network = network;
            run->dataset = data;
            run->preprocessing = preprocessing;
            run->steps = steps;
            run->look = lookOf(*run);
            return run;
        };
        m_job.start(m_jobs, Jobs::Lane::Long, tr("Evaluating"), work,
                    [this](const Outcome<Fresh>& outcome) {
                        if (outcome.value)
                            add(*outcome.value);
                        else
                            m_reporter.reportUnfinished(tr("The evaluation"), outcome);
                        emit stateChanged();
                    });
        emit stateChanged();
    });
}

void Evaluator::openPredictions(const PredictionRequest& request, const Finished& finished)
{
    const auto work = [request](const Progress& progress) {
        PredictionFiles files{toPath(request.path), toPath(request.predicted),
                              toPath(request.labels)};
        if (!request.labelMap.isEmpty())
            files.labelMap = LabelMap::load(toPath(request.labelMap));
        auto run = std::make_shared<EvaluationResult>(readPredictions(files));
        run->files = request;
        progress.throwIfCancelled();
        return run;
    };
    m_jobs.start(Jobs::Lane::Quick, tr("Reading the predictions"), work,
                 [this, finished](const Outcome<Fresh>& outcome) {
                     if (outcome.value)
                         add(*outcome.value);
                     else if (!finished || !outcome.problem)
                         m_reporter.reportUnfinished(tr("Reading the predictions"), outcome);
                     if (finished)
                         finished(outcome.problem);
                 });
}

void Evaluator::add(const Fresh& run)
{
    run->number = ++m_lastNumber;
    m_result = m_runs.emplace_back(run);
    emit runsChanged();
    emit resultChanged();
    emit stateChanged();
    emit m_reporter.done(toQt(run->evaluation.summary()), {});
}

void Evaluator::review(const RunPtr& run)
{
    if (std::exchange(m_result, run) == run)
        return;
    emit resultChanged();
    emit stateChanged();
}

void Evaluator::remove(const RunPtr& run)
{
    const auto place = std::ranges::find(m_runs, run);
    if (place == m_runs.end())
        return;
    const bool wasUnderReview = run == m_result;
    const auto next = m_runs.erase(place);
    if (wasUnderReview)
        m_result = next != m_runs.end() ? *next : m_runs.empty() ? nullptr : m_runs.back();
    emit runsChanged();
    if (wasUnderReview)
        emit resultChanged();
    emit stateChanged();
}

QString Evaluator::whyStale(const EvaluationResult& run) const
{
    if (!run.network)
        return {};
    if (!run.network->computesSameAs(*m_document.network()))
        return tr("the model has changed");
    if (run.dataset != m_data.dataset())
        return tr("the data has changed");
    if (run.evaluation.run.precision != m_data.runOptions().precision)
        return tr("the precision has changed");
    return {};
}

} // namespace moduscope
