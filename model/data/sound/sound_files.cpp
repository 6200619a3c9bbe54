#include "model/data/sound/sound_files.h"

#include "model/data/sound/sound_picture.h"

#include <ATen/core/Tensor.h>
#include <ATen/ops/cat.h>

#include <numeric>

namespace moduscope {

void SoundFiles::prepare(const DataRequest& request)
{
    m_inputs.emplace(request.network);
    m_rate = request.options.sampleRate > 0 ? request.options.sampleRate : m_inputs->recordedRate();
    m_isRateKnown = m_rate > 0;
    std::map<int64_t, int64_t> counts;
    for (const std::string& file : m_files) {
        request.progress.throwIfCancelled();
        m_sources.push_back(m_folder / file);
        if (const int64_t rate = m_isRateKnown ? 0 : sampleRateOf(m_folder / file);
            rate > 0 && counts[rate]++ == 0)
            m_ownRates.push_back(rate);
    }
    std::ranges::stable_sort(m_ownRates, std::greater(),
                             [&](int64_t rate) { return counts[rate]; });
    if (!m_isRateKnown) // where none can be read, an evaluation says why
        m_rate = m_ownRates.empty() ? lowestSampleRate : m_ownRates.front();
}

void SoundFiles::settle(int64_t rate, const std::string& finding,
                        const std::optional<Error>& question)
{
    m_rate = rate;
    m_question = question;
    m_notes.push_back(concat("Sound: one channel at ", groupedDigits(rate), " Hz, ",
                             m_inputs.value().describe(), '.', finding.empty() ? "" : " ",
                             finding));
}

Sound SoundFiles::soundOf(int64_t sample) const
{
    return resampled(readSound(m_folder / m_files.at(sample)), m_rate);
}

Image SoundFiles::portraitOf(int64_t sample) const
{
    return pictureOf(soundOf(sample));
}

Batch SoundFiles::read(int64_t first, int64_t count) const
{
    std::vector<int64_t> samples(count);
    std::iota(samples.begin(), samples.end(), first);
    return readSamples(samples);
}

Batch SoundFiles::readSamples(std::span<const int64_t> samples) const
{
    // The size of batches is chosen by the first sound, which may be the shortest.
    constexpr int64_t mostValues = 1 << 21;
    Batch batch;
    std::vector<NamedTensors> rows;
    for (const int64_t sample : samples) {
        Sound sound;
        try {
            sound = soundOf(sample);
        } catch (const Error& error) {
            batch.unreadable.push_back(concat(sourceOf(sample), " (", error.what(), ')'));
            continue;
        }
        NamedTensors row = m_inputs.value().of(sound);
        if (!rows.empty() && row.front().value.shape() != rows.front().front().value.shape())
            break;
        batch.samples.push_back(sample);
        rows.push_back(std::move(row));
        if (std::ssize(rows) * rows.front().front().value.elementCount() > mostValues)
            break;
    }
    for (size_t input = 0; !rows.empty() && input < rows.front().size(); ++input) {
        std::vector<at::Tensor> values;
        values.reserve(rows.size());
        for (const NamedTensors& row : rows)
            values.push_back(row[input].value.torch());
        batch.inputs.push_back({rows.front()[input].name, Tensor(at::cat(values))});
    }
    return batch;
}

uint64_t SoundFiles::digestOf(int64_t sample) const
{
    return digestOfFile(m_folder / m_files[sample]);
}

} // namespace moduscope
