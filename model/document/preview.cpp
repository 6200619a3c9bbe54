#include "model/document/preview.h"

#include "model/capture/capture.h"
#include "model/core/statistics.h"
#include "model/document/convert.h"

namespace moduscope {
namespace {

using Result = std::shared_ptr<const PreviewResult>;

QString callsText(const std::vector<Capture::Call>& calls)
{

    return toQt(concat(shapesText(calls.front().shapes),
                       calls.size() > 1 ? concat(" ×", calls.size()) : ""));
}

Result compute(const Network& network, const DataSource::SampleReader& readSample,
               const QString& focus, const RunOptions& run, const Progress& progress)
{
    std::optional<DataSource::Sample> sample = readSample(network);
    if (!sample)
        return nullptr;
    const std::string path = focus.toStdString();
    const Capture captured = inContext(sample->description.toStdString(), [&] {
        return capture(network, sample->inputs, {{path}, /*allShapes=*/true, run, /*costs=*/true},
                       progress);
    });

    auto result = std::make_shared<PreviewResult>(
        PreviewResult{std::move(*sample), {}, focus, {}, captured.costOf(path)});
    for (const auto& [node, calls] : captured.calls)
        result->shapes.insert(toQt(node), callsText(calls));
    for (const auto& [name, value] : captured.tensorsOf(path)) {
        const std::string summary =
            concat(value.dtype(), shapeText(value.shape()), ": ", statisticsOf(value).text());
        result->outputs.push_back({toQt(name), toQt(summary), Mosaic(value)});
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
    connect(&data, &DataSource::sampleChanged, this, &Preview::refresh);
    connect(&data, &DataSource::runOptionsChanged, this, &Preview::refresh);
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
    m_problem.reset();
    refresh();
    emit focusChanged();
    emit changed();
}

void Preview::followEdit()
{
    setFocus(m_focus);
    if (!m_network->computesSameAs(*m_document.network()))
        refresh();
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
    m_job.start(m_jobs, Jobs::Lane::Quick, {}, work, [this](const Outcome<Result>& outcome) {
        m_result = outcome.value.value_or(nullptr);
        m_problem = outcome.problem;
        emit changed();
    });
}

} // namespace moduscope
