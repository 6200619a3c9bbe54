#include "model/capture/input_picture.h"

#include "model/base/error.h"
#include "model/core/torch_types.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/tensor.h>

#include <algorithm>

namespace moduscope {
namespace {

bool isImage(const NamedTensor& input)
{
    const Shape shape = input.value.shape();
    return shape.size() == 4 && (shape[1] == 1 || shape[1] == 3) && input.value.elementCount() > 0;
}

bool isWithinUnit(const at::Tensor& values)
{
    constexpr double slack = 0.01;
    return values.min().item<double>() >= -slack && values.max().item<double>() <= 1 + slack;
}

at::Tensor unnormalised(const at::Tensor& pixels, const Network& network,
                        const std::optional<Preprocessing>& known)
{
    Preprocessing steps;
    try {
        steps = known ? *known : choosePreprocessing(network, {}, std::nullopt);
    } catch (const Error&) {
        return pixels; // the input came as a tensor, so the settings for images need not suit
    }
    const auto perChannel = [&](const std::vector<double>& values, double neutral) {
        const bool suits = std::ssize(values) == pixels.size(0);
        return at::tensor(suits ? values : std::vector{neutral}, at::kDouble).view({-1, 1, 1});
    };
    const at::Tensor plain = pixels * perChannel(steps.deviation, 1) + perChannel(steps.mean, 0);
    return steps.isBgr ? plain.flip(0) : plain;
}

} // namespace

Image pictureOf(const Network& network, const NamedTensors& inputs,
                const std::optional<Preprocessing>& steps)
{
    const auto input = std::ranges::find_if(inputs, isImage);
    if (input == inputs.end())
        return {};
    const at::Tensor given =
        realValues(input->value.torch()[0]).to(at::kDouble).nan_to_num(0, 0, 0);
    at::Tensor pixels = unnormalised(given, network, steps);
    if (!isWithinUnit(pixels))
        pixels = (given - given.min()) / (given.max() - given.min()).clamp_min(1e-30);

    const at::Tensor bytes = (pixels.clamp(0, 1) * 255)
                                 .round()
                                 .to(at::kByte)
                                 .expand({3, -1, -1})
                                 .permute({1, 2, 0})
                                 .contiguous();
    Image image(bytes.size(1), bytes.size(0), 3);
    std::copy_n(bytes.const_data_ptr<uint8_t>(), bytes.numel(), image.pixels.begin());
    return image;
}

std::string describeInputs(const NamedTensors& inputs)
{
    constexpr int64_t mostValues = 12;
    Strings lines;
    for (const auto& [name, value] : inputs) {
        std::string line = concat(name, "  ", value.dtype(), shapeText(value.shape()));
        const int64_t count = value.isDifferentiable() ? 0 : value.elementCount();
        for (int64_t i = 0; i < std::min(count, mostValues); ++i)
            line += concat(i == 0 ? ": " : ", ", value.valueText(i));
        lines.push_back(count > mostValues ? line + ", …" : line);
    }
    return join(lines, "\n");
}

} // namespace moduscope
