#include "model/document/hook_runner.h"

#include "model/capture/capture.h"
#include "model/capture/explain.h"
#include "model/document/convert.h"

#include <algorithm>

namespace moduscope {
namespace {

using Role = Hook::Role;

/// -1 for the top class.
int64_t classOf(const Target& target, const DataSource::Sample& sample)
{
    if (target.kind != Target::Kind::Loss)
        return target.kind == Target::Kind::Class ? target.classId : -1;
    if (!sample.label)
        fail("this input has no label, and so no loss. Choose a class, or labelled data");
    return *sample.label;
}

QString nameOf(const Hook& hook, const char* suffix)
{
    return (hook.path.isEmpty() ? "model" : hook.path) + suffix;
}

NamedTensors tensorsOf(const Capture& captured, const Hook& hook, const DataSource::Sample& sample)
{
    if (hook.role == Role::Input && hook.path.isEmpty()) {
        NamedTensors inputs = sample.inputs;
        for (NamedTensor& input : inputs)
            input.name = "model/input:" + input.name;
        return inputs;
    }
    return captured.tensorsOf(hook.path.toStdString(),
                              hook.role == Role::Output      ? Capture::Part::Outputs
                                  : hook.role == Role::Input ? Capture::Part::Inputs
                                                             : Capture::Part::Gradients);
}

Recording record(const Network& network, const DataSource::Sample& sample,
                 const HookRequest& request, const RunOptions& run, const Progress& progress)
{
    Recording result;
    CaptureRequest taps{.run = run, .budget = request.budget, .keepsPartial = true};
    std::vector<Hook> tapped;
    Strings gone;
    for (const Hook& hook : request.hooks) {
        const std::string path = hook.path.toStdString();
        if (!network.outline().findNode(path)) {
            if (gone.empty() || gone.back() != path)
                gone.push_back(path);
        } else if (hook.role == Role::GradCam) {
            const int64_t classId = classOf(request.target, sample);
            result.records.push_back(
                {hook, nameOf(hook, "/grad_cam"),
                 gradCam(network, sample.inputs, path, classId, run, progress)});
            if (classId >= 0)
                result.classId = classId;
        } else if (hook.role == Role::Attention) {
            result.records.push_back(
                {hook, nameOf(hook, "/attention"),
                 attentionWeights(network, sample.inputs, path, run, progress)});
        } else {
            tapped.push_back(hook);
            Strings& paths = hook.role == Role::Output ? taps.taps
                : hook.role == Role::Input             ? taps.inputTaps
                                                       : taps.gradientTaps;
            paths.push_back(path);
        }
    }
    if (!gone.empty())
        result.warnings.append(HookRunner::tr("An edit has removed %1.").arg(toQt(abridged(gone))));
    if (tapped.empty())
        return result;

    if (!taps.gradientTaps.empty()) {
        const bool isLoss = request.target.kind == Target::Kind::Loss;
        taps.objective = Objective{isLoss ? Objective::Kind::Loss : Objective::Kind::Score,
                                   classOf(request.target, sample)};
    }
    const Capture captured = capture(network, sample.inputs, taps, progress);
    for (const Hook& hook : tapped) {
        for (const auto& [name, tensor] : tensorsOf(captured, hook, sample))
            result.records.push_back({hook, toQt(name), tensor});
    }
    result.warnings += toQt(captured.warnings);
    result.keptBytes = captured.keptBytes;
    if (captured.failure)
        result.warnings.prepend(HookRunner::tr("This is what was kept until the pass failed."));
    else if (taps.objective && captured.objectiveClass >= 0)
        result.classId = captured.objectiveClass;
    return result;
}

std::shared_ptr<const Recording> recordingOf(const std::pair<DataSource::Pass, HookRequest>& asked,
                                             const Progress& progress)
{
    const auto& [pass, request] = asked;
    const std::optional<DataSource::Sample> sample = pass.readSample(*pass.network);
    return sample
        ? std::make_shared<Recording>(record(*pass.network, *sample, request, pass.run, progress))
        : nullptr;
}

} // namespace

HookRunner::HookRunner(Document& document, DataSource& data, Preview& preview, Jobs& jobs)
    : Analysis(jobs, recordingOf)
    , m_data(data)
{
    connect(&preview, &Preview::outdated, this, &HookRunner::refresh);
    connect(&document, &Document::opened, this, [this] {
        clear();
        setRequest({.budget = m_request.budget});
    });
    connect(&document, &Document::editQueued, this, &HookRunner::makeWay);
}

void HookRunner::setRequest(HookRequest request)
{
    if (request == m_request)
        return;
    m_request = std::move(request);
    refresh();
    emit requestChanged();
}

const Recording& HookRunner::recording() const
{
    static const Recording empty;
    static const Recording cancelled{.warnings = {tr("It was cancelled.")}};
    return result() ? *result() : wasCancelled() ? cancelled : empty;
}

void HookRunner::refresh()
{
    const DataSource::Pass pass = m_data.pass();
    if (m_request.hooks.empty() || !pass.network || !pass.network->isRunnable())
        clear();
    else
        run({pass, m_request}, tr("Capturing"));
}

} // namespace moduscope
