#include "model/data/sound/sound.h"

#include "model/base/error.h"
#include "model/base/files.h"

#include <sndfile.h>
#include <soxr.h>

#include <algorithm>
#include <cmath>
#include <fcntl.h>
#include <memory>
#include <mutex>
#include <numeric>

namespace moduscope {
namespace {

/// Over an hour at 48 kHz.
constexpr size_t mostSoundValues = size_t{1} << 28;

using SoundFile = std::unique_ptr<SNDFILE, int (*)(SNDFILE*)>;

SoundFile openSound(const std::filesystem::path& path, SF_INFO& info)
{
    openForReading(path);
    // The cause of a failure to open is global. Given a name, libsndfile would go by its extension.
    static std::mutex mutex;
    const std::scoped_lock lock(mutex);
    SoundFile file(sf_open_fd(open(path.c_str(), O_RDONLY | O_CLOEXEC), SFM_READ, &info, SF_TRUE),
                   sf_close);
    if (!file)
        fail("it is damaged, or no ", soundTypes, " file: ", sf_strerror(nullptr));
    if (info.samplerate < lowestSampleRate || info.samplerate > highestSampleRate)
        fail("it claims a rate of ", info.samplerate, " Hz");
    return file;
}

} // namespace

bool isNamedLikeSound(std::string_view name)
{
    static const Strings extensions = {"wav", "flac", "ogg",  "oga", "opus",
                                       "mp3", "aif",  "aiff", "au"};
    return name.find('.') != name.npos
        && std::ranges::count(extensions, lowercase(lastComponent(name))) > 0;
}

Sound readSound(const std::filesystem::path& path)
{
    constexpr sf_count_t piece = 4096;
    SF_INFO info{};
    const SoundFile file = openSound(path, info);
    Sound sound{.rate = info.samplerate};
    std::vector<float> frames(piece * info.channels);
    while (const sf_count_t count = sf_readf_float(file.get(), frames.data(), piece)) {
        if (sf_error(file.get()) != SF_ERR_NO_ERROR)
            fail("it is damaged: ", sf_strerror(file.get()));
        if (sound.values.size() > mostSoundValues)
            fail("it is too long for one sample");
        for (auto at = frames.begin(); at != frames.begin() + count * info.channels;
             at += info.channels)
            sound.values.push_back(std::accumulate(at, at + info.channels, 0.F)
                                   / float(info.channels));
    }
    // The length of an MP3 file may be an estimate.
    if (std::ssize(sound.values) < info.frames
        && (info.format & SF_FORMAT_TYPEMASK) != SF_FORMAT_MPEG)
        fail("it is damaged, and ends early");
    if (sound.values.empty())
        fail("it holds no sound");
    if (!std::ranges::all_of(sound.values, [](float value) { return std::isfinite(value); }))
        fail("it holds NaN or infinity");
    return sound;
}

int64_t sampleRateOf(const std::filesystem::path& path)
{
    try {
        SF_INFO info{};
        openSound(path, info);
        return info.samplerate;
    } catch (const Error&) {
        return 0;
    }
}

Sound resampled(Sound sound, int64_t rate)
{
    if (sound.rate == rate)
        return sound;
    const size_t count = (sound.values.size() * rate + sound.rate - 1) / sound.rate;
    if (count > mostSoundValues)
        fail("it is too long for one sample");
    Sound result{std::vector<float>(count), rate};
    const soxr_quality_spec_t quality = soxr_quality_spec(SOXR_HQ, 0);
    if (const soxr_error_t error = soxr_oneshot(
            double(sound.rate), double(rate), 1, sound.values.data(), sound.values.size(), nullptr,
            result.values.data(), count, nullptr, nullptr, &quality, nullptr))
        fail("it cannot be resampled: ", error);
    return result;
}

} // namespace moduscope
