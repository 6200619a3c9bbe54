#include "model/data/dataset.h"

#include "model/data/class_mapping.h"

#include <ATen/core/Tensor.h>
#include <ATen/ops/cat.h>

namespace moduscope {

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

void Dataset::requireLabels() const
{
    if (!m_obstacle.empty())
        fail(m_obstacle);
    if (!hasLabels())
        fail("it has no tensor or column named 'labels' with a class for each sample");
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

Tensor labelsOf(const Batch& batch, const Dataset& data)
{
    if (batch.labels.defined())
        return batch.labels;
    std::vector<int64_t> labels;
    labels.reserve(batch.samples.size());
    for (const int64_t sample : batch.samples)
        labels.push_back(data.labels()[sample]);
    return Tensor::fromIntegers(labels);
}

} // namespace moduscope
