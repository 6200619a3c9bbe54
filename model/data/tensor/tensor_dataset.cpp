#include "model/data/tensor/tensor_dataset.h"

#include "model/base/limits.h"
#include "model/data/labels/tags.h"
#include "model/data/tensor/tensor_labels.h"
#include "model/graph/program.h"
#include "model/inspect/classifier.h"
#include "model/runtime/inputs.h"

#include <ATen/core/Tensor.h>
#include <ATen/ops/cat.h>
#include <algorithm>
#include <mutex>

namespace moduscope {
namespace {

/// A tuple has the inputs in order, and lastly the labels.
void nameByPosition(std::vector<StoredTensor>& tensors, const std::vector<InputSpec>& specs)
{
    const auto required = std::ranges::count(specs, false, &InputSpec::optional);
    const bool hasLabels = std::ssize(tensors) > std::max<int64_t>(required, 1);
    const size_t inputs = tensors.size() - (hasLabels ? 1 : 0);
    if (inputs > specs.size()) {
        fail("it is a list of ", tensors.size(), " tensors, but the model takes ",
             counted(std::ssize(specs), "input"), ". Stack the samples, and save a tuple (x, y)");
    }
    for (size_t i = 0; i < tensors.size(); ++i)
        tensors[i].name = i < inputs ? specs[i].name : "labels";
}

/// A file's tensors sorted by what they are for.
struct Roles {
    std::vector<StoredTensor> inputs;
    std::optional<StoredTensor> labels;
    Strings unused;

    Roles(TensorFile file, const Network& network, const std::string& labelName,
          const Progress& progress)
        : unused(std::move(file.skipped))
    {
        std::vector<StoredTensor>& tensors = file.tensors;
        const std::vector<InputSpec>& specs = network.program().listing().inputs;
        if (file.verify)
            file.verify(progress);
        if (file.isSequence)
            nameByPosition(tensors, specs);
        Strings labelNames(labelTensorNames.begin(), labelTensorNames.end());
        if (!labelName.empty())
            labelNames = {lowercase(labelName)};
        for (const std::string& name : labelNames) {
            const auto found = std::ranges::find(
                tensors, name, [](const StoredTensor& tensor) { return lowercase(tensor.name); });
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
        if (!labels && !labelName.empty())
            fail("it has no tensor of labels named ", inQuotes(labelName), "; found ",
                 abridged(names));
        std::vector<std::optional<size_t>> matches;
        try {
            matches = matchInputs(network, names);
        } catch (const Error& error) {
            fail(error.what(),
                 labels || names.size() < 2 ? ""
                                            : ". If one of them holds the labels, name it with "
                                              "--label-column");
        }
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

class TensorDataset : public Dataset {
public:
    explicit TensorDataset(const DataRequest& request)
        : m_roles(openTensorFile(request.path), request.network, request.options.labelColumn,
                  request.progress)
    {
        m_path = request.path;
        m_classNames = request.names.names();
        if (m_roles.inputs.empty() || m_roles.inputs.front().shape.empty()
            || m_roles.inputs.front().shape.front() == 0)
            fail("it has no samples");
        const StoredTensor& first = m_roles.inputs.front();
        m_rows = first.shape.front();
        checkLimit(m_rows, limit::samples, "samples");

        Strings described;
        for (const StoredTensor& input : m_roles.inputs) {
            if (!input.shape.empty() && input.shape.front() != m_rows) {
                fail(inQuotes(input.name), " has ", input.shape.front(), " rows, but ",
                     inQuotes(first.name), " has ", m_rows);
            }
            described.push_back(concat(input.name, ' ', input.dtype, shapeText(input.shape)));
        }

        m_notes.push_back(concat("Tensors: ", join(described), '.'));
        if (m_roles.labels)
            takeLabels(*m_roles.labels, request);
        if (!m_roles.unused.empty())
            m_notes.push_back(concat("Not used: ", abridged(m_roles.unused), '.'));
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
        if (m_streamedLabels)
            batch.labels = m_streamedLabels->readRows(first, count);
        return batch;
    }

    Tensor readLabels(std::span<const int64_t> samples) const override
    {
        const std::scoped_lock lock(m_mutex);
        std::vector<at::Tensor> rows;
        for (const int64_t sample : samples)
            rows.push_back(m_streamedLabels.value().readRows(sample, 1).torch());
        return Tensor(at::cat(rows));
    }

    std::string sourceOf(int64_t sample) const override
    {
        return concat(m_path.filename().string(), '[', sample, ']');
    }

private:
    void takeLabels(const StoredTensor& stored, const DataRequest& request)
    {
        if (stored.shape.empty() || stored.shape.front() != m_rows) {
            fail(inQuotes(stored.name), " has shape ", shapeText(stored.shape), ", but ", m_rows,
                 " samples need a row each");
        }
        // Labels of tokens have the shape of the token ids.
        const auto hasTokens = [&](const StoredTensor& input) {
            return input.shape == stored.shape && input.dtype.starts_with("int");
        };
        const bool hasRowOfClasses = stored.shape.size() == 2
            && (stored.shape[1] == likelyClassCount(request.network) || asksForTags(request))
            && (std::ranges::none_of(m_roles.inputs, hasTokens) || asksForTags(request));
        if (const auto tags = hasRowOfClasses && stored.shape[1] > 1 && allowsTags(request)
                ? multiHotTags(stored, request)
                : std::nullopt) {
            adoptTags(*tags, request);
            return;
        }
        TensorLabels labels(stored, hasRowOfClasses, request);
        m_labels = labels.entries();
        adopt(labels.mapping());
        m_batchesHaveLabels = m_labels.empty();
        if (m_batchesHaveLabels)
            m_streamedLabels = std::move(labels);
    }

    Roles m_roles;
    std::optional<TensorLabels> m_streamedLabels;
    int64_t m_rows = 0;
    mutable std::mutex m_mutex;
};

} // namespace

std::shared_ptr<Dataset> openTensorDataset(const DataRequest& request)
{
    return std::make_shared<TensorDataset>(request);
}

NamedTensors readInputTensors(const std::filesystem::path& path, const Network& network)
{
    const Roles roles(openTensorFile(path), network, {}, {});
    NamedTensors inputs;
    for (const StoredTensor& input : roles.inputs)
        inputs.push_back({input.name, input.readAll()});
    return inputs;
}

} // namespace moduscope
