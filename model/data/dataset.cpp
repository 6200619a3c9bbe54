#include "model/data/dataset.h"

#include "model/base/checksum.h"
#include "model/core/torch_types.h"
#include "model/data/labels/class_mapping.h"
#include "model/data/table/columns.h"

#include <ATen/core/Tensor.h>
#include <ATen/ops/cat.h>
#include <array>
#include <numeric>
#include <sys/stat.h>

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
    if (std::error_code ignored; !hasLabels() && is_directory(m_path, ignored))
        fail("it has no class folders, and so no labels. Put the images or sounds of each class "
             "into a folder of its own, or give a table that lists them");
    if (!hasLabels())
        fail("it has no tensor or column named 'labels' with a class for each sample");
}

void Dataset::requireNoQuestion() const
{
    if (m_question)
        throw Error(*m_question);
}

uint64_t Dataset::digestOf(int64_t sample) const
{
    Checksum sum;
    for (const NamedTensor& input : read(sample, 1).inputs)
        addValues(input.value.torch(), sum);
    return sum.number();
}

uint64_t Dataset::digestOfFile(const std::filesystem::path& file)
{
    try {
        return Checksum().addFile(file).number();
    } catch (const Error&) {
        return 0;
    }
}

const std::vector<uint64_t>& Dataset::digests(const Progress& progress) const
{
    const std::scoped_lock lock(m_digests->mutex);
    std::vector<uint64_t>& values = m_digests->values;
    while (std::ssize(values) < size()) {
        progress.throwIfCancelled();
        values.push_back(underlying().digestOf(std::ssize(values)));
    }
    return values;
}

uint64_t Dataset::stamp() const
{
    Checksum sum;
    const auto add = [&](const std::string& path) {
        struct stat status = {};
        stat(path.c_str(), &status); // a file that is gone leaves zeros
        const std::array<int64_t, 3> facts = {status.st_size, status.st_mtim.tv_sec,
                                              status.st_mtim.tv_nsec};
        sum.add({reinterpret_cast<const char*>(facts.data()), sizeof facts});
    };
    add(m_path);
    std::ranges::for_each(m_sources, add);
    return sum.number();
}

void Dataset::addRemarks(const Strings& notes, const Strings& warnings)
{
    std::ranges::copy(notes, std::back_inserter(m_notes));
    std::ranges::copy(warnings, std::back_inserter(m_warnings));
}

void Dataset::adopt(ClassMapping mapping)
{
    for (int64_t& label : m_labels)
        label = mapping.ids[label];
    m_mapping = std::move(mapping.labels);
    m_obstacle = std::move(mapping.obstacle);
    m_mergedClasses = std::move(mapping.mergedClasses);
    m_classNames = std::move(mapping.classNames);
    m_modelClassNames = std::move(mapping.modelClassNames);
    m_classOrder = mapping.order;
    std::ranges::move(mapping.notes, std::back_inserter(m_notes));
    std::ranges::move(mapping.warnings, std::back_inserter(m_warnings));
}

bool Dataset::isReadFrom(const std::filesystem::path& file) const
{
    const auto isThat = [&](const std::filesystem::path& source) {
        std::error_code ignored;
        return std::filesystem::equivalent(source, file, ignored);
    };
    return isThat(m_path) || std::ranges::any_of(m_sources, isThat);
}

void Dataset::keepTable(const Columns& columns, std::vector<size_t> spare)
{
    // A wider one holds pixels or embeddings, whose text would take more memory than they do.
    constexpr size_t widest = 100;
    if (columns.count <= widest && int64_t(columns.rows) == size()) {
        m_table = std::make_shared<const Columns>(columns);
        m_spareColumns = std::move(spare);
    }
}

void Dataset::relabel(std::vector<int64_t> labels, const std::filesystem::path& file)
{
    m_originalLabels = originalLabels();
    m_labels = std::move(labels);
    m_labelFile = file;
    m_sources.push_back(file);
}

void Dataset::takeOver(const Dataset& other)
{
    m_path = other.m_path;
    m_taskName = other.m_taskName;
    adopt({{},
           other.m_mapping,
           other.m_obstacle,
           other.m_mergedClasses,
           other.m_classNames,
           other.m_modelClassNames,
           other.m_classOrder,
           other.m_notes,
           other.m_warnings});
    m_labels = other.m_labels;
    m_batchesHaveLabels = other.m_batchesHaveLabels;
    m_setsDigest = other.m_setsDigest;
    m_judgedClasses = other.m_judgedClasses;
    m_tags = other.m_tags;
}

std::vector<int64_t> spreadOver(const Dataset& data, int64_t count)
{
    std::vector<int64_t> all(data.size());
    std::iota(all.begin(), all.end(), 0);
    if (!data.labels().empty())
        std::ranges::stable_sort(all, {}, [&](int64_t sample) { return data.labels()[sample]; });
    std::vector<int64_t> some(std::min(count, data.size()));
    for (size_t i = 0; i < some.size(); ++i)
        some[i] = all[i * all.size() / some.size()];
    std::ranges::sort(some);
    return some;
}

Tensor labelsOf(const Batch& batch, const Dataset& data)
{
    if (batch.labels.defined())
        return batch.labels;
    std::vector<int64_t> labels;
    for (const int64_t sample : batch.samples) {
        if (data.hasTags())
            std::ranges::copy(data.tagsOf(sample), std::back_inserter(labels));
        else
            labels.push_back(data.labels()[sample]);
    }
    const Tensor flat = Tensor::fromIntegers(labels);
    return data.hasTags() ? Tensor(flat.torch().view({std::ssize(batch.samples), -1})) : flat;
}

} // namespace moduscope
