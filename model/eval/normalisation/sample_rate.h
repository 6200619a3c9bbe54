#pragma once

#include "model/data/sound/sound_files.h"

namespace moduscope {

/// Where nothing records the model's sample rate, it is that of the files unless the model does
/// clearly better at another usual one. Files of several rates need a clear winner, or an answer.
void settleSampleRate(SoundFiles& sounds, const DataRequest& request);

} // namespace moduscope
