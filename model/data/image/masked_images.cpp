#include "model/data/image/masked_images.h"

#include "model/data/image/image_set.h"
#include "model/data/labels/class_mapping.h"
#include "model/image/mask.h"
#include "model/inspect/classifier.h"

#include <ATen/Parallel.h>
#include <ATen/core/Tensor.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/stack.h>

namespace moduscope {
namespace {

constexpr int32_t whiteLabel = 255;

/// What reading a mask has shown.
struct MaskSurvey {
    Preprocessing::Size size;
    std::map<int32_t, int64_t> counts;
    bool wasLossy = false;
    std::string problem;

    static MaskSurvey of(const std::filesystem::path& folder, const std::string& file)
    {
        // More are a photo's colours.
        constexpr size_t mostLabels = 5000;
        if (file.empty())
            return {.problem = "it has no mask"};
        try {
            const Mask mask = readMask(folder / file);
            MaskSurvey survey{{mask.width, mask.height}, {}, mask.wasLossy};
            for (auto start = mask.labels.begin(); start != mask.labels.end();) {
                const auto end = std::find_if(start, mask.labels.end(),
                                              [&](int32_t label) { return label != *start; });
                survey.counts[*start] += end - start;
                if (survey.counts.size() > mostLabels)
                    fail("it has over ", groupedDigits(mostLabels), " different values");
                start = end;
            }
            return survey;
        } catch (const Error& error) {
            return {.problem = concat("its mask ", file, ": ", error.what())};
        }
    }
};

class MaskedImages : public ImageFiles {
public:
    MaskedImages(MaskPairs found, const DataRequest& request)
        : m_pairs(std::move(found.pairs))
        , m_surveys(m_pairs.size())
    {
        m_path = request.path;
        m_folder = std::move(found.folder);
        m_sources = std::move(found.sources);
        m_notes = std::move(found.notes);
        m_warnings = std::move(found.warnings);
        m_taskName = "segmentation";
        m_batchesHaveLabels = true;
        for (const MaskPairs::Pair& pair : m_pairs) {
            m_files.push_back(pair.image);
            if (!pair.mask.empty())
                m_sources.push_back(m_folder / pair.mask);
        }
        constexpr int64_t piece = 64;
        for (int64_t first = 0; first < size(); first += piece) {
            request.progress.advance(first, size());
            at::parallel_for(
                first, std::min(size(), first + piece), 1, [this](int64_t begin, int64_t end) {
                    for (int64_t sample = begin; sample < end; ++sample)
                        m_surveys[sample] = MaskSurvey::of(m_folder, m_pairs[sample].mask);
                });
        }
        mapMaskLabels(request);
        prepare(request);
        if (!m_preprocessing.value().processor.empty())
            fail("the model's images are sized by its library's own processor, which masks cannot "
                 "follow. Give --resize or --crop");
    }

    std::string sourceOf(int64_t sample) const override
    {
        const MaskPairs::Pair& pair = m_pairs.at(sample);
        return pair.line > 0 ? concat(pair.image, ", line ", pair.line) : pair.image;
    }

    Tensor readLabels(std::span<const int64_t> samples) const override { return masksOf(samples); }

    Tensor masksOf(std::span<const int64_t> samples) const override
    {
        std::vector<at::Tensor> masks;
        for (const int64_t sample : samples)
            masks.push_back(inContext(m_pairs[sample].mask, [&] { return idsOf(sample); }));
        return Tensor(at::stack(masks));
    }

private:
    Image imageOf(int64_t sample) const override
    {
        const MaskSurvey& mask = m_surveys[sample];
        if (!mask.problem.empty())
            fail(mask.problem);
        Image image = ImageFiles::imageOf(sample);
        if (mask.size != Preprocessing::Size{image.width, image.height})
            fail("it has ", image.width, " × ", image.height, " pixels, but its mask ",
                 m_pairs[sample].mask, " has ", mask.size.width, " × ", mask.size.height);
        return image;
    }

    at::Tensor idsOf(int64_t sample) const
    {
        if (!m_surveys[sample].problem.empty())
            return at::empty({0, 0}, at::kLong);
        const Mask mask = fitted(readMask(m_folder / m_pairs[sample].mask), m_preprocessing.value(),
                                 ignoredLabel);
        const at::Tensor ids = at::empty({mask.height, mask.width}, at::kLong);
        auto* target = ids.data_ptr<int64_t>();
        auto known = m_ids.end();
        for (const int32_t label : mask.labels) {
            if (known == m_ids.end() || known->first != label)
                known = m_ids.find(label);
            if (known == m_ids.end())
                fail("the file has changed since it was opened");
            *target++ = known->second;
        }
        return ids;
    }

    void mapMaskLabels(const DataRequest& request)
    {
        const int64_t classes = likelyClassCount(request.network);
        LabelTally tally(LabelStyle::Ids);
        std::map<int32_t, int64_t> entries;
        for (int64_t sample = 0; sample < size(); ++sample) {
            MaskSurvey& survey = m_surveys[sample];
            if (survey.wasLossy && classes > 2)
                fail(m_pairs[sample].mask,
                     " is a JPEG file, whose compression changes class ids. Save the masks as PNG");
            for (const auto& [label, count] : std::exchange(survey.counts, {}))
                entries[label] = tally.add(Mask::textOf(label), sample, count);
        }
        if (entries.empty())
            fail("no image has a mask that can be read: ", sourceOf(0), " (",
                 m_surveys.front().problem, ')');

        LabelMap map = request.options.labelMap;
        const int32_t highest = entries.rbegin()->first;
        const bool isBlackAndWhite = (highest == whiteLabel || highest == UINT16_MAX)
            && entries.size() - entries.count(0) == 1;
        const bool isOpen = !map.find(concat(isBlackAndWhite ? highest : whiteLabel));
        if (isOpen && isBlackAndWhite && classes <= 2)
            map.targets[concat(highest)] = "1";
        else if (isOpen && entries.contains(whiteLabel) && classes <= whiteLabel)
            map.targets[concat(whiteLabel)] = concat(ignoredLabel);
        const ClassMapping mapping = mapLabels(tally, KnownClasses{request.names, map, classes});
        for (const auto& [label, entry] : entries)
            m_ids[label] = mapping.ids[entry];
        adopt(mapping);
        if (isOpen && isBlackAndWhite && classes > 2)
            m_obstacle = concat("its masks are black and white, but the model has ", classes,
                                " classes. Map ", highest, " to one of them with --label-map");
    }

    std::vector<MaskPairs::Pair> m_pairs;
    std::vector<MaskSurvey> m_surveys;
    /// By the label in a mask.
    std::map<int32_t, int64_t> m_ids = {{ignoredLabel, ignoredLabel}};
};

} // namespace

std::shared_ptr<Dataset> openMaskedImages(MaskPairs found, const DataRequest& request)
{
    return std::make_shared<MaskedImages>(std::move(found), request);
}

} // namespace moduscope
