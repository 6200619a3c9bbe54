#include "model/document/saliency.h"

#include "model/document/convert.h"

namespace moduscope {

Saliency::Saliency(Document& document, DataSource& data, Preview& preview, HookRunner& pins,
                   Jobs& jobs)
    : HookRunner(document, data, preview, jobs)
    , m_preview(preview)
    , m_pins(pins)
{
    connect(&preview, &Preview::resultChanged, this, &Saliency::follow);
    connect(&pins, &HookRunner::requestChanged, this, &Saliency::follow);
}

bool Saliency::isAvailable() const
{
    const PreviewResult* pass = m_preview.complete();
    return pass != nullptr && pass->lastBlock && !pass->picture.isNull()
        && !pass->predictions.top.empty();
}

void Saliency::setOn(bool isOn)
{
    m_isOn = isOn;
    follow();
    emit changed();
}

void Saliency::follow()
{
    HookRequest wanted{.target = m_pins.request().target};
    if (m_isOn && isAvailable())
        wanted.hooks = {{toQt(m_preview.result()->lastBlock.value()), Hook::Role::GradCam}};
    setRequest(std::move(wanted));
}

} // namespace moduscope
