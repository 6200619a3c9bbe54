#pragma once

#include "model/document/data_preview.h"
#include "model/document/document.h"
#include "model/language/prompt.h"

namespace moduscope {

/// What the model is run on and where: the data set, the current sample, the device.
class DataSource : public QObject {
    Q_OBJECT
public:
    /// An input and what to call it.
    struct Sample {
        NamedTensors inputs;
        QString description;
        /// The class of a sample of labelled data.
        std::optional<int64_t> label;
        /// The user has given it that class in place of the data's.
        bool isCorrected = false;
        /// Of text: its first tokens.
        QString tokens;
        /// Of images.
        std::optional<Preprocessing> preprocessing;
        /// Where tokens are scored: the one in question, unless it is the last.
        std::optional<int64_t> position;
        /// Of a sample of the data. See Batch::labels.
        std::shared_ptr<const Dataset> data;
        Tensor labels;
        int64_t index = 0;
        /// The class ids of its tags.
        std::vector<int64_t> tags;
    };
    /// Where the current sample comes from.
    enum class Source { Data, File, Example, Random, Prompt };
    /// Reads a sample on a worker thread. Gives nothing if the model has no input yet.
    using SampleReader = std::function<std::optional<Sample>(const Network&)>;

    /// All that a pass over the current sample needs.
    struct Pass {
        Snapshot network;
        SampleReader readSample;
        RunOptions run;
    };

    DataSource(Document& document, Jobs& jobs, Reporter& reporter);

    /// Null until data is open. Opening another model closes it.
    const std::shared_ptr<const Dataset>& dataset() const { return m_dataset; }
    const DataOptions& options() const { return m_options; }
    /// Data that the model cannot run on is refused, and the data that was open stays open.
    void open(const QString& path, const DataOptions& options,
              const Document::Callback& onOpened = {});
    /// Reads the open data again with other options. A problem goes to `finished` instead of the
    /// reporter, and the old options stay.
    void setOptions(const DataOptions& options,
                    const std::function<void(const std::optional<Problem>&)>& finished);
    /// The same for the data at `path`, or for none if that is empty.
    void setOptions(const std::filesystem::path& path, const DataOptions& options,
                    const std::function<void(const std::optional<Problem>&)>& finished);
    /// Takes data that is open already, or none.
    void adopt(std::shared_ptr<const Dataset> dataset, const DataOptions& options);
    /// That of the open data, or of data that was refused since, which other options may mend.
    const std::filesystem::path& wantedPath() const { return m_wantedPath; }
    void forgetRefusedPath();
    /// Gives the model a fresh head with as many outputs as the open data has classes.
    void giveNewHead();
    bool isReading() const { return m_opening.isRunning(); }
    /// Makes the setting that an answer stands for, and calls back once it has taken effect.
    void answer(const Answer& given, const Document::Callback& then = {});
    /// Calls back once the edits asked for so far are made and the data is open. A new head has it
    /// read again, as do files that have changed; if that fails, there is no call.
    void afterChanges(const Document::Callback& callback);
    /// Opens data on a worker, as the newest request of `job`, and changes nothing.
    void preview(const std::filesystem::path& path, const DataOptions& options, NewestJob& job,
                 const std::function<void(const Outcome<DataPreview>&)>& finished);

    int64_t sampleIndex() const { return m_sampleIndex; }
    /// Of a text, the token at `position` may be the one in question.
    void setSampleIndex(int64_t index, std::optional<int64_t> position = std::nullopt);
    std::optional<int64_t> position() const { return m_position; }
    /// Class ids by sample, which take the place of the open data's own in a Sample.
    void setCorrections(std::map<int64_t, int64_t> corrections);
    /// Makes an image or a tensor file the current sample, until another one is chosen.
    void setInputFile(const QString& path);
    /// Likewise the example that the model's file records.
    void setExampleInput();
    /// Likewise seeded random values. See randomInput() for `shapes`.
    void setRandomInput(const QString& shapes, int seed);
    /// Likewise a typed text, unless it is empty. It outlasts the model.
    void setPrompt(const Prompt& prompt);
    const Prompt& prompt() const { return m_prompt; }
    bool takesPrompts() const;
    Source source() const { return m_source; }
    const QString& randomShapes() const { return m_randomShapes; }
    int seed() const { return m_seed; }
    Pass pass() const { return {m_document.network(), sampleReader(), m_runOptions}; }

    /// Only the CPU until the search for GPUs, which can take a while, has ended.
    const std::vector<Device>& devices() const { return m_devices; }
    const RunOptions& runOptions() const { return m_runOptions; }
    void setRunOptions(const RunOptions& options);
    /// Takes the device with this name once it is found. If none has it, the automatic choice
    /// stands.
    void preferDevice(const std::string& name);

signals:
    void datasetChanged();
    void readingChanged();
    void sampleChanged();
    /// Comes before sampleChanged().
    void promptChanged();
    void runOptionsChanged();
    /// Such an answer is for whoever builds the model.
    void architectureAnswered(const moduscope::Answer& given, const Document::Callback& then);

private:
    using Loaded = Outcome<std::shared_ptr<const Dataset>>;

    SampleReader sampleReader() const;
    /// Of the current sample.
    std::optional<int64_t> correction() const;
    Source usualSource() const;

    /// With `keepsNormalisation`, one that was measured is not measured again.
    void load(const std::filesystem::path& path, const DataOptions& options,
              const std::function<void(const Loaded&)>& finished, bool keepsNormalisation = false);
    /// Reads the data again if an edit bears on it, as a new head does on the ids of its classes.
    void followEdits();
    void setDataset(std::shared_ptr<const Dataset> dataset, DataOptions options);

    Document& m_document;
    Jobs& m_jobs;
    Reporter& m_reporter;
    NewestJob m_opening;
    std::shared_ptr<const Dataset> m_dataset;
    std::filesystem::path m_wantedPath;
    DataOptions m_options;
    /// The network that the data was last read for.
    Snapshot m_reader;
    int64_t m_sampleIndex = 0;
    std::map<int64_t, int64_t> m_corrections;
    std::optional<int64_t> m_position;
    Prompt m_prompt;
    Source m_source = Source::Example;
    std::filesystem::path m_inputFile;
    QString m_randomShapes;
    int m_seed = 0;
    std::vector<Device> m_devices = {Device()};
    std::string m_preferredDevice;
    RunOptions m_runOptions;
};

} // namespace moduscope
