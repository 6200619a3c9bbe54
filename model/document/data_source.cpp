#include "model/document/data_source.h"

#include "model/capture/random_input.h"
#include "model/data/labels/class_mapping.h"
#include "model/data/labels/own_classes.h"
#include "model/data/text/text_inputs.h"
#include "model/document/convert.h"
#include "model/inspect/classifier.h"
#include "model/runtime/inputs.h"
#include "model/runtime/runner.h"

#include <ranges>

namespace moduscope {
namespace {

DataSource::Sample readSample(const Dataset& data, int64_t index, std::optional<int64_t> position)
{
    Batch batch = inContext(data.path().string(), [&] { return data.readUpTo(index, position); });
    if (batch.samples.empty())
        fail("cannot read ", join(batch.unreadable));
    DataSource::Sample sample{std::move(batch.inputs), toQt(captionOf(data, index))};
    sample.preprocessing = data.preprocessing();
    if (!data.labels().empty() && data.labels()[index] >= 0)
        sample.label = data.labels()[index];
    if (data.hasTags())
        sample.tags = tagIdsOf(data, index);
    sample.index = index;
    sample.position = position;
    sample.data = data.shared_from_this();
    sample.labels = batch.labels;
    if (data.hasTokensAsClasses() && data.kind() == Dataset::Kind::Text) {
        const std::vector<float> labels = batch.labels.toFloats();
        const auto last =
            std::ranges::find_if(labels | std::views::reverse, [](float id) { return id >= 0; });
        sample.position = position.value_or(std::max<int64_t>(0, labels.rend() - last - 1));
        if (sample.position == std::ssize(labels) - 1 && labels.back() >= 0)
            sample.label = int64_t(labels.back());
    } else if (const auto passage = data.passageOf(index)) {
        sample.tokens = toQt(tokensText(data, *passage, batch.labels));
    }
    return sample;
}

/// Whether data that was opened for one network would come out the same for another.
bool readsAlike(const Network& before, const Network& after, const Dataset& data)
{
    using Source = Preprocessing::Source;
    const Origin& was = before.origin();
    const Origin& now = after.origin();
    if (likelyClassCount(before) != likelyClassCount(after)
        || (now.classNames != was.classNames && now.classNames != data.modelClassNames()
            && (was.fits == now.fits || !now.classNames.empty())))
        return false;
    const Source source = data.preprocessing() ? data.preprocessing()->source : Source::Options;
    // Tuned weights were fitted to the data as it is read now.
    return source == Source::Options || was.fits != now.fits
        || (was.weightFiles == now.weightFiles
            && (source != Source::Assumed || was.scores == now.scores));
}

} // namespace

DataSource::DataSource(Document& document, Jobs& jobs, Reporter& reporter)
    : m_document(document)
    , m_jobs(jobs)
    , m_reporter(reporter)
{
    connect(&document, &Document::opened, this, [this] {
        m_opening.drop();
        m_reader.reset();
        setDataset(nullptr, {});
    });
    connect(&document, &Document::edited, this, &DataSource::followEdits);
    // First on the quick lane, so it has ended before any model is open.
    jobs.start(
        Jobs::Lane::Quick, {}, [](const Progress&) { return availableDevices(); },
        [this](const Outcome<std::vector<Device>>& outcome) {
            m_devices = outcome.value.value_or(m_devices);
            preferDevice(m_preferredDevice);
        });
}

void DataSource::open(const QString& path, const DataOptions& options,
                      const Document::Callback& onOpened)
{
    if (!m_document.network()) {
        emit m_reporter.failed({tr("%1: open a model before its data.").arg(path), {}});
        return;
    }
    // The columns of one file say nothing about those of another.
    DataOptions own = options;
    if (m_dataset && m_dataset->path() != toPath(path) && options == m_options) {
        own.labelColumn.clear();
        own.inputColumns.clear();
        own.images.clear();
        own.task.clear();
    }
    load(toPath(path), own, [this, onOpened](const Loaded& outcome) {
        if (!outcome.value)
            m_reporter.reportUnfinished(tr("Opening the data"), outcome);
        else if (onOpened)
            onOpened();
    });
}

void DataSource::setOptions(const DataOptions& options,
                            const std::function<void(const std::optional<Problem>&)>& finished)
{
    setOptions(m_dataset ? m_dataset->path() : std::filesystem::path(), options, finished);
}

void DataSource::setOptions(const std::filesystem::path& path, const DataOptions& options,
                            const std::function<void(const std::optional<Problem>&)>& finished)
{
    if (!path.empty() && m_document.network()) {
        load(path, options, [finished](const Loaded& outcome) { finished(outcome.problem); });
        return;
    }
    if (m_dataset)
        setDataset(nullptr, options);
    m_options = options;
    emit sampleChanged();
    finished({});
}

void DataSource::adopt(std::shared_ptr<const Dataset> dataset, const DataOptions& options)
{
    m_opening.drop();
    m_reader = m_document.reader();
    setDataset(std::move(dataset), options);
}

void DataSource::forgetRefusedPath()
{
    m_wantedPath = m_dataset ? m_dataset->path() : std::filesystem::path();
}

void DataSource::afterChanges(const Document::Callback& callback)
{
    m_document.afterEdits([this, callback] {
        if (m_opening.isRunning()) {
            // A lane keeps its order, so this ends after the reading.
            m_jobs.start(
                Jobs::Lane::Long, {}, [](const Progress&) { return true; },
                [this, callback](const Outcome<bool>&) { afterChanges(callback); });
            return;
        }
        m_jobs.start(
            Jobs::Lane::Quick, {},
            [data = m_dataset](const Progress&) { return data && data->hasChangedOnDisk(); },
            [this, callback, data = m_dataset](const Outcome<bool>& hasChanged) {
                if (data != m_dataset || m_opening.isRunning())
                    afterChanges(callback);
                else if (hasChanged.value == true)
                    open(fromPath(data->path()), m_options, callback);
                else
                    callback();
            });
    });
}

void DataSource::preview(const std::filesystem::path& path, const DataOptions& options,
                         NewestJob& job,
                         const std::function<void(const Outcome<DataPreview>&)>& finished)
{
    const auto work = [network = m_document.reader(), path, options](const Progress& progress) {
        if (!network)
            fail("open a model before its data");
        return DataPreview::of(path, *network, options, progress);
    };
    // An evaluation may hold the long lane for minutes.
    job.start(m_jobs, Jobs::Lane::Quick, {}, work, finished);
}

void DataSource::load(const std::filesystem::path& path, const DataOptions& options,
                      const std::function<void(const Loaded&)>& finished, bool keepsNormalisation)
{
    m_wantedPath = path;
    Network reader = *m_document.reader();
    if (const auto& steps = keepsNormalisation ? m_dataset->preprocessing() : std::nullopt;
        steps && steps->source == Preprocessing::Source::Measured)
        reader.amendOrigin([&](Origin& origin) {
            origin.preprocessing = std::make_shared<const Preprocessing>(*steps);
        });
    const auto work = [network = m_document.network(), reader, path, options,
                       run = m_runOptions](const Progress& progress) {
        Runner runner(*network, run);
        std::shared_ptr<const Dataset> dataset = openDataset(path, reader, options, progress);
        inContext(path.string(), [&] {
            if (const Batch first = dataset->readUpTo(0, std::nullopt); !first.samples.empty())
                runner.run(first.inputs, progress);
        });
        return dataset;
    };
    const auto loaded = [this, path, options, finished,
                         used = m_document.reader()](const Loaded& outcome) {
        const bool isCancelled = !outcome.value && !outcome.problem;
        if (!isCancelled && used != m_document.reader()) {
            load(path, options, finished); // an edit has overtaken it
            return;
        }
        if (const auto& dataset = outcome.value) {
            m_reader = used;
            setDataset(*dataset, options);
            emit m_reporter.done(tr("Opened %1.").arg(toQt(counted((*dataset)->size(), "sample"))),
                                 {});
        }
        emit readingChanged();
        finished(outcome);
        followEdits(); // for the data that stays open after a failure
    };
    m_opening.start(m_jobs, Jobs::Lane::Long, tr("Reading the data"), work, loaded);
    emit readingChanged();
}

void DataSource::followEdits()
{
    if (!m_dataset || m_opening.isRunning())
        return;
    // Before the reading, so that a failure is reported once, not after every edit.
    const Snapshot before = std::exchange(m_reader, m_document.reader());
    if (before == m_reader || readsAlike(*before, *m_reader, *m_dataset))
        return;
    const auto report = [this](const Loaded& outcome) {
        if (!outcome.value)
            m_reporter.reportUnfinished(tr("Opening the data"), outcome);
    };
    load(m_dataset->path(), m_options, report,
         before->origin().weightFiles == m_reader->origin().weightFiles);
}

void DataSource::setDataset(std::shared_ptr<const Dataset> dataset, DataOptions options)
{
    m_dataset = std::move(dataset);
    forgetRefusedPath();
    m_options = std::move(options);
    m_sampleIndex = 0;
    m_corrections.clear();
    m_position.reset();
    m_source = usualSource();
    emit datasetChanged();
    emit sampleChanged();
}

DataSource::Source DataSource::usualSource() const
{
    return m_dataset                               ? Source::Data
        : !m_prompt.text.empty() && takesPrompts() ? Source::Prompt
                                                   : Source::Example;
}

bool DataSource::takesPrompts() const
{
    const Snapshot& network = m_document.network();
    return network && network->isRunnable() && takesText(*network, m_options);
}

void DataSource::setPrompt(const Prompt& prompt)
{
    const bool isNew = std::exchange(m_prompt, prompt) != prompt;
    const Source source = !prompt.text.empty() ? Source::Prompt
        : m_source == Source::Prompt           ? usualSource()
                                               : m_source;
    const bool hasMoved = std::exchange(m_source, source) != source;
    if (isNew)
        emit promptChanged();
    if (hasMoved || (isNew && source == Source::Prompt))
        emit sampleChanged();
}

void DataSource::setSampleIndex(int64_t index, std::optional<int64_t> position)
{
    if (!m_dataset || index < 0 || index >= m_dataset->size())
        return;
    m_sampleIndex = index;
    m_position = position;
    m_source = Source::Data;
    emit sampleChanged();
}

void DataSource::setCorrections(std::map<int64_t, int64_t> corrections)
{
    const std::optional<int64_t> former = correction();
    m_corrections = std::move(corrections);
    if (correction() != former)
        emit sampleChanged();
}

std::optional<int64_t> DataSource::correction() const
{
    const auto found = m_corrections.find(m_sampleIndex);
    return m_source == Source::Data && found != m_corrections.end() ? std::optional(found->second)
                                                                    : std::nullopt;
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
        return [data = m_dataset, index = m_sampleIndex, position = m_position,
                corrected = correction()](const Network&) {
            Sample sample = readSample(*data, index, position);
            sample.isCorrected = corrected.has_value();
            if (corrected)
                sample.label = corrected;
            return sample;
        };
    case Source::File:
        return [file = m_inputFile, request = m_options.preprocessing,
                data = m_dataset](const Network& network) {
            // One image is too little to measure on, but the open data may have been.
            PreprocessingRequest own = request;
            if (data && data->preprocessing()
                && data->preprocessing()->source != Preprocessing::Source::Assumed) {
                own.mean = data->preprocessing()->meanOrZeros();
                own.deviation = data->preprocessing()->deviationOrOnes();
                own.normalisation.clear();
            }
            Input input = readInput(file, network, own);
            const QStringList notes = QStringList{fromPath(file.filename()) + '.'}
                + toQt(input.notes) + toQt(input.warnings);
            return Sample{.inputs = std::move(input.tensors),
                          .description = notes.join(' '),
                          .preprocessing = input.preprocessing};
        };
    case Source::Random:
        return [shapes = m_randomShapes.toStdString(), seed = m_seed](const Network& network) {
            return Sample{randomInput(network, shapes, seed),
                          tr("random values from seed %1").arg(seed)};
        };
    case Source::Prompt:
        return [prompt = m_prompt, tokenizer = m_options.tokenizer](const Network& network) {
            const EncodedPrompt encoded = encodePrompt(network, prompt, tokenizer, {});
            return Sample{.inputs = encoded.inputsFor(network),
                          .description = tr("the prompt"),
                          .position = encoded.questions().front()};
        };
    case Source::Example:
        break;
    }
    return [](const Network& network) -> std::optional<Sample> {
        std::optional<ExampleInput> example = exampleInput(network);
        if (!example)
            return std::nullopt;
        if (network.origin().binding)
            return Sample{std::move(example->tensors),
                          tr("the made-up input that the graph was built with")};
        return Sample{std::move(example->tensors),
                      example->stored ? tr("the example stored in the model file")
                                      : tr("seeded random values of the recorded shape")};
    };
}

void DataSource::setRunOptions(const RunOptions& options)
{
    const bool differs = std::exchange(m_runOptions, options) != options;
    m_runOptions.device.mayFallBack = true;
    if (differs)
        emit runOptionsChanged();
}

void DataSource::preferDevice(const std::string& name)
{
    m_preferredDevice = name;
    const auto found = std::ranges::find(m_devices, name, &Device::name);
    m_runOptions.device = found != m_devices.end() ? *found : m_devices.front();
    m_runOptions.device.mayFallBack = true;
    emit runOptionsChanged();
}

void DataSource::answer(const Answer& given, const Document::Callback& then)
{
    using Setting = Answer::Setting;
    DataOptions options = m_options;
    switch (given.setting) {
    case Setting::Output:
    case Setting::Scores:
        m_document.apply(
            {{.op = "scores",
              .options = {{given.setting == Setting::Output ? "output" : "kind", given.value}}}});
        if (then)
            m_document.afterEdits(then);
        return;
    case Setting::Normalisation:
        options.preprocessing.normalisation = given.value;
        break;
    case Setting::LabelMap:
        options.labelMap = LabelMap::parse(given.value);
        break;
    case Setting::Task:
        options.task = given.value;
        break;
    case Setting::SampleRate:
        options.sampleRate = std::stoll(given.value);
        break;
    case Setting::Tokenizer:
        options.tokenizer = given.value;
        break;
    default:
        emit architectureAnswered(given, then);
        return;
    }
    open(fromPath(m_wantedPath), options, then);
}

void DataSource::giveNewHead()
{
    m_document.apply(
        {Step{.op = "head", .options = {{"classes", double(ownClassCount(*m_dataset))}}}});
}

} // namespace moduscope
