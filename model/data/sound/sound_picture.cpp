#include "model/data/sound/sound_picture.h"

#include "model/core/tensor.h"

#include <ATen/core/Tensor.h>
#include <ATen/ops/fft_rfft.h>
#include <ATen/ops/hann_window.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

namespace moduscope {
namespace {

constexpr int pictureWidth = 384;
constexpr int waveHeight = 96;
constexpr int spectrumHeight = 224;

using Rgb = std::array<uint8_t, 3>;

void setPixel(Image& image, int x, int y, const Rgb& colour)
{
    std::ranges::copy(colour, image.row(y) + std::ptrdiff_t{3} * x);
}

/// From black through purple and orange to a pale yellow, ever brighter.
Rgb colourOfLevel(double level)
{
    constexpr std::array<Rgb, 5> stops = {
        {{0, 0, 4}, {80, 18, 123}, {182, 54, 121}, {251, 135, 97}, {252, 253, 191}}};
    const double place = std::clamp(level, 0.0, 0.999) * (stops.size() - 1);
    Rgb colour{};
    for (size_t channel = 0; channel < colour.size(); ++channel)
        colour[channel] = uint8_t(std::lerp(
            stops[size_t(place)][channel], stops[size_t(place) + 1][channel], std::fmod(place, 1)));
    return colour;
}

void drawWaveform(const std::vector<float>& values, Image& image)
{
    const auto [lowest, highest] = std::ranges::minmax(values);
    const double reach = std::max({-lowest, highest, 1e-6F});
    const auto rowOf = [&](float value) {
        return int(std::lround((1 - 0.9 * value / reach) * (waveHeight - 1) / 2));
    };
    for (int x = 0; x < pictureWidth; ++x) {
        const size_t first = x * values.size() / pictureWidth;
        const size_t end = std::min(values.size(), (x + 1) * values.size() / pictureWidth + 1);
        const auto [low, high] = std::ranges::minmax(std::span(values).subspan(first, end - first));
        for (int y = 0; y < waveHeight; ++y)
            setPixel(image, x, y,
                     y >= rowOf(high) && y <= rowOf(low) ? Rgb{110, 200, 255} : Rgb{24, 26, 32});
    }
}

void drawSpectrogram(const Sound& sound, Image& image)
{
    constexpr double decibels = 80;
    const auto window = int64_t(std::bit_ceil(uint64_t(sound.rate / 40)));
    const int64_t length = std::ssize(sound.values);
    std::vector<float> frames(pictureWidth * window);
    for (int64_t x = 0; x < pictureWidth; ++x) {
        const int64_t start = (2 * x + 1) * length / (int64_t{2} * pictureWidth) - window / 2;
        for (int64_t at = std::max<int64_t>(0, start); at < std::min(length, start + window); ++at)
            frames[x * window + at - start] = sound.values[at];
    }
    const at::Tensor sizes =
        at::fft_rfft(
            Tensor::fromFloats(frames, {pictureWidth, window}).torch().mul(at::hann_window(window)))
            .abs();
    const std::vector<float> levels = Tensor(sizes.div(sizes.max().clamp_min(1e-9))
                                                 .clamp_min(1e-9)
                                                 .log10()
                                                 .mul(20 / decibels)
                                                 .add(1))
                                          .toFloats();
    const int64_t bins = sizes.size(1);
    const auto binOf = [&](int row) {
        const double highest = double(sound.rate) / 2;
        const double hertz = 700 * (std::pow(1 + highest / 700, double(row) / spectrumHeight) - 1);
        return std::min(bins - 1, int64_t(hertz / highest * double(bins)));
    };
    for (int row = 0; row < spectrumHeight; ++row) {
        const int64_t first = binOf(row);
        const int64_t count = std::max<int64_t>(1, binOf(row + 1) - first);
        for (int x = 0; x < pictureWidth; ++x)
            setPixel(image, x, image.height - 1 - row,
                     colourOfLevel(
                         std::ranges::max(std::span(levels).subspan(x * bins + first, count))));
    }
}

} // namespace

Image pictureOf(const Sound& sound)
{
    Image image(pictureWidth, waveHeight + spectrumHeight, 3);
    drawWaveform(sound.values, image);
    drawSpectrogram(sound, image);
    return image;
}

} // namespace moduscope
