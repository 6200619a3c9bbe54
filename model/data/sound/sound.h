#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

namespace moduscope {

/// One channel, with values from -1 to 1.
struct Sound {
    std::vector<float> values;
    /// In hertz.
    int64_t rate = 0;

    double seconds() const { return double(values.size()) / double(rate); }
};

/// For messages.
inline constexpr std::string_view soundTypes = "WAV, FLAC, OGG or MP3";
inline constexpr int64_t lowestSampleRate = 100;
inline constexpr int64_t highestSampleRate = 768'000;

bool isNamedLikeSound(std::string_view name);

/// The mean of its channels. Throws Error for a file that is damaged, empty or no sound.
Sound readSound(const std::filesystem::path& path);
/// From its header. 0 if that cannot be read.
int64_t sampleRateOf(const std::filesystem::path& path);

/// At soxr's high quality, as librosa does it.
Sound resampled(Sound sound, int64_t rate);

} // namespace moduscope
