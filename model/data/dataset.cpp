#include "model/data/dataset.h"

#include "model/data/class_mapping.h"
#include "model/program/runner.h"

#include <ATen/core/Tensor.h>
#include <ATen/ops/cat.h>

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

Batch Dataset::readSamples(std::span<const int64_t> samples) const
{
    std::vector<Batch> parts;
    Batch batch;
    for (const int64_t sample : samples) {
        parts.push_back(read(sample, 1));
        batch.samples.push_back(sample);
    }
    const auto joined = [&](const auto& tensorOf) {
        std::vector<at::Tensor> rows;
        rows.reserve(parts.size());
        for (const Batch& part : parts)
            rows.push_back(tensorOf(part).torch());
        return Tensor(rows.front().dim() == 0 ? rows.front() : at::cat(rows));
    };
    for (size_t i = 0; !parts.empty() && i < parts.front().inputs.size(); ++i) {
        batch.inputs.push_back({parts.front().inputs[i].name,
                                joined([i](const Batch& part) { return part.inputs[i].value; })});
    }
    if (!parts.empty() && m_batchesHaveLabels)
        batch.labels = joined([](const Batch& part) { return part.labels; });
    return batch;
}

void Dataset::adopt(ClassMapping mapping)
{
    for (int64_t& label : m_labels)
        label = mapping.ids[label];
    m_mapping = std::move(mapping.labels);
    m_obstacle = std::move(mapping.obstacle);
    m_mergedClasses = std::move(mapping.mergedClasses);
    m_classNames = std::move(mapping.classNames);
    std::ranges::move(mapping.notes, std::back_inserter(m_notes));
    std::ranges::move(mapping.warnings, std::back_inserter(m_warnings));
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
