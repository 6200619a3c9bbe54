#include "model/document/preview.h"

#include "model/capture/capture.h"
#include "model/capture/input_picture.h"
#include "model/document/convert.h"
#include "model/document/pictures.h"

namespace moduscope {
namespace {

using PreviewPtr = std::shared_ptr<const PreviewResult>;

QString callsText(const std::vector<Capture::Call>& calls)
{
    return toQt(concat(shapesText(calls.front().shapes),
                       calls.size() > 1 ? concat(" ×", calls.size()) : ""));
}

PreviewPtr compute(const Network& network, const DataSource::SampleReader& readSample,
                   const QString& focus, const RunOptions& run, const Progress& progress)
{
    std::optional<DataSource::Sample> sample = readSample(network);
    if (!sample)
        return nullptr;
    const std::string path = focus.toStdString();
    const CaptureRequest request{
        .taps = {path}, .allShapes = true, .run = run, .costs = true, .keepsPartial = true};
    const Capture captured = inContext(sample->description.toStdString(), [&] {
        return capture(network, sample->inputs, request, progress);
    });

    auto result = std::make_shared<PreviewResult>(PreviewResult{
        .sample = *sample,
        .focus = focus,
        .outputs = captured.tensorsOf(path),
        .cost = captured.costOf(path),
        .picture = toQImage(pictureOf(network, sample->inputs, sample->preprocessing)),
        .inputsText = (sample->tokens + '\n' + toQt(describeInputs(sample->inputs))).trimmed(),
        .predictions = topPredictions(network, captured.outputs),
        .warnings = toQt(captured.warnings),
    });
    for (const auto& [node, calls] : captured.calls)
        result->shapes.insert(toQt(node), callsText(calls));
    if (const auto& failure = captured.failure) {
        result->failure = {sample->description + ": " + toQt(failure->message),
                           toQt(failure->details)};
        result->failedNode = toQt(failure->path);
    }
    return result;
}

} // namespace

Preview::Preview(Document& document, DataSource& data, Jobs& jobs)
    : m_document(document)
    , m_data(data)
    , m_jobs(jobs)
{
    connect(&document, &Document::opened, this, &Preview::reset);
    connect(&document, &Document::edited, this, &Preview::followEdit);
    connect(&document, &Document::editQueued, this, [this] {
        if (isRunning())
            refresh(); // stops the pass, and starts it again behind the edit
    });
    connect(&data, &DataSource::sampleChanged, this, &Preview::startOver);
    connect(&data, &DataSource::runOptionsChanged, this, &Preview::startOver);
}

void Preview::setFocus(const QString& path)
{
    std::string present = path.toStdString();
    while (!present.empty() && !m_document.network()->outline().findNode(present))
        present = std::string(parentPath(present));
    if (std::exchange(m_focus, toQt(present)) == toQt(present))
        return;
    refresh();
    emit focusChanged();
}

void Preview::reset()
{
    m_focus.clear();
    m_result.reset();
    m_resultSoFar.reset();
    m_problem.reset();
    startOver();
    emit focusChanged();
    emit changed();
}

void Preview::followEdit()
{
    setFocus(m_focus);
    if (!m_network->computesSameAs(*m_document.network()))
        startOver();
}

void Preview::startOver()
{
    refresh();
    emit outdated();
}

void Preview::refresh()
{
    m_network = m_document.network();
    if (!m_network || !m_network->isRunnable()) {
        m_job.drop();
        return;
    }
    const auto work = [network = m_network, reader = m_data.sampleReader(), focus = m_focus,
                       run = m_data.runOptions()](const Progress& progress) {
        return compute(*network, reader, focus, run, progress);
    };
    m_job.start(m_jobs, Jobs::Lane::Quick, {}, work, [this](const Outcome<PreviewPtr>& outcome) {
        m_resultSoFar = outcome.value.value_or(nullptr);
        m_problem = m_resultSoFar ? m_resultSoFar->failure : outcome.problem;
        m_result = m_problem ? nullptr : m_resultSoFar;
        emit changed();
    });
}

} // namespace moduscope
