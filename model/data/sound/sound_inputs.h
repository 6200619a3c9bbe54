#pragma once

#include "model/core/network.h"
#include "model/data/sound/sound.h"

namespace moduscope {

/// How a sound becomes a model's inputs: by the feature extractor that its file records, or else
/// as the waveform itself.
class SoundInputs {
public:
    /// Throws Error if the model takes no waveform and records no extractor.
    explicit SoundInputs(const Network& network);

    /// In hertz. 0 if the model's file does not say.
    int64_t recordedRate() const { return m_rate; }
    /// The only number of values that the model takes. 0 if it takes any, or has an extractor that
    /// sees to it.
    int64_t fixedLength() const { return m_fixedLength; }
    /// A batch of one, from a sound that has the model's rate.
    NamedTensors of(const Sound& sound) const;
    /// "scaled to unit variance, cut or padded to 16,000 values".
    std::string describe() const;

private:
    void findShape(const Network& network);

    /// Empty unless Python has to apply it.
    std::string m_extractor;
    std::string m_extractorName;
    std::string m_inputName;
    /// Empty if the model takes no mask.
    std::string m_maskName;
    bool m_standardises = false;
    int64_t m_rate = 0;
    /// With -1 for the length.
    Shape m_shape;
    int64_t m_fixedLength = 0;
    int64_t m_leastLength = 1;
};

} // namespace moduscope
