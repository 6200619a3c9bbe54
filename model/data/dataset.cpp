#include "model/data/dataset.h"

#include "model/data/image_folder.h"
#include "model/data/tensor_dataset.h"
#include "model/io/files.h"

#include <ATen/core/Tensor.h>

namespace moduscope {

std::shared_ptr<const Dataset> openDataset(const std::filesystem::path& path,
                                           const Network& network, const DataOptions& options)
{
    const ClassNames names = options.labels.empty()
        ? ClassNames(network.origin().classNames, network.origin().classAliases)
        : ClassNames::load(options.labels);
    return inContext(path.string(), [&] {
        std::error_code ignored;
        return std::filesystem::is_directory(path, ignored)
            ? openImageFolder(path, network, options, names)
            : openTensorDataset(path, network, options, names);
    });
}

NamedTensors readInput(const std::filesystem::path& path, const Network& network,
                       const PreprocessingRequest& preprocessing, Strings& notes)
{
    return inContext(path.string(), [&]() -> NamedTensors {
        if (!looksLikeImage(readStart(path, 16)))
            return readInputTensors(path, network);
        const Image image = readImage(path);
        const Preprocessing chosen = choosePreprocessing(
            network, preprocessing, Preprocessing::Size{image.width, image.height});
        notes.push_back(concat("Preprocessing: ", chosen.describe(), '.'));
        return {{"image", Tensor(chosen.apply(image).torch().unsqueeze(0))}};
    });
}

} // namespace moduscope
