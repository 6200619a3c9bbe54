#include "model/document/prober.h"

#include "model/core/selector.h"
#include "model/document/convert.h"

#include <algorithm>
#include <utility>

namespace moduscope {
namespace {

bool changesOnly(const AppliedStep& applied, const std::string& module)
{
    const Network& before = *applied.before;
    const Network& after = *applied.after;
    return std::ranges::all_of(after.outline().tensorNames(), [&](const Outline::TensorName& name) {
        if (name.name.starts_with(module + '.'))
            return true;
        const auto old = before.outline().findTensor(name.name);
        return old
            && &before.tensor(*old).value.torch() == &after.tensor(name.tensor).value.torch();
    });
}

/// The ids of the steps that may change the features which the study's probes read.
std::vector<uint64_t> stepsThatMatter(const History& history, const ProbeStudy& study)
{
    const bool readsScores =
        std::ranges::count(study.probes, Cut{study.classifier}, &Probe::cut) > 0;
    std::vector<uint64_t> ids;
    for (size_t index = 0; index < history.applied; ++index) {
        const AppliedStep& applied = *history.steps[index];
        const std::string& op = applied.step.op;
        const bool isHarmless = !applied.step.enabled || op == "freeze" || op == "unfreeze"
            || ((op == "head" || op == "set_tensors") && !readsScores
                && changesOnly(applied, study.classifier));
        if (!isHarmless)
            ids.push_back(applied.id);
    }
    return ids;
}

ProbeResultPtr probesFor(const ProbeRequest& request, const Progress& progress)
{
    const Network& network = *request.history.network();
    auto data = withOwnClasses(correctedData(request.decisions, request.dataset, progress), network,
                               request.dataOptions, progress);
    ProbeStudy study = probeLayers(network, *data, request.options, progress);
    Recipe install;
    try {
        if (!study.head.values.empty())
            install = stepsToInstall(study, request.headFile);
    } catch (const Error& error) { // a full disk must not cost the study
        study.headObstacle = error.what();
    }
    study.head = {};
    return std::make_shared<ProbeResult>(std::move(study), std::move(data), std::move(install));
}

} // namespace

ProbeResult::ProbeResult(ProbeStudy fitted, std::shared_ptr<const Dataset> probed,
                         Recipe installing)
    : study(std::move(fitted))
    , dataset(std::move(probed))
    , install(std::move(installing))
{
    for (const Probe& probe : study.probes)
        matrices.push_back(std::make_shared<IndexedMatrix>(
            probe.heldOut.matrix, std::string(probe.heldOut.task->unit())));
}

Prober::Prober(Document& document, DataSource& data, Evaluator& evaluator, TuningSettings& settings,
               Jobs& jobs, Reporter& reporter, ScratchFolder& scratch)
    : Analysis(jobs, probesFor, Jobs::Lane::Long, OnFailure::Keep)
    , m_document(document)
    , m_data(data)
    , m_evaluator(evaluator)
    , m_settings(settings)
    , m_reporter(reporter)
    , m_scratch(scratch)
{
    connect(&document, &Document::opened, this, &Prober::clear);
    connect(&document, &Document::edited, this, [this] {
        followEdits();
        emit changed();
    });
    connect(&data, &DataSource::datasetChanged, this, [this] {
        m_problem.reset();
        emit changed();
    });
    connect(&data, &DataSource::runOptionsChanged, this, &Prober::changed);
    connect(&evaluator, &Evaluator::runsChanged, this, &Prober::changed);
    connect(&settings, &TuningSettings::changed, this, &Prober::changed);
}

bool Prober::canStart() const
{
    // Labels that fit no class of the model are an obstacle to an evaluation, but not here.
    const auto& dataset = m_data.dataset();
    return dataset && (dataset->hasLabels() || !dataset->mapping().empty());
}

void Prober::start(const QString& selector)
{
    m_data.afterChanges([this, selector] {
        if (!canStart())
            return;
        ProbeRequest request = presentRequest();
        request.headFile = m_scratch.newFile("probe", ".safetensors");
        if (!selector.isEmpty())
            request.options.taps.push_back(selector.toStdString());
        run(std::move(request), tr("Probing"));
    });
}

void Prober::restore(const ProbeResultPtr& result)
{
    m_hasSameFeatures = true;
    adopt(result && result->dataset ? presentRequest() : ProbeRequest(), result);
}

ProbeRequest Prober::presentRequest() const
{
    ProbeRequest request{m_document.history(),
                         m_data.dataset(),
                         m_data.options(),
                         {.split = m_settings.values().split, .pass = m_evaluator.options()},
                         m_evaluator.decisions()};
    request.options.pass.cache.reset(); // which probes do not use, and must not keep alive
    return request;
}

void Prober::ended(const Outcome<ResultPtr>& outcome)
{
    if (outcome.value) {
        followEdits();
        const ProbeStudy& study = result()->study;
        emit m_reporter.done(tr("Fitted %1 in %2 s.")
                                 .arg(toQt(counted(std::ssize(study.probes), "probe")),
                                      QString::number(study.seconds, 'f', 1)),
                             {});
    } else if (!outcome.problem) {
        m_reporter.reportUnfinished(tr("Probing"), outcome);
    }
}

void Prober::followEdits()
{
    m_hasSameFeatures = !result()
        || stepsThatMatter(m_document.history(), result()->study)
            == stepsThatMatter(basis().history, result()->study);
}

QString Prober::whyStale() const
{
    if (!result())
        return {};
    const ProbeRequest& then = basis();
    if (!then.dataset)
        return tr("the model or the data has changed");
    if (!m_hasSameFeatures)
        return tr("the model has changed");
    // Not by identity: a new head has the same data read again.
    const auto& dataset = m_data.dataset();
    if (!dataset || dataset->path() != then.dataset->path()
        || dataset->size() != then.dataset->size() || m_data.options() != then.dataOptions)
        return tr("the data has changed");
    if (!correctAlike(then.decisions, m_evaluator.decisions()))
        return tr("the labels have changed");
    if (m_data.runOptions().precision != then.options.pass.run.precision)
        return tr("the precision has changed");
    return m_settings.values().split == then.options.split ? QString()
                                                           : tr("the split has changed");
}

void Prober::freezeUpTo(const Cut& cut)
{
    m_document.afterEdits([this, cut] {
        try {
            const Recipe steps = stepsToFreezeUpTo(*m_document.network(), cut);
            if (steps.empty())
                emit m_reporter.done(tr("The model is frozen that way already."), {});
            else
                m_document.apply(steps);
        } catch (const Error& error) { // an edit since the study may have removed the place
            emit m_reporter.failed(Problem::from(error));
        }
    });
}

void Prober::giveNewHead()
{
    const ProbeStudy& study = result()->study;
    m_document.apply({Step{
        "head", Selector::escape(study.classifier), false, {{"classes", double(study.classes)}}}});
}

} // namespace moduscope
