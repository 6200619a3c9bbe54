#include "model/document/step_draft.h"

#include "model/capture/capture.h"
#include "model/document/convert.h"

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

DraftPtr tryStep(const DraftRequest& request, const Progress& progress)
{
    const auto& [network, step, insists] = request;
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
struct DraftComparison::Before {
    std::optional<DataSource::Sample> sample;
    std::optional<NamedTensors> outputs;
};

namespace {

std::shared_ptr<const DraftOutputs> outputsOfDraft(const DraftComparison& request,
                                                   const Progress& progress)
{
    const AppliedStep& step = *request.step;
    DraftComparison::Before& before = *request.before;
    if (!before.sample)
        before.sample = request.pass.readSample(*step.before);
    if (!before.sample)
        return std::make_shared<DraftOutputs>();
    const auto outputsOf = [&](const Network& network, const char* when) {
        return inContext(when, [&] {
            return capture(network, before.sample->inputs, {.run = request.pass.run}, progress)
                .outputs;
        });
    };
    if (!before.outputs)
        before.outputs = outputsOf(*step.before, "Already before the step");
    return std::make_shared<DraftOutputs>(
        DraftOutputs{before.sample->description,
                     compareOutputs(*step.before, *before.outputs, *step.after,
                                    outputsOf(*step.after, "After the step"),
                                    request.words ? fromQt(request.words->titles) : Strings())});
}

} // namespace

StepDraft::StepDraft(Document& document, DataSource& data, const Words& words, Jobs& jobs)
    : Analysis(jobs, tryStep)
    , m_document(document)
    , m_data(data)
    , m_words(words)
    , m_outputs(jobs, outputsOfDraft)
{
    m_soon.setSingleShot(true);
    m_soon.setInterval(pauseMs);
    connect(&m_soon, &QTimer::timeout, this, &StepDraft::apply);
    connect(&m_outputs, &AnalysisBase::changed, this, &AnalysisBase::changed);
    connect(&document, &Document::opened, this, &StepDraft::abandon);
    connect(&document, &Document::edited, this, [this] {
        m_before.reset();
        if (m_step)
            request(Step(*m_step));
    });
    connect(&document, &Document::editQueued, this, [this] {
        makeWay();
        m_outputs.makeWay();
    });
    connect(&data, &DataSource::sampleChanged, this, &StepDraft::followSample);
    connect(&data, &DataSource::runOptionsChanged, this, &StepDraft::followSample);
}

void StepDraft::request(const Step& step)
{
    m_step = step;
    m_insists = false;
    stop();
    m_outputs.stop();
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
    if (m_soon.isActive() || (!isPending() && result() && !result()->applied))
        apply();
}

void StepDraft::abandon()
{
    m_soon.stop();
    m_step.reset();
    m_before.reset();
    clear();
    m_outputs.clear();
}

void StepDraft::apply()
{
    m_soon.stop();
    m_outputs.stop();
    run({m_document.network(), m_step.value(), m_insists});
}

void StepDraft::ended(const Outcome<ResultPtr>& /*outcome*/)
{
    if (m_insists && result() && !result()->applied)
        apply();
    else
        compare();
}

void StepDraft::followSample()
{
    m_before.reset();
    if (m_step && !isPending())
        compare();
}

void StepDraft::compare()
{
    const AppliedStepPtr step = result() ? result()->applied : nullptr;
    if (!step || !step->before->isRunnable() || step->before->computesSameAs(*step->after)) {
        m_outputs.clear();
        return;
    }
    if (!m_before)
        m_before = std::make_shared<DraftComparison::Before>();
    m_outputs.run({step, m_data.pass(), m_before, m_words.result()});
}

} // namespace moduscope
