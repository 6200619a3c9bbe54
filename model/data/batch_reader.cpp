#include "model/data/batch_reader.h"

#include "model/runtime/runner.h"

#include <algorithm>
#include <future>

namespace moduscope {

int64_t chooseBatchSize(const Dataset& data, const Device& device)
{
    for (int64_t first = 0; first < data.size(); ++first) {
        if (const Batch batch = data.read(first, 1); !batch.inputs.empty()) {
            const Tensor& input = batch.inputs.front().value;
            const bool tokens = input.dtype() == "int64" || input.dtype() == "int32";
            return std::min(data.mostRows(),
                            defaultBatchSize(input.elementCount(), tokens, device));
        }
    }
    return 1;
}

void reportUnreadable(const Strings& unreadable, int64_t samples, Strings& warnings)
{
    if (std::ssize(unreadable) == samples)
        fail("no sample could be read: ", abridged(unreadable, 3));
    if (!unreadable.empty())
        warnings.push_back(concat("Skipped ", counted(std::ssize(unreadable), "unreadable file"),
                                  ": ", abridged(unreadable, 20), '.'));
}

void forEachBatch(const Dataset& data, int64_t batchSize, const Device& device,
                  const Progress& progress, Strings& warnings,
                  const std::function<void(const Batch&)>& consume)
{
    inContext(data.path().string(), [&] {
        progress.advance(0, data.size());
        const int64_t most =
            batchSize > 0 ? std::min(batchSize, data.mostRows()) : chooseBatchSize(data, device);
        int64_t done = 0;
        Strings unreadable;
        std::future<Batch> next;
        const auto request = [&](int64_t count) {
            if (done < data.size())
                next = std::async(std::launch::async, &Dataset::read, &data, done,
                                  std::min({count, most, data.size() - done}));
        };
        request(most);
        while (next.valid()) {
            const Batch batch = next.get();
            const int64_t taken = std::ssize(batch.samples) + std::ssize(batch.unreadable);
            done += taken;
            // What is read beyond a change of shape is wasted, so short batches lower the request.
            request(2 * taken);
            std::ranges::copy(batch.unreadable, std::back_inserter(unreadable));
            if (!batch.samples.empty())
                consume(batch);
            progress.advance(done, data.size());
        }
        reportUnreadable(unreadable, data.size(), warnings);
    });
}

} // namespace moduscope
