#include "model/document/data_preview.h"

#include "model/capture/input_picture.h"
#include "model/document/convert.h"
#include "model/document/pictures.h"

namespace moduscope {
namespace {

std::string valuesText(const Tensor& features)
{
    constexpr int64_t mostValues = 12;
    Strings values;
    for (int64_t i = 0; i < std::min(features.elementCount(), mostValues); ++i)
        values.push_back(features.valueText(i));
    return join(values) + (features.elementCount() > mostValues ? ", …" : "");
}

DataPreview::Sample sampleOf(const Dataset& data, int64_t index, const Network& network)
{
    constexpr int largestSide = 256;
    DataPreview::Sample sample{.caption = toQt(captionOf(data, index))};
    const Batch batch = data.readUpTo(index, std::nullopt);
    if (batch.samples.empty()) {
        sample.text = toQt("Skipped: " + join(batch.unreadable));
    } else if (const auto passage = data.passageOf(index)) {
        sample.text = toQt(tokensText(data, *passage, batch.labels));
    } else {
        sample.text =
            toQt(data.kind() == Dataset::Kind::Features ? valuesText(batch.inputs.front().value)
                                                        : describeInputs(batch.inputs));
        sample.picture = thumbnailOf(data.kind() == Dataset::Kind::Sound
                                         ? data.portraitOf(index)
                                         : pictureOf(network, batch.inputs, data.preprocessing()),
                                     largestSide);
    }
    return sample;
}

} // namespace

DataPreview DataPreview::of(const std::filesystem::path& path, const Network& network,
                            const DataOptions& options, const Progress& progress)
{
    constexpr int64_t shown = 4;
    network.requireRunnable();
    DataPreview preview{openDataset(path, network, options, progress)};
    const int64_t size = preview.dataset->size();
    const int64_t count = std::min(shown, size);
    for (int64_t i = 0; i < count; ++i) {
        progress.throwIfCancelled();
        preview.samples.push_back(sampleOf(*preview.dataset, i * size / count, network));
    }
    return preview;
}

std::string classTitle(const Dataset& data, int64_t id)
{
    return id >= 0 && id < std::ssize(data.classNames()) ? data.classNames()[id] : concat(id);
}

std::vector<int64_t> tagIdsOf(const Dataset& data, int64_t sample)
{
    std::vector<int64_t> ids = data.judgedClasses();
    std::erase_if(ids, [tags = data.tagsOf(sample)](int64_t id) { return tags[id] != 1; });
    return ids;
}

std::string captionOf(const Dataset& data, int64_t sample)
{
    if (data.hasTags()) {
        Strings titles;
        for (const int64_t id : tagIdsOf(data, sample))
            titles.push_back(classTitle(data, id));
        return concat(data.sourceOf(sample),
                      titles.empty() ? ", with no tag" : ", tagged " + join(titles));
    }
    if (data.labels().empty())
        return data.sourceOf(sample);
    const int64_t label = data.labels()[sample];
    return concat(data.sourceOf(sample),
                  label == ignoredLabel ? ", with no label that the model knows"
                                        : ", labelled " + classTitle(data, label));
}

std::string tokensText(const Dataset& data, const Passage& passage, const Tensor& labels)
{
    constexpr size_t mostTokens = 48;
    const std::vector<float> ids =
        labels.defined() && !data.hasTokensAsClasses() ? labels.toFloats() : std::vector<float>();
    Strings parts;
    for (size_t i = 0; i < std::min(passage.tokens.size(), mostTokens); ++i) {
        const std::string title =
            i < ids.size() && ids[i] >= 0 ? classTitle(data, int64_t(ids[i])) : "O";
        parts.push_back(title == "O" ? passage.tokens[i] : concat(passage.tokens[i], '/', title));
    }
    if (passage.tokens.size() > mostTokens)
        parts.push_back(concat("… (", passage.tokens.size(), " tokens)"));
    return join(parts, " ");
}

} // namespace moduscope
