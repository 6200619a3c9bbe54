#pragma once

#include "model/base/progress.h"
#include "model/core/device.h"
#include "model/data/labels/label_map.h"
#include "model/formats/class_names.h"
#include "model/image/preprocessing.h"

#include <mutex>
#include <span>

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
    /// Where tokens or pixels have labels: their class ids as int64, with a row for each sample.
    /// Padding is `ignoredLabel`.
    Tensor labels;
};

/// A sample of text.
struct Passage {
    /// Bytes of `text`.
    struct Span {
        size_t begin = 0;
        size_t end = 0;
    };

    std::string text;
    /// Where tokens have labels: by a token's position, its whole word. Empty for special tokens.
    /// For a language model it is the token to predict there.
    std::vector<Span> words;
    /// What the tokenizer made of it, by position.
    Strings tokens;
};

/// What became of one of the data's labels.
struct MappedLabel {
    /// As the data writes it.
    std::string label;
    int64_t count = 0;
    /// A class id or `ignoredLabel`. Nothing if no class fits, which Dataset::obstacle() then says.
    std::optional<int64_t> id;
};

/// How sure it is that the data's class ids are the model's. See requireClassOrder().
struct ClassOrderBasis {
    /// No list of names gave the order, so labels were sorted or taken for ids.
    bool isGuessed = false;
    /// How many classes the model must have for the order to hold. 0 if any number will do.
    int64_t classes = 0;
};

struct DataOptions {
    PreprocessingRequest preprocessing;
    /// A file of class names; if empty, those of the model or of the data.
    std::filesystem::path labels;
    LabelMap labelMap;
    /// Of a table, by name or by number from 1. If empty, they are worked out.
    std::string labelColumn;
    Strings inputColumns;
    /// A Hugging Face name or a folder; if empty, the one that the model was imported with.
    std::string tokenizer;
    /// In tokens. 0 stands for as many as the model and the tokenizer allow.
    int64_t maxLength = 0;
    /// Where the images of a list are. If empty, they are looked for beside it.
    std::filesystem::path images;
    /// The name of a Task. If empty, the data and the model tell.
    std::string task;
    /// What sound is resampled to, in hertz. If 0, the model or the sound tells.
    int64_t sampleRate = 0;

    /// Columns that describe the samples, and so are features only if the model needs them.
    Strings asideColumns;

    bool operator==(const DataOptions&) const = default;
};

/// Data, and how it is read. There is none if the path is empty.
struct DataSettings {
    std::filesystem::path path;
    DataOptions options;

    bool operator==(const DataSettings&) const = default;
};

/// What the reader of a kind of data is given. It lasts only while the data is opened.
struct DataRequest {
    const std::filesystem::path& path;
    const Network& network;
    const DataOptions& options;
    const ClassNames& names;
    const Progress& progress;
};

struct ClassMapping;
struct Columns;
struct TagTable;

/// Samples that stay on disk until they are read. It may be read from several threads.
class Dataset : public std::enable_shared_from_this<Dataset> {
public:
    enum class Kind { Images, Tensors, Features, Text, Sound };

    virtual ~Dataset() = default;

    /// The data that reads the samples: itself, unless this is a view with other labels.
    virtual const Dataset& underlying() const { return *this; }

    virtual Kind kind() const { return Kind::Tensors; }
    virtual int64_t size() const = 0;
    /// Samples from `first` on: `count` at most, fewer where the next one has another shape.
    virtual Batch read(int64_t first, int64_t count) const = 0;
    /// Likewise for any samples: a batch of the first few of them, in the order given.
    virtual Batch readSamples(std::span<const int64_t> samples) const;
    /// One sample to look at. A language model's ends at `position`, or soon after its start.
    virtual Batch readUpTo(int64_t sample, std::optional<int64_t> /*position*/) const
    {
        return read(sample, 1);
    }
    /// Batch::labels alone, for samples of one shape.
    virtual Tensor readLabels(std::span<const int64_t> samples) const
    {
        return readSamples(samples).labels;
    }
    /// How many tokens a sample has in a batch of its own. 0 unless the data is text.
    virtual int64_t lengthOf(int64_t /*sample*/) const { return 0; }
    /// Where a sample comes from, such as its file within the folder.
    virtual std::string sourceOf(int64_t sample) const = 0;

    /// Nothing unless the data is text.
    virtual std::optional<Passage> passageOf(int64_t /*sample*/) const { return std::nullopt; }
    /// What shows a sample better than the model's input does. Mostly it has no pixels.
    virtual Image portraitOf(int64_t /*sample*/) const { return {}; }
    /// How many samples a batch may have, where the model has no axis for more.
    int64_t mostRows() const { return m_mostRows; }

    const std::filesystem::path& path() const { return m_labelFile.empty() ? m_path : m_labelFile; }
    // Where a table of corrections was opened, these are of the data that it names.
    const std::filesystem::path& originalPath() const { return m_path; }
    const std::vector<int64_t>& originalLabels() const
    {
        return m_labelFile.empty() ? m_labels : m_originalLabels;
    }
    /// The table that it was read from, with a row for each sample. Null for other data, and for a
    /// table of very many columns.
    const Columns* table() const { return m_table.get(); }
    /// Those of that table that hold neither labels nor texts or paths for the model.
    const std::vector<size_t>& spareColumns() const { return m_spareColumns; }
    /// The name of the Task that it is for. Empty if the shapes of labels and scores must tell.
    const std::string& taskName() const { return m_taskName; }
    /// Its classes are a tokenizer's vocabulary, whose names are no part of the model.
    bool hasTokensAsClasses() const { return m_hasTokensAsClasses; }
    /// One class id for each sample. Empty for data without labels, and where batches carry them.
    const std::vector<int64_t>& labels() const { return m_labels; }
    bool batchesHaveLabels() const { return m_batchesHaveLabels; }
    bool hasLabels() const { return m_batchesHaveLabels || !m_labels.empty() || hasSets(); }
    /// Whether each sample has a set of tags or of objects, and not one label in each place.
    bool hasSets() const { return !m_setsDigest.empty(); }
    const std::string& setsDigest() const { return m_setsDigest; }
    /// The ids, ascending, of the classes that such sets say anything about.
    const std::vector<int64_t>& judgedClasses() const { return m_judgedClasses; }
    /// By class id, 1 or 0 for whether a sample has that tag, or else `ignoredLabel`. Empty for
    /// data without tags.
    std::span<const int8_t> tagsOf(int64_t sample) const;
    bool hasTags() const { return !m_tags.empty(); }
    const std::vector<MappedLabel>& mapping() const { return m_mapping; }
    /// Why the data cannot be evaluated until its labels are mapped. Empty if it can.
    const std::string& obstacle() const { return m_obstacle; }
    /// What must be answered before any figure is computed from the inputs.
    const std::optional<Error>& question() const { return m_question; }
    void requireNoQuestion() const;
    /// Throws Error with the obstacle, or if there are no labels.
    void requireLabels() const;
    /// Where the label map gives several of the model's classes one new name: by the model's class
    /// id, the id that it counts as, which is the lowest of its group. Otherwise empty.
    const std::vector<int64_t>& mergedClasses() const { return m_mergedClasses; }
    /// How many words lie beyond the length that the model takes, and so are not evaluated.
    int64_t truncatedWords() const { return m_truncatedWords; }
    /// By class id. May be empty, or shorter than the model's output.
    const Strings& classNames() const { return m_classNames; }
    /// The same before the label map has renamed or merged any.
    const Strings& modelClassNames() const
    {
        return m_mergedClasses.empty() ? m_classNames : m_modelClassNames;
    }
    const ClassOrderBasis& classOrder() const { return m_classOrder; }
    /// Nothing unless the data is images.
    const std::optional<Preprocessing>& preprocessing() const { return m_preprocessing; }
    /// How samples become inputs, and folders become class ids.
    const Strings& notes() const { return m_notes; }
    const Strings& warnings() const { return m_warnings; }

    // For whoever opens it.
    void addRemarks(const Strings& notes, const Strings& warnings);
    /// They take the place of the labels, unless each sample has just one and nothing asks for
    /// tags.
    void adoptTags(const TagTable& table, const DataRequest& request);
    void keepTable(const Columns& columns, std::vector<size_t> spare);
    /// Takes a class id for each sample, and the file that they come from, which then stands for
    /// the data.
    void relabel(std::vector<int64_t> labels, const std::filesystem::path& file);
    /// Such as a temporary folder that it reads from.
    void keepAlive(std::shared_ptr<const void> owner) { m_owner = std::move(owner); }

    /// For each sample a hash of its contents, whatever its name, place, label and preprocessing.
    /// The first call reads them all.
    const std::vector<uint64_t>& digests(const Progress& progress = {}) const;
    /// Of the sizes and times of all files that the data comes from, as they are now.
    uint64_t stamp() const;
    /// Whether it is one of those files.
    bool isReadFrom(const std::filesystem::path& file) const;
    bool hasChangedOnDisk() const { return stamp() != m_openedStamp; }

protected:
    friend std::shared_ptr<Dataset> openDataset(const std::filesystem::path&, const Network&,
                                                const DataOptions&, const Progress&);

    virtual uint64_t digestOf(int64_t sample) const;
    /// 0 for one that cannot be read, which an evaluation reports.
    static uint64_t digestOfFile(const std::filesystem::path& file);
    /// Takes over its findings, and turns `m_labels` from entries of its tally into class ids.
    void adopt(ClassMapping mapping);
    /// Makes each sample's label its only tag.
    void takeLabelsAsTags(int64_t classes);
    /// For another view of the same samples: takes its path, its labels and its remarks.
    void takeOver(const Dataset& other);

    std::filesystem::path m_path;
    std::string m_taskName;
    bool m_hasTokensAsClasses = false;
    std::vector<int64_t> m_labels;
    bool m_batchesHaveLabels = false;
    std::string m_setsDigest;
    std::vector<int64_t> m_judgedClasses;
    int64_t m_mostRows = INT64_MAX;
    std::vector<MappedLabel> m_mapping;
    std::string m_obstacle;
    std::vector<int64_t> m_mergedClasses;
    int64_t m_truncatedWords = 0;
    Strings m_classNames;
    Strings m_modelClassNames;
    ClassOrderBasis m_classOrder;
    std::optional<Preprocessing> m_preprocessing;
    std::optional<Error> m_question;
    /// The files and folders that stamp() looks at, besides `m_path`.
    Strings m_sources;
    Strings m_notes;
    Strings m_warnings;

private:
    /// `classes` has for each sample the ids of its tags.
    void setTags(const std::vector<std::vector<int64_t>>& classes, int64_t width);

    /// A row for each sample.
    std::vector<int8_t> m_tags;
    std::shared_ptr<const Columns> m_table;
    std::vector<size_t> m_spareColumns;
    std::filesystem::path m_labelFile;
    std::vector<int64_t> m_originalLabels;
    std::shared_ptr<const void> m_owner;
    uint64_t m_openedStamp = 0;
    struct Digests {
        std::mutex mutex;
        std::vector<uint64_t> values;
    };
    /// A view shares them.
    std::shared_ptr<Digests> m_digests = std::make_shared<Digests>();
};

/// Those that the batch carries, or else those of its samples. Tags are [samples, classes].
Tensor labelsOf(const Batch& batch, const Dataset& data);

/// At most `count` samples, ascending, with each class in proportion.
std::vector<int64_t> spreadOver(const Dataset& data, int64_t count);

/// Opens data of any kind, told apart by content, to be fed to `network`. Throws Error naming the
/// path and the cause. It may evaluate the model to measure how images are normalised, so this and
/// readInput() are defined in model/eval/open_data.cpp, and are not for the layers below that.
std::shared_ptr<Dataset> openDataset(const std::filesystem::path& path, const Network& network,
                                     const DataOptions& options = {},
                                     const Progress& progress = {});

/// One batch of input that comes without a data set.
struct Input {
    NamedTensors tensors;
    /// Nothing unless they are images.
    std::optional<Preprocessing> preprocessing;
    Strings notes;
    Strings warnings;
};

/// Reads an image, a sound, an `.npy` array or a file of tensors.
Input readInput(const std::filesystem::path& path, const Network& network,
                const PreprocessingRequest& preprocessing = {});

/// Streams all readable samples through `consume`, reading the next batch meanwhile. A batch size
/// of 0 chooses one for the device. Errors name the data; skipped samples go to `warnings`.
void forEachBatch(const Dataset& data, int64_t batchSize, const Device& device,
                  const Progress& progress, Strings& warnings,
                  const std::function<void(const Batch&)>& consume);

} // namespace moduscope
