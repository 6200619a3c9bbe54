#pragma once

#include "model/data/dataset.h"
#include "model/data/sound/sound_inputs.h"

namespace moduscope {

/// Sounds that are files of their own. Only those of one length share a batch, since padding
/// changes what most models give.
class SoundFiles : public Dataset {
public:
    Kind kind() const override { return Kind::Sound; }
    int64_t size() const override { return std::ssize(m_files); }
    std::string sourceOf(int64_t sample) const override { return m_files.at(sample); }
    Batch read(int64_t first, int64_t count) const override;
    Batch readSamples(std::span<const int64_t> samples) const override;
    Image portraitOf(int64_t sample) const override;

    /// At the model's rate, but of its own length.
    Sound soundOf(int64_t sample) const;

    /// Whether the options or the model's file have given the rate.
    bool isRateKnown() const { return m_isRateKnown; }
    /// Those that the files have, the most frequent first.
    const std::vector<int64_t>& ownRates() const { return m_ownRates; }
    int64_t rate() const { return m_rate; }
    /// Only while the data is opened.
    void tryRate(int64_t rate) { m_rate = rate; }
    /// Takes the final rate, and says so. `finding` says how it was chosen.
    void settle(int64_t rate, const std::string& finding = {},
                const std::optional<Error>& question = {});

protected:
    /// Once `m_folder` and `m_files` are set.
    void prepare(const DataRequest& request);
    uint64_t digestOf(int64_t sample) const override;

    std::filesystem::path m_folder;
    /// Relative to `m_folder`, or absolute.
    Strings m_files;

private:
    std::optional<SoundInputs> m_inputs;
    int64_t m_rate = 0;
    bool m_isRateKnown = false;
    std::vector<int64_t> m_ownRates;
};

} // namespace moduscope
