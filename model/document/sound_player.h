#pragma once

#include "model/document/preview.h"

#include <thread>

namespace moduscope {

/// Plays the current sample through the desktop's sound server, which is PulseAudio or PipeWire.
class SoundPlayer : public QObject {
    Q_OBJECT
public:
    SoundPlayer(Preview& preview, Reporter& reporter);

    bool isPlaying() const { return m_isPlaying; }
    /// Starts or stops. Where there is no sound device, that is reported.
    void toggle();

signals:
    void changed();

private:
    Preview& m_preview;
    Reporter& m_reporter;
    bool m_isPlaying = false;
    int64_t m_sample = 0;
    std::jthread m_thread;
};

} // namespace moduscope
