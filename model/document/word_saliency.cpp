#include "model/document/word_saliency.h"

namespace moduscope {
namespace {

WordSaliency::ResultPtr attributionOf(const AttributionRequest& request, const Progress& progress)
{
    return std::make_shared<std::vector<double>>(
        attributeToTokens(*request.pass.network, request.preview->sample.inputs, request.explained,
                          request.pass.run, progress));
}

} // namespace

WordSaliency::WordSaliency(Preview& preview, HookRunner& pins, Words& words, Jobs& jobs)
    : Analysis(jobs, attributionOf, Jobs::Lane::Long)
    , m_preview(preview)
    , m_pins(pins)
    , m_words(words)
{
    connect(&preview, &Preview::outdated, this, &WordSaliency::clear);
    connect(&preview, &Preview::resultChanged, this, &WordSaliency::follow);
    connect(&pins, &HookRunner::requestChanged, this, &WordSaliency::follow);
    connect(&words, &Words::resultChanged, this, &WordSaliency::follow);
}

bool WordSaliency::isAvailable() const
{
    const PreviewResult* pass = m_preview.complete();
    return m_words.result() && pass != nullptr && !pass->tokenIds.empty()
        && !pass->predictions.top.empty();
}

void WordSaliency::setOn(bool isOn)
{
    m_isOn = isOn;
    clear();
    follow();
}

void WordSaliency::follow()
{
    if (m_isOn && isAvailable() && !m_preview.isRunning()) {
        const auto& pass = m_preview.result();
        const Target& target = m_pins.request().target;
        const int64_t best = pass->predictions.top.front().classId;
        const Explained wanted{target.kind == Target::Kind::Class ? target.classId
                                   : target.kind == Target::Kind::Loss
                                   ? pass->sample.label.value_or(best)
                                   : best,
                               pass->sample.position, m_words.result()->vocabulary->special};
        if (!asked().preview || asked().explained != wanted) {
            clear();
            run({pass, m_preview.basis().pass, wanted}, tr("Weighing the words"));
        }
    }
    emit changed();
}

QString attributionKey(const WordSaliency& saliency, const ClassTitles& classTitles)
{
    if (saliency.problem())
        return saliency.problem()->message;
    if (!saliency.result())
        return saliency.wasCancelled() ? WordSaliency::tr("It was cancelled.")
                                       : WordSaliency::tr("Weighing the words…");
    return WordSaliency::tr("Orange speaks for %1, blue against.")
        .arg(classTitles.of(saliency.basis().explained.classId));
}

} // namespace moduscope
