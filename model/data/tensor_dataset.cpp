#include "model/data/tensor_dataset.h"

#include "model/data/tensor_file.h"
#include "model/program/inputs.h"
#include "model/program/program.h"

#include <ATen/core/Tensor.h>

#include <cmath>
#include <mutex>

namespace moduscope {
namespace {

/// A file's tensors sorted by what they are for.
struct Roles {
    std::vector<StoredTensor> inputs;
    std::optional<StoredTensor> labels;
    Strings unused;

    Roles(TensorFile file, const Network& network)
        : unused(std::move(file.skipped))
    {
        std::vector<StoredTensor>& tensors = file.tensors;
        const std::vector<InputSpec>& specs = network.program().listing().inputs;
        for (const char* name : {"labels", "label", "targets", "target", "y"}) {
            const auto found = std::ranges::find(tensors, name, &StoredTensor::name);
            const bool isInput = std::ranges::count(specs, name, &InputSpec::name) > 0;
            if (labels || found == tensors.end() || tensors.size() == 1
                || (isInput && found->name != "labels"))
                continue;
            labels = *found;
            if (!isInput)
                tensors.erase(found);
        }

        Strings names;
        for (const StoredTensor& tensor : tensors)
            names.push_back(tensor.name);
        const auto matches = matchInputs(network, names);
        for (size_t i = 0; i < tensors.size(); ++i) {
            if (std::ranges::count(matches, std::optional(i)) == 0)
                unused.push_back(names[i]);
        }
        for (const auto& match : matches) {
            if (match)
                inputs.push_back(tensors[*match]);
        }
    }
};

std::vector<int64_t> readLabels(const StoredTensor& stored, int64_t rows)
{
    if (stored.shape != Shape{rows} && stored.shape != Shape{rows, 1}) {
        fail(inQuotes(stored.name), " has shape ", shapeText(stored.shape), ", but ", rows,
             " samples need one class id each: ", shapeText({rows}));
    }
    const at::Tensor values = stored.readAll().torch().to(at::kDouble).contiguous();
    std::vector<int64_t> labels;
    for (const double value : std::span(values.const_data_ptr<double>(), rows)) {
        if (value != ignoredLabel && (value != std::floor(value) || value < 0 || value > INT32_MAX))
            fail("the label in row ", labels.size(), " is ", value, ", which is not a class id");
        labels.push_back(int64_t(value));
    }
    return labels;
}

class TensorDataset : public Dataset {
public:
    TensorDataset(const std::filesystem::path& path, const Network& network,
                  const DataOptions& options, const ClassNames& names)
        : m_roles(openTensorFile(path), network)
    {
        m_path = path;
        m_classNames = names.names();
        if (m_roles.inputs.empty() || m_roles.inputs.front().shape.empty()
            || m_roles.inputs.front().shape.front() == 0)
            fail("it has no samples");
        const StoredTensor& first = m_roles.inputs.front();
        m_rows = first.shape.front();

        Strings described;
        for (const StoredTensor& input : m_roles.inputs) {
            if (!input.shape.empty() && input.shape.front() != m_rows) {
                fail(inQuotes(input.name), " has ", input.shape.front(), " rows, but ",
                     inQuotes(first.name), " has ", m_rows);
            }
            described.push_back(concat(input.name, ' ', input.dtype, shapeText(input.shape)));
        }
        if (m_roles.labels)
            m_labels = readLabels(*m_roles.labels, m_rows);

        m_notes.push_back(concat("Tensors are used as they are: ", join(described), '.'));
        if (!m_roles.unused.empty())
            m_warnings.push_back(concat("Not used: ", abridged(m_roles.unused), '.'));
        if (!options.preprocessing.isEmpty())
            m_warnings.emplace_back("Resize, crop, mean and std apply to image files only.");
    }

    int64_t size() const override { return m_rows; }

    Batch read(int64_t first, int64_t count) const override
    {
        const std::scoped_lock lock(m_mutex);
        Batch batch;
        for (const StoredTensor& input : m_roles.inputs) {
            batch.inputs.push_back(
                {input.name, input.shape.empty() ? input.readAll() : input.readRows(first, count)});
        }
        for (int64_t sample = first; sample < first + count; ++sample)
            batch.samples.push_back(sample);
        return batch;
    }

    std::string sourceOf(int64_t sample) const override
    {
        return concat(m_path.filename().string(), '[', sample, ']');
    }

private:
    Roles m_roles;
    int64_t m_rows = 0;
    mutable std::mutex m_mutex;
};

} // namespace

std::shared_ptr<const Dataset> openTensorDataset(const std::filesystem::path& path,
                                                 const Network& network, const DataOptions& options,
                                                 const ClassNames& names)
{
    return std::make_shared<TensorDataset>(path, network, options, names);
}

NamedTensors readInputTensors(const std::filesystem::path& path, const Network& network)
{
    const Roles roles(openTensorFile(path), network);
    NamedTensors inputs;
    for (const StoredTensor& input : roles.inputs)
        inputs.push_back({input.name, input.readAll()});
    return inputs;
}

} // namespace moduscope
