#pragma once

#include "model/data/sound/sound.h"
#include "model/image/image.h"

namespace moduscope {

/// Its waveform above its spectrogram, which has a mel scale and spans 80 dB.
Image pictureOf(const Sound& sound);

} // namespace moduscope
