#include "model/document/step_draft.h"

#include "model/capture/capture.h"

namespace moduscope {
namespace {

using DraftPtr = std::shared_ptr<const DraftResult>;

constexpr int pauseMs = 200;
/// A step may copy all that it selects, and opening a dialog must not fill the memory.
constexpr int64_t mostBytesUnasked = 1'000'000'000;

int64_t bytesOf(const Network& network, const Selection& selection)
{
    const auto& names = network.outline().tensorNames();
    std::vector<bool> isCounted(network.tensorCount());
    int64_t bytes = 0;
    for (size_t name = 0; name < names.size(); ++name) {
        if (const TensorId id = names[name].tensor; selection.tensors[name] && !isCounted[id]) {
            bytes += network.tensor(id).value.byteCount();
            isCounted[id] = true;
        }
    }
    return bytes;
}

DraftPtr tryStep(const Snapshot& network, const Step& step, bool insists, const Progress& progress)
{
    const Selection selection = Selector(step.select).select(*network);
    DraftResult result{.network = network, .selectedBytes = bytesOf(*network, selection)};
    const bool setsFlagsOnly = step.op == "freeze" || step.op == "unfreeze";
    if (insists || setsFlagsOnly || result.selectedBytes <= mostBytesUnasked) {
        result.applied = runStep(network, step, progress);
        const Network& after = *result.applied->after;
        result.touched = touchedBetween(*network, after, selection);
        result.before = {network->countParameters(), network->byteCount()};
        result.after = {after.countParameters(), after.byteCount()};
    } else {
        result.touched = touchedAtMost(*network, selection);
    }
    return std::make_shared<const DraftResult>(std::move(result));
}

} // namespace

/// Only the quick lane's thread looks inside.
struct StepDraft::Baseline {
    std::optional<DataSource::Sample> sample;
    std::optional<NamedTensors> outputs;
};

StepDraft::StepDraft(Document& document, DataSource& data, Jobs& jobs)
    : m_document(document)
    , m_data(data)
    , m_jobs(jobs)
{
    m_soon.setSingleShot(true);
    m_soon.setInterval(pauseMs);
    connect(&m_soon, &QTimer::timeout, this, &StepDraft::apply);
    connect(&document, &Document::opened, this, &StepDraft::stop);
    connect(&document, &Document::edited, this, [this] {
        m_baseline.reset();
        if (m_step)
            request(Step(*m_step));
    });
    connect(&document, &Document::editQueued, this, [this] {
        // Each stops, and starts again behind the edit.
        if (m_applying.isRunning())
            apply();
        else if (isComparing())
            compare();
    });
    connect(&data, &DataSource::sampleChanged, this, &StepDraft::followSample);
    connect(&data, &DataSource::runOptionsChanged, this, &StepDraft::followSample);
}

void StepDraft::request(const Step& step)
{
    m_step = step;
    m_insists = false;
    m_applying.drop();
    m_comparing.drop();
    m_soon.start();
    emit changed();
}

void StepDraft::hurry()
{
    if (m_soon.isActive())
        apply();
}

void StepDraft::insist()
{
    // A draft that is under way goes on, and looks at m_insists when it ends.
    m_insists = true;
    if (m_soon.isActive() || (!isPending() && m_result && !m_result->applied))
        apply();
}

void StepDraft::stop()
{
    m_soon.stop();
    m_applying.drop();
    m_comparing.drop();
    m_step.reset();
    m_result.reset();
    m_problem.reset();
    m_outputs = {};
    m_baseline.reset();
    emit resultChanged();
    emit changed();
}

void StepDraft::apply()
{
    m_soon.stop();
    m_comparing.drop();
    const auto work = [network = m_document.network(), step = m_step.value(),
                       insists = m_insists](const Progress& progress) {
        return tryStep(network, step, insists, progress);
    };
    m_applying.start(m_jobs, Jobs::Lane::Quick, {}, work, [this](const Outcome<DraftPtr>& outcome) {
        if (m_insists && outcome.value && !(*outcome.value)->applied) {
            apply();
            return;
        }
        m_result = outcome.value.value_or(nullptr);
        m_problem = outcome.problem;
        emit resultChanged();
        compare();
    });
    emit changed();
}

void StepDraft::followSample()
{
    m_baseline.reset();
    if (m_step && !isPending())
        compare();
}

void StepDraft::compare()
{
    m_comparing.drop();
    m_outputs = {};
    const AppliedStepPtr step = m_result ? m_result->applied : nullptr;
    if (step && step->before->isRunnable() && !step->before->computesSameAs(*step->after)) {
        if (!m_baseline)
            m_baseline = std::make_shared<Baseline>();
        const auto work = [step, baseline = m_baseline, readSample = m_data.sampleReader(),
                           run = m_data.runOptions()](const Progress& progress) {
            if (!baseline->sample)
                baseline->sample = readSample(*step->before);
            if (!baseline->sample)
                return Outputs();
            const auto outputsOf = [&](const Network& network, const char* when) {
                return inContext(when, [&] {
                    return capture(network, baseline->sample->inputs, {.run = run}, progress)
                        .outputs;
                });
            };
            if (!baseline->outputs)
                baseline->outputs = outputsOf(*step->before, "Already before the step");
            return Outputs{baseline->sample->description,
                           compareOutputs(*step->before, *baseline->outputs, *step->after,
                                          outputsOf(*step->after, "After the step"))};
        };
        m_comparing.start(m_jobs, Jobs::Lane::Quick, {}, work, [this](Outcome<Outputs> outcome) {
            m_outputs = std::move(outcome);
            emit changed();
        });
    }
    emit changed();
}

} // namespace moduscope
