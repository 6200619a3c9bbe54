#include "model/document/sound_player.h"

#include <pulse/error.h>
#include <pulse/simple.h>

namespace moduscope {
namespace {

/// Returns PulseAudio's code for an error, or 0.
int playToItsEnd(const Sound& sound, const std::stop_token& stop)
{
    // A short buffer lets it stop promptly.
    const size_t piece = sound.rate / 20;
    constexpr auto usual = UINT32_MAX;
    const pa_sample_spec format{PA_SAMPLE_FLOAT32NE, uint32_t(sound.rate), 1};
    const pa_buffer_attr buffer{usual, uint32_t(3 * piece * sizeof(float)), usual, usual, usual};
    int error = 0;
    const std::unique_ptr<pa_simple, void (*)(pa_simple*)> stream(
        pa_simple_new(nullptr, "Moduscope", PA_STREAM_PLAYBACK, nullptr, "Sample", &format, nullptr,
                      &buffer, &error),
        pa_simple_free);
    for (std::span rest = sound.values; error == 0 && !rest.empty() && !stop.stop_requested();) {
        const std::span part = rest.first(std::min(piece, rest.size()));
        pa_simple_write(stream.get(), part.data(), part.size_bytes(), &error);
        rest = rest.subspan(part.size());
    }
    if (error == 0 && !stop.stop_requested())
        pa_simple_drain(stream.get(), &error);
    return error;
}

} // namespace

SoundPlayer::SoundPlayer(Preview& preview, Reporter& reporter)
    : m_preview(preview)
    , m_reporter(reporter)
{
    connect(&preview, &Preview::resultChanged, this, [this] {
        if (const auto& now = m_preview.result();
            !now || !now->sound || now->sample.index != m_sample)
            m_thread.request_stop();
    });
}

void SoundPlayer::toggle()
{
    const auto& current = m_preview.result();
    if (m_isPlaying || !current || !current->sound) {
        m_thread.request_stop();
        return;
    }
    m_isPlaying = true;
    m_sample = current->sample.index;
    m_thread = std::jthread([this, sound = current->sound](const std::stop_token& stop) {
        QMetaObject::invokeMethod(this, [this, error = playToItsEnd(*sound, stop)] {
            m_isPlaying = false;
            if (error != 0)
                emit m_reporter.failed(
                    {tr("The sound cannot be played, as there is no sound device (%1).")
                         .arg(pa_strerror(error))});
            emit changed();
        });
    });
    emit changed();
}

} // namespace moduscope
