#include "model/data/dataset.h"
#include "model/data/exif.h"
#include "model/data/idx.h"
#include "model/data/image_folder.h"
#include "model/data/table_dataset.h"
#include "model/data/tensor_dataset.h"
#include "model/data/tensor_file.h"
#include "model/io/files.h"

#include <ATen/core/Tensor.h>

namespace moduscope {
namespace {

std::shared_ptr<const Dataset> openByContent(const DataRequest& request)
{
    if (holdsIdx(request.path))
        return openIdx(request);
    if (std::error_code ignored; std::filesystem::is_directory(request.path, ignored))
        return openImageFolder(request);
    if (looksLikeTensorFile(request.path))
        return openTensorDataset(request);
    const std::string start = readStart(request.path, 64);
    if (const std::string foreign = describeForeign(start); !foreign.empty())
        fail("this is not a data set: it is ", foreign);
    if (looksLikeImage(start))
        fail("this is not a data set: it is one image");
    return openTextFile(request);
}

} // namespace

std::shared_ptr<const Dataset> openDataset(const std::filesystem::path& path,
                                           const Network& network, const DataOptions& options,
                                           const Progress& progress)
{
    const ClassNames names = options.labels.empty()
        ? ClassNames(network.origin().classNames, network.origin().classAliases)
        : ClassNames::load(options.labels);
    return inContext(path.string(), [&] {
        return openByContent({path, network, options, names, progress});
    });
}

NamedTensors readInput(const std::filesystem::path& path, const Network& network,
                       const PreprocessingRequest& preprocessing, Strings& notes)
{
    return inContext(path.string(), [&]() -> NamedTensors {
        if (!looksLikeImage(readStart(path, 16)))
            return readInputTensors(path, network);
        const int orientation = readOrientation(path);
        const Image image = turnedUpright(
            readImage(path), preprocessing.followsExif ? orientation : uprightOrientation);
        const Preprocessing chosen = choosePreprocessing(
            network, preprocessing, Preprocessing::Size{image.width, image.height});
        notes.push_back(concat("Preprocessing: ", chosen.describe(), '.'));
        if (orientation != uprightOrientation && !preprocessing.followsExif)
            notes.emplace_back(
                "Its EXIF rotation is ignored; --exif or the data settings apply it.");
        return {{"image", Tensor(chosen.apply(image).torch().unsqueeze(0))}};
    });
}

} // namespace moduscope
