#include "model/document/data_source.h"

#include "model/capture/random_input.h"
#include "model/document/convert.h"
#include "model/program/inputs.h"
#include "model/program/runner.h"

namespace moduscope {
namespace {

DataSource::Sample readSample(const Dataset& data, int64_t index)
{
    Batch batch = inContext(data.path().string(), [&] { return data.read(index, 1); });
    if (batch.samples.empty())
        fail("cannot read ", join(batch.unreadable));
    std::string description = data.sourceOf(index);
    std::optional<int64_t> knownLabel;
    if (!data.labels().empty()) {
        const int64_t label = data.labels()[index];
        if (label >= 0)
            knownLabel = label;
        const bool hasName = label >= 0 && label < std::ssize(data.classNames());
        description += concat(", labelled ", hasName ? data.classNames()[label] : concat(label));
    }
    return {std::move(batch.inputs), toQt(description), knownLabel};
}

} // namespace

DataSource::DataSource(Document& document, Jobs& jobs, Reporter& reporter)
    : m_document(document)
    , m_jobs(jobs)
    , m_reporter(reporter)
{
    connect(&document, &Document::opened, this, [this] {
        m_opening.drop();
        setDataset(nullptr, {});
    });
    // Class folders get their ids from the model's class names, which a new head drops.
    connect(&document, &Document::edited, this, [this] {
        if (m_dataset && m_document.network()->origin().classNames != m_modelClasses)
            open(fromPath(m_dataset->path()), m_options);
    });
    // First on the quick lane, so it has ended before any model is open.
    jobs.start(
        Jobs::Lane::Quick, {}, [](const Progress&) { return availableDevices(); },
        [this](const Outcome<std::vector<Device>>& outcome) {
            m_devices = outcome.value.value_or(m_devices);
            m_runOptions.device = m_devices.front();
            emit runOptionsChanged();
        });
}

void DataSource::open(const QString& path, const DataOptions& options,
                      const Document::Callback& onOpened)
{
    if (!m_document.network()) {
        emit m_reporter.failed({tr("%1: open a model before its data.").arg(path), {}});
        return;
    }
    load(toPath(path), options, [this, onOpened](const Loaded& outcome) {
        if (!outcome.value)
            m_reporter.reportUnfinished(tr("Opening the data"), outcome);
        else if (onOpened)
            onOpened();
    });
}

void DataSource::setOptions(const DataOptions& options,
                            const std::function<void(const std::optional<Problem>&)>& finished)
{
    if (m_dataset) {
        load(m_dataset->path(), options,
             [finished](const Loaded& outcome) { finished(outcome.problem); });
        return;
    }
    m_options = options;
    emit sampleChanged();
    finished({});
}

void DataSource::load(const std::filesystem::path& path, const DataOptions& options,
                      const std::function<void(const Loaded&)>& finished)
{
    m_modelClasses = m_document.network()->origin().classNames;
    const auto work = [network = m_document.network(), path, options,
                       run = m_runOptions](const Progress& progress) {
        Runner runner(*network, run);
        auto dataset = openDataset(path, *network, options);
        inContext(path.string(), [&] {
            if (const Batch first = dataset->read(0, 1); !first.samples.empty())
                runner.run(first.inputs, progress);
        });
        return dataset;
    };
    m_opening.start(m_jobs, Jobs::Lane::Long, tr("Reading the data"), work,
                    [this, options, finished](const Loaded& outcome) {
                        if (const auto& dataset = outcome.value) {
                            setDataset(*dataset, options);
                            emit m_reporter.done(
                                tr("Opened %1.").arg(toQt(counted((*dataset)->size(), "sample"))),
                                {});
                        }
                        finished(outcome);
                    });
}

void DataSource::setDataset(std::shared_ptr<const Dataset> dataset, DataOptions options)
{
    m_dataset = std::move(dataset);
    m_options = std::move(options);
    m_sampleIndex = 0;
    m_source = m_dataset ? Source::Data : Source::Example;
    emit datasetChanged();
    emit sampleChanged();
}

void DataSource::setSampleIndex(int64_t index)
{
    if (!m_dataset || index < 0 || index >= m_dataset->size())
        return;
    m_sampleIndex = index;
    m_source = Source::Data;
    emit sampleChanged();
}

void DataSource::setInputFile(const QString& path)
{
    m_inputFile = toPath(path);
    m_source = Source::File;
    emit sampleChanged();
}

void DataSource::setExampleInput()
{
    m_source = Source::Example;
    emit sampleChanged();
}

void DataSource::setRandomInput(const QString& shapes, int seed)
{
    m_randomShapes = shapes;
    m_seed = seed;
    m_source = Source::Random;
    emit sampleChanged();
}

DataSource::SampleReader DataSource::sampleReader() const
{
    switch (m_source) {
    case Source::Data:
        return [data = m_dataset, index = m_sampleIndex](const Network&) {
            return readSample(*data, index);
        };
    case Source::File:
        return [file = m_inputFile, request = m_options.preprocessing](const Network& network) {
            Strings notes = {file.filename()};
            NamedTensors inputs = readInput(file, network, request, notes);
            return Sample{std::move(inputs), toQt(join(notes, ". "))};
        };
    case Source::Random:
        return [shapes = m_randomShapes.toStdString(), seed = m_seed](const Network& network) {
            return Sample{randomInput(network, shapes, seed),
                          tr("random values from seed %1").arg(seed)};
        };
    case Source::Example:
        break;
    }
    return [](const Network& network) -> std::optional<Sample> {
        std::optional<ExampleInput> example = exampleInput(network);
        if (!example)
            return std::nullopt;
        return Sample{std::move(example->tensors),
                      example->stored ? tr("the example stored in the model file")
                                      : tr("seeded random values of the recorded shape")};
    };
}

void DataSource::setRunOptions(const RunOptions& options)
{
    if (std::exchange(m_runOptions, options) != options)
        emit runOptionsChanged();
}

} // namespace moduscope
