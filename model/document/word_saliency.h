#pragma once

#include "model/document/class_titles.h"
#include "model/document/hook_runner.h"
#include "model/document/words.h"
#include "model/language/attribution.h"

namespace moduscope {

struct AttributionRequest {
    /// With the sample.
    std::shared_ptr<const PreviewResult> preview;
    DataSource::Pass pass;
    Explained explained;
};

/// While it is on, keeps how much each token of the current sample has mattered. It explains the
/// class or the token that the pinned gradients are of.
class WordSaliency : public Analysis<AttributionRequest, std::vector<double>> {
    Q_OBJECT
public:
    WordSaliency(Preview& preview, HookRunner& pins, Words& words, Jobs& jobs);

    /// Whether the current sample is a text, for which the model gives scores.
    bool isAvailable() const;
    bool isOn() const { return m_isOn; }
    void setOn(bool isOn);

private:
    void follow();

    Preview& m_preview;
    HookRunner& m_pins;
    Words& m_words;
    bool m_isOn = false;
};

/// What the colours mean, or why there are none yet.
QString attributionKey(const WordSaliency& saliency, const ClassTitles& classTitles);

} // namespace moduscope
