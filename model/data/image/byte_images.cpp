#include "model/data/image/byte_images.h"

#include "model/data/image/image_set.h"
#include "model/graph/program.h"
#include "model/runtime/runner.h"

#include <ATen/core/Tensor.h>

#include <cmath>

namespace moduscope {
namespace {

bool isChannelCount(int64_t size)
{
    return size == 1 || size == 3;
}

/// One stored sample as [height, width, channels]. Undefined if it has no such shape.
at::Tensor asPicture(const at::Tensor& sample)
{
    constexpr int64_t smallestFlatSide = 16;
    if (sample.dim() == 3 && isChannelCount(sample.size(0)))
        return sample.permute({1, 2, 0});
    if (sample.dim() == 3)
        return isChannelCount(sample.size(2)) ? sample : at::Tensor();
    if (sample.dim() == 2)
        return sample.unsqueeze(2);
    const int64_t side = std::llround(std::sqrt(sample.numel()));
    const bool isSquare =
        sample.dim() == 1 && side >= smallestFlatSide && side * side == sample.numel();
    return isSquare ? sample.reshape({side, side, 1}) : at::Tensor();
}

/// The shape that the model takes a batch in, given one as it is stored. A script does not say,
/// so it is tried.
Shape inputShapeOf(const Network& network, const at::Tensor& batch)
{
    if (const auto& recorded = network.program().listing().inputs.front().recordedShape)
        return *recorded;
    try {
        Runner(network, {}).run({{"images", Tensor(batch.to(at::kFloat))}});
        return batch.sizes().vec();
    } catch (const Error&) {
        return {};
    }
}

class ByteImages : public ImageSet {
public:
    ByteImages(std::shared_ptr<const Dataset> stored, const at::Tensor& first,
               const Shape& inputShape, const DataRequest& request)
        : m_stored(std::move(stored))
    {
        takeOver(*m_stored);
        m_notes.insert(
            m_notes.begin(),
            concat("Its bytes are images of shape ", shapeText(first.sizes().vec()), '.'));
        m_decodesInParallel = false; // a compressed file is quick only when read forwards
        const at::Tensor picture = asPicture(first);
        const PreprocessingRequest& wanted = request.options.preprocessing;
        if (!inputShape.empty() && (inputShape.size() != 4 || !isChannelCount(inputShape[1])))
            m_inputShape = inputShape;
        // Masks would have to be cropped along with their images.
        if (m_batchesHaveLabels || !m_inputShape.empty()) {
            m_preprocessing = chooseNormalisation(request.network, wanted, int(picture.size(2)));
            if (wanted.resize.value_or(0) > 0 || wanted.crop.value_or(0) > 0)
                fail("these images cannot be resized or cropped, as ",
                     m_batchesHaveLabels ? "their masks would no longer fit"
                                         : "the model takes them in another layout");
        } else {
            m_preprocessing =
                choosePreprocessing(request.network, wanted,
                                    Preprocessing::Size{int(picture.size(1)), int(picture.size(0))},
                                    picture.size(2) == 1);
        }
    }

    int64_t size() const override { return m_stored->size(); }
    std::string sourceOf(int64_t sample) const override { return m_stored->sourceOf(sample); }
    Tensor masksOf(std::span<const int64_t> samples) const override
    {
        return m_batchesHaveLabels ? m_stored->readLabels(samples) : Tensor();
    }

private:
    Image imageOf(int64_t sample) const override
    {
        const at::Tensor pixels =
            asPicture(m_stored->read(sample, 1).inputs.front().value.torch()[0])
                .to(at::kByte)
                .expand({-1, -1, 3})
                .contiguous();
        Image image(pixels.size(1), pixels.size(0), 3);
        std::copy_n(pixels.const_data_ptr<uint8_t>(), pixels.numel(), image.pixels.begin());
        return image;
    }

    std::shared_ptr<const Dataset> m_stored;
};

} // namespace

std::shared_ptr<Dataset> asImagesIfBytes(std::shared_ptr<Dataset> stored,
                                         const DataRequest& request)
{
    constexpr int64_t examined = 16;
    const std::vector<InputSpec>& specs = request.network.program().listing().inputs;
    if (specs.empty()
        || !(specs.front().dtype.empty() || specs.front().dtype.find("float") != std::string::npos))
        return stored;
    const NamedTensors first = stored->read(0, 1).inputs;
    if (first.size() != 1 || first.front().value.shape().empty())
        return stored;
    const at::Tensor& one = first.front().value.torch();
    const bool isTable = stored->kind() == Dataset::Kind::Features;
    // A table has no dtype, and a script may take bytes as token ids, so both need all four axes.
    const bool mayBeBytes = isTable
        ? one.dim() == 4
        : one.scalar_type() == at::kByte && (one.dim() > 2 || !specs.front().dtype.empty());
    if (!mayBeBytes || one.numel() == 0 || !asPicture(one[0]).defined())
        return stored;
    const at::Tensor values =
        stored->read(0, isTable ? stored->size() : std::min(examined, stored->size()))
            .inputs.front()
            .value.torch();
    if (values.max().item<double>() <= 1
        || !values.to(at::kByte).to(values.scalar_type()).equal(values))
        return stored;
    const Shape inputShape = inputShapeOf(request.network, one);
    return std::make_shared<ByteImages>(std::move(stored), one[0], inputShape, request);
}

} // namespace moduscope
