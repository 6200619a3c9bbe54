#pragma once

#include "model/core/progress.h"
#include "model/data/class_names.h"
#include "model/data/preprocessing.h"
#include "model/program/device.h"

namespace moduscope {

/// The label of a sample that takes no part in an evaluation.
inline constexpr int64_t ignoredLabel = -100;

struct Batch {
    /// Each with one row for each of `samples`.
    NamedTensors inputs;
    /// Indices into the data set.
    std::vector<int64_t> samples;
    /// For each sample that could not be read: its name and the cause.
    Strings unreadable;
};

struct DataOptions {
    PreprocessingRequest preprocessing;
    /// A file of class names; if empty, those of the model or of the data.
    std::filesystem::path labels;
};

/// Samples that stay on disk until they are read. It may be read from several threads.
class Dataset {
public:
    virtual ~Dataset() = default;

    virtual int64_t size() const = 0;
    /// Samples from `first` on: `count` at most, fewer where the next one has another shape.
    virtual Batch read(int64_t first, int64_t count) const = 0;
    /// Where a sample comes from, such as its file within the folder.
    virtual std::string sourceOf(int64_t sample) const = 0;

    const std::filesystem::path& path() const { return m_path; }
    /// One class id for each sample. Empty for data without labels.
    const std::vector<int64_t>& labels() const { return m_labels; }
    /// By class id. May be empty, or shorter than the model's output.
    const Strings& classNames() const { return m_classNames; }
    /// How samples become inputs, and folders become class ids.
    const Strings& notes() const { return m_notes; }
    const Strings& warnings() const { return m_warnings; }

protected:
    std::filesystem::path m_path;
    std::vector<int64_t> m_labels;
    Strings m_classNames;
    Strings m_notes;
    Strings m_warnings;
};

/// Opens a folder of class folders or a file of tensors, to be fed to `network`. Throws Error
/// naming the path and the cause.
std::shared_ptr<const Dataset> openDataset(const std::filesystem::path& path,
                                           const Network& network, const DataOptions& options = {});

/// One batch of input: an image, an `.npy` array or a file of tensors.
NamedTensors readInput(const std::filesystem::path& path, const Network& network,
                       const PreprocessingRequest& preprocessing, Strings& notes);

/// Streams all readable samples through `consume`, reading the next batch meanwhile. A batch size
/// of 0 chooses one for the device. Errors name the data; skipped samples go to `warnings`.
void forEachBatch(const Dataset& data, int64_t batchSize, const Device& device,
                  const Progress& progress, Strings& warnings,
                  const std::function<void(const Batch&)>& consume);

} // namespace moduscope
