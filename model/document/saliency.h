#pragma once

#include "model/document/hook_runner.h"

namespace moduscope {

/// While it is on, keeps the Grad-CAM of the current sample at the last convolutional block. It
/// explains the class that the pinned gradients are of.
class Saliency : public HookRunner {
    Q_OBJECT
public:
    Saliency(Document& document, DataSource& data, Preview& preview, HookRunner& pins, Jobs& jobs);

    /// Whether the current sample is an image, and the model has such a block and class scores.
    bool isAvailable() const;
    bool isOn() const { return m_isOn; }
    void setOn(bool isOn);
    /// Null unless it is on and ready.
    const Record* map() const
    {
        return recording().records.empty() ? nullptr : &recording().records.front();
    }

private:
    void follow();

    Preview& m_preview;
    HookRunner& m_pins;
    bool m_isOn = false;
};

} // namespace moduscope
