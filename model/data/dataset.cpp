#include "model/data/dataset.h"

#include "model/data/image_folder.h"
#include "model/data/tensor_dataset.h"
#include "model/io/files.h"
#include "model/program/runner.h"

#include <ATen/core/Tensor.h>

#include <future>

namespace moduscope {
namespace {

int64_t chooseBatchSize(const Dataset& data, const Device& device)
{
    for (int64_t first = 0; first < data.size(); ++first) {
        if (const Batch batch = data.read(first, 1); !batch.inputs.empty()) {
            const Tensor& input = batch.inputs.front().value;
            const bool tokens = input.dtype() == "int64" || input.dtype() == "int32";
            return defaultBatchSize(input.elementCount(), tokens, device);
        }
    }
    return 1;
}

} // namespace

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

void forEachBatch(const Dataset& data, int64_t batchSize, const Device& device,
                  const Progress& progress, Strings& warnings,
                  const std::function<void(const Batch&)>& consume)
{
    inContext(data.path().string(), [&] {
        const int64_t size = batchSize > 0 ? batchSize : chooseBatchSize(data, device);
        const auto readFrom = [&](int64_t first, int64_t count) {
            return std::async(std::launch::async, &Dataset::read, &data, first,
                              std::min({count, size, data.size() - first}));
        };

        Strings unreadable;
        progress.advance(0, data.size());
        std::future<Batch> next = readFrom(0, size);
        for (int64_t done = 0; done < data.size();) {
            const Batch batch = next.get();
            const int64_t taken = std::ssize(batch.samples) + std::ssize(batch.unreadable);
            done += taken;
            // What is read beyond a change of shape is wasted, so short batches lower the request.
            if (done < data.size())
                next = readFrom(done, 2 * taken);
            std::ranges::copy(batch.unreadable, std::back_inserter(unreadable));
            if (!batch.samples.empty())
                consume(batch);
            progress.advance(done, data.size());
        }

        if (std::ssize(unreadable) == data.size())
            fail("no sample could be read: ", abridged(unreadable, 3));
        if (!unreadable.empty()) {
            warnings.push_back(concat("Skipped ",
                                      counted(std::ssize(unreadable), "unreadable file"), ": ",
                                      abridged(unreadable, 20), '.'));
        }
    });
}

} // namespace moduscope
