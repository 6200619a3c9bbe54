#include "model/document/preview.h"

#include "model/capture/capture.h"
#include "model/capture/explain.h"
#include "model/capture/input_picture.h"
#include "model/data/labels/tags.h"
#include "model/data/sound/sound_files.h"
#include "model/data/sound/sound_picture.h"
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

PreviewPtr previewOf(const PreviewRequest& asked, const Progress& progress)
{
    const Network& network = *asked.pass.network;
    const QString& focus = asked.focus;
    std::optional<DataSource::Sample> sample = asked.pass.readSample(network);
    if (!sample)
        return nullptr;
    const std::string path = focus.toStdString();
    const CaptureRequest request{.taps = {path},
                                 .allShapes = true,
                                 .run = asked.pass.run,
                                 .costs = true,
                                 .keepsPartial = true};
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
        .predictions = topPredictions(network, captured.outputs, sample->position, 5,
                                      sample->data ? sample->data->hasTags()
                                                   : network.origin().task == multiLabelName),
        .tokenIds = tokenIdsIn(sample->inputs),
        .decoderIds = tokenIdsIn(sample->inputs, /*ofDecoder=*/true),
        .pixels = sample->labels.defined()

            ? PixelClasses::of(network, *sample->data, captured.outputs, sample->labels)
            : nullptr,
        .lastBlock = lastConvolutionalBlock(network, captured),
        .warnings = toQt(captured.warnings),
    });
    if (!result->picture.isNull() && !captured.failure)
        result->objects = SampleObjects::of(network, *sample, captured.outputs,
                                            {result->picture.width(), result->picture.height()});
    if (result->objects)
        result->predictions = {};
    if (const auto* sounds = dynamic_cast<const SoundFiles*>(sample->data.get())) {
        result->sound = std::make_shared<Sound>(sounds->soundOf(sample->index));
        result->picture = toQImage(pictureOf(*result->sound));
        result->lastBlock.reset(); // a map would not lie on this picture
    }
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

Preview::Preview(Document& document, DataSource& data, ModuleSelection& selection, Jobs& jobs)
    : Analysis(jobs, previewOf)
    , m_data(data)
    , m_selection(selection)
{
    connect(&document, &Document::opened, this, [this] {
        clear();
        startOver();
    });
    connect(&document, &Document::edited, this, [this, &document] {
        if (!asked().pass.network || !asked().pass.network->computesSameAs(*document.network()))
            startOver();
    });
    connect(&document, &Document::editQueued, this, &Preview::makeWay);
    connect(&selection, &ModuleSelection::currentChanged, this, [this, &document] {
        // An edit that has moved the current node is about to start over.
        if (const Snapshot& last = asked().pass.network;
            last && last->computesSameAs(*document.network()))
            refresh();
    });
    connect(&data, &DataSource::sampleChanged, this, &Preview::startOver);
    connect(&data, &DataSource::runOptionsChanged, this, &Preview::startOver);
}

void Preview::ended(const Outcome<ResultPtr>& /*outcome*/)
{
    if (result())
        m_problem = result()->failure;
}

void Preview::startOver()
{
    refresh();
    emit outdated();
}

void Preview::refresh()
{
    if (const DataSource::Pass pass = m_data.pass(); pass.network && pass.network->isRunnable())
        run({pass, m_selection.current()});
    else
        stop();
}

} // namespace moduscope
