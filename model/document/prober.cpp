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

} // namespace

Prober::Prober(Document& document, DataSource& data, Evaluator& evaluator, Jobs& jobs,
               Reporter& reporter, ScratchFolder& scratch)
    : m_document(document)
    , m_data(data)
    , m_evaluator(evaluator)
    , m_jobs(jobs)
    , m_reporter(reporter)
    , m_scratch(scratch)
{
    connect(&document, &Document::opened, this, [this] {
        m_job.drop();
        m_installing.drop();
        m_result.reset();
        m_basis = {};
        m_problem.reset();
        emit resultChanged();
        emit stateChanged();
    });
    connect(&document, &Document::edited, this, [this] {
        followEdits();
        emit stateChanged();
    });
    connect(&data, &DataSource::datasetChanged, this, [this] {
        m_problem.reset();
        emit stateChanged();
    });
    connect(&data, &DataSource::runOptionsChanged, this, &Prober::stateChanged);
}

bool Prober::canStart() const
{
    // Labels that fit no class of the model are an obstacle to an evaluation, but not here.
    const auto& dataset = m_data.dataset();
    return dataset && (dataset->hasLabels() || !dataset->mapping().empty());
}

void Prober::setSplit(const SplitOptions& split)
{
    if (std::exchange(m_split, split) != split)
        emit stateChanged();
}

void Prober::start(const QString& selector)
{
    m_data.afterChanges([this, selector] {
        if (canStart())
            startNow(selector);
    });
}

void Prober::startNow(const QString& selector)
{
    const Basis basis{m_document.history(), m_data.dataset(), m_data.options(), m_data.runOptions(),
                      m_split};
    ProbeOptions options{.split = m_split, .pass = m_evaluator.options()};
    if (!selector.isEmpty())
        options.taps.push_back(selector.toStdString());
    const auto work = [basis, options](const Progress& progress) {
        const Network& network = *basis.history.network();
        auto result = std::make_shared<ProbeResult>();
        result->dataset = withOwnClasses(basis.dataset, network, basis.dataOptions, progress);
        result->study = probeLayers(network, *result->dataset, options, progress);
        for (const Probe& probe : result->study.probes) {
            result->matrices.push_back(std::make_shared<IndexedMatrix>(
                probe.heldOut.matrix, std::string(probe.heldOut.task->unit())));
        }
        return ProbeResultPtr(result);
    };
    const auto finished = [this, basis](const Outcome<ProbeResultPtr>& outcome) {
        m_problem = outcome.problem;
        if (outcome.value) {
            m_result = *outcome.value;
            m_basis = basis;
            followEdits();
            emit resultChanged();
            const ProbeStudy& study = m_result->study;
            emit m_reporter.done(tr("Fitted %1 in %2 s.")
                                     .arg(toQt(counted(std::ssize(study.probes), "probe")),
                                          QString::number(study.seconds, 'f', 1)),
                                 {});
        } else if (!outcome.problem) {
            m_reporter.reportUnfinished(tr("Probing"), outcome);
        }
        emit stateChanged();
    };
    m_problem.reset();
    m_job.start(m_jobs, Jobs::Lane::Long, tr("Probing"), work, finished);
    emit stateChanged();
}

void Prober::followEdits()
{
    m_hasSameFeatures = !m_result
        || stepsThatMatter(m_document.history(), m_result->study)
            == stepsThatMatter(m_basis.history, m_result->study);
}

QString Prober::whyStale() const
{
    if (!m_result)
        return {};
    if (!m_hasSameFeatures)
        return tr("the model has changed");
    // Not by identity: a new head has the same data read again.
    const auto& dataset = m_data.dataset();
    if (!dataset || dataset->path() != m_basis.dataset->path()
        || dataset->size() != m_basis.dataset->size() || m_data.options() != m_basis.dataOptions)
        return tr("the data has changed");
    if (m_data.runOptions().precision != m_basis.run.precision)
        return tr("the precision has changed");
    return m_split == m_basis.split ? QString() : tr("the split has changed");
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
    const ProbeStudy& study = m_result->study;
    m_document.apply({Step{
        "head", Selector::escape(study.classifier), false, {{"classes", double(study.classes)}}}});
}

void Prober::installHead()
{
    const auto work = [result = m_result, file = m_scratch.newFile("probe", ".safetensors")](
                          const Progress&) { return stepsToInstall(result->study, file); };
    // Like the edit that it leads to, it must not wait for a trial to end.
    m_installing.start(m_jobs, Jobs::Lane::Quick, tr("Writing the probe"), work,
                       [this](const Outcome<Recipe>& outcome) {
                           if (outcome.value)
                               m_document.apply(*outcome.value);
                           else
                               m_reporter.reportUnfinished(tr("Installing the probe"), outcome);
                       });
}

} // namespace moduscope
