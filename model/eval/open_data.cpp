#include "model/base/files.h"
#include "model/data/boxes/boxed_images.h"
#include "model/data/dataset.h"
#include "model/data/files/class_folders.h"
#include "model/data/image/byte_images.h"
#include "model/data/image/idx.h"
#include "model/data/image/image_set.h"
#include "model/data/image/mask_folders.h"
#include "model/data/labels/tags.h"
#include "model/data/table/corrected_table.h"
#include "model/data/table/packed_dataset.h"
#include "model/data/table/table_dataset.h"
#include "model/data/tensor/tensor_dataset.h"
#include "model/data/text/tokeniser.h"
#include "model/eval/normalisation/detector_study.h"
#include "model/eval/normalisation/normalisation.h"
#include "model/eval/normalisation/sample_rate.h"
#include "model/eval/tasks/task.h"
#include "model/formats/arrays/tensor_file.h"
#include "model/image/exif.h"
#include "model/import/library_processor.h"
#include "model/import/packed_table.h"
#include "model/inspect/classifier.h"
#include "model/inspect/language_kind.h"

#include <ATen/core/Tensor.h>

namespace moduscope {
namespace {

/// `depth` counts the tables of corrections that have led here.
std::shared_ptr<Dataset> openByContent(const DataRequest& request, int depth = 0)
{
    if (holdsIdx(request.path))
        return openIdx(request);
    if (std::shared_ptr<Dataset> boxed = openBoxedImages(request))
        return boxed;
    if (std::error_code ignored; std::filesystem::is_directory(request.path, ignored)) {
        std::optional<MaskPairs> pairs = pairsInFolder(request.path);
        return pairs ? openMaskedImages(std::move(*pairs), request) : openClassFolders(request);
    }
    const auto openCorrected = [&](std::string_view text) {
        constexpr int longestChain = 12;
        if (depth == longestChain)
            fail("tables of corrections name each other in a circle");
        return openCorrectedTable(text, request, [depth](const DataRequest& named) {
            return openByContent(named, depth + 1);
        });
    };
    if (isPackedTable(request.path)) {
        const UnpackedTable table(request.path, /*isData=*/true, request.progress);
        return looksLikeCorrectedTable(table.text) ? openCorrected(table.text)
                                                   : openPackedTable(table, request);
    }
    const std::string start = readStart(request.path, 4096);
    const std::string foreign = describeForeign(start);
    if (looksLikeTensorFile(request.path))
        return asImagesIfBytes(openTensorDataset(request), request);
    if (!foreign.empty())
        fail("this cannot be read as a data set: it is ", foreign);
    if (looksLikeImage(start))
        fail("this is not a data set: it is one image");
    if (std::optional<MaskPairs> pairs = pairsInVocList(request.path))
        return openMaskedImages(std::move(*pairs), request);
    const std::string text = readText(request.path, largestTable);
    return looksLikeCorrectedTable(text) ? openCorrected(text) : openTextFile(text, request);
}

/// The words for data that has only token ids. Empty if the model's tokenizer cannot be had.
Strings wordsOf(const DataRequest& request)
{
    if (languageKindOf(request.network) == LanguageKind::None)
        return {};
    try {
        return Tokenizer(request.network, request.options.tokenizer)
            .vocabulary(request.progress)
            ->titles(likelyClassCount(request.network));
    } catch (const Error&) {
        if (!request.options.tokenizer.empty())
            throw;
        return {};
    }
}

/// The first three tasks go by shapes, and the others need data that was read for them.
std::string checkedTask(const Dataset& data, const std::string& name)
{
    const Task* task = &taskNamed(name);
    const bool goesByShapes =
        task == &classification() || task == &tokenClassification() || task == &segmentation();
    if (data.taskName() != name && (!goesByShapes || !data.taskName().empty())
        && data.obstacle().empty())
        fail("it is not data for the task ", name,
             data.taskName().empty() ? "" : ", but for " + data.taskName(), "; leave out --task");
    return name;
}

Input readSoundInput(const std::filesystem::path& path, const Network& network)
{
    const SoundInputs inputs(network);
    const Sound own = readSound(path);
    const int64_t rate = inputs.recordedRate() > 0 ? inputs.recordedRate() : own.rate;
    return {
        inputs.of(resampled(own, rate)),
        std::nullopt,
        {concat("Sound: one channel at ", groupedDigits(rate), " Hz, ", inputs.describe(), '.')}};
}

Input readImageInput(const std::filesystem::path& path, const Network& network,
                     const PreprocessingRequest& request)
{
    if (request.normalisation == "data" || request.normalisation == "auto")
        fail("one image is too little to measure a normalisation on; name one, or use --data");
    const int orientation = readOrientation(path);
    const Image image =
        turnedUpright(readImage(path), request.followsExif ? orientation : uprightOrientation);
    const Preprocessing steps =
        choosePreprocessing(network, request, Preprocessing::Size{image.width, image.height});
    Input input{{{"image", Tensor(preprocessed(image, steps).torch().unsqueeze(0))}},
                steps,
                {concat("Preprocessing: ", steps.describe(), '.')}};
    if (steps.source == Preprocessing::Source::Assumed)
        input.warnings.emplace_back(
            "The model's file records no normalisation, and one image is too little to measure it "
            "on, so the usual one is assumed. Name another with --normalisation.");
    if (orientation != uprightOrientation && !request.followsExif)
        input.notes.emplace_back("Its EXIF rotation is ignored; apply it with --exif.");
    return input;
}

} // namespace

std::shared_ptr<Dataset> openDataset(const std::filesystem::path& path, const Network& network,
                                     const DataOptions& options, const Progress& progress)
{
    const ClassNames names = options.labels.empty()
        ? ClassNames(network.origin().classNames, network.origin().classAliases)
        : ClassNames::load(options.labels, readTableText);
    return inContext(path.string(), [&] {
        const DataRequest request{path, network, options, names, progress};
        const std::shared_ptr<Dataset> data = openByContent(request);
        if (asksForTags(request) && !data->labels().empty())
            data->takeLabelsAsTags(
                std::max(likelyClassCount(network), std::ssize(data->classNames())));
        if (!options.task.empty())
            data->m_taskName = checkedTask(*data, options.task);
        if (data->batchesHaveLabels() && data->classNames().empty()) {
            data->m_classNames = wordsOf(request);
            data->m_hasTokensAsClasses = !data->classNames().empty();
        }
        if (!options.labels.empty())
            data->m_sources.push_back(options.labels);
        data->m_openedStamp = data->stamp();
        if (auto* boxed = dynamic_cast<BoxedImages*>(data.get()))
            settleDetector(*boxed, request);
        else if (auto* images = dynamic_cast<ImageSet*>(data.get()))
            settlePreprocessing(*images, request);
        else if (auto* sounds = dynamic_cast<SoundFiles*>(data.get()))
            settleSampleRate(*sounds, request);
        if (!data->preprocessing() && !options.preprocessing.isEmpty())
            data->m_warnings.emplace_back(
                "The options for images do not apply, as this data is used as it is.");
        return data;
    });
}

Input readInput(const std::filesystem::path& path, const Network& network,
                const PreprocessingRequest& preprocessing)
{
    if (isNamedLikeSound(path.native()))
        return inContext(path.string(), [&] { return readSoundInput(path, network); });
    const bool isImage =
        inContext(path.string(), [&] { return looksLikeImage(readStart(path, 16)); });
    Input input = inContext(path.string(), [&] {
        return isImage ? readImageInput(path, network, preprocessing)
                       : Input{readInputTensors(path, network)};
    });
    const bool mayBePixels = !isImage && input.tensors.size() == 1
        && input.tensors.front().value.dtype() == "uint8"
        && input.tensors.front().value.shape().size() > 1;
    if (const auto data = mayBePixels ? openDataset(path, network, {preprocessing}) : nullptr;
        data && data->preprocessing())
        return {data->read(0, data->size()).inputs, data->preprocessing(), data->notes(),
                data->warnings()};
    return input;
}

} // namespace moduscope
