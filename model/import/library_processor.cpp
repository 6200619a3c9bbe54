#include "model/import/library_processor.h"

#include "model/base/json.h"
#include "model/base/process.h"
#include "model/formats/open.h"
#include "model/image/pixels.h"
#include "model/import/python.h"

#include <ATen/core/Tensor.h>

#include <ATen/ops/empty.h>
#include <ATen/ops/tensor.h>
#include <mutex>
#include <optional>

namespace moduscope {

namespace {

/// Sends a line of JSON and the bytes that it describes, and reads those that follow the
/// answer into the room that is made for them. See resources/importer/moduscope/processing.py.
void askLibrary(std::string_view what, const std::string& request, std::span<const std::byte> bytes,
                const std::function<std::span<std::byte>(const OrderedJson& answer)>& roomFor)
{
    struct Processor {
        ImporterScript script;
        Coprocess process{script.command({}, {"--process"})};
    };
    static std::mutex mutex;
    static std::optional<Processor> helper;
    const std::scoped_lock lock(mutex);
    inContext(concat("the model's ", what, ", which needs Python with transformers"), [&] {
        try {
            if (!helper)
                helper.emplace();
            helper->process.send(request + '\n');
            helper->process.send({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
            const OrderedJson answer = parseJson(helper->process.receiveLine());
            if (answer.contains("error"))
                fail(answer.at("error").get<std::string>());
            const std::span<std::byte> room = roomFor(answer);
            helper->process.receive({reinterpret_cast<char*>(room.data()), room.size()});
        } catch (const std::exception&) {
            helper.reset(); // it may be in the middle of an answer
            throw;
        }
    });
}

Image fittedByLibrary(const Image& image, const Preprocessing& steps)
{
    Image result;
    askLibrary("image processor",
               concat("{\"processor\":", steps.processor, ",\"shape\":[", image.height, ',',
                      image.width, ',', image.channels, "]}"),
               std::as_bytes(std::span(image.pixels)), [&](const OrderedJson& answer) {
                   result = Image(answer.at("width"), answer.at("height"), image.channels);
                   return std::as_writable_bytes(std::span(result.pixels));
               });
    return result;
}

} // namespace

Tensor extractedByLibrary(std::span<const float> sound, const std::string& extractor)
{
    at::Tensor result;
    askLibrary("feature extractor",
               concat("{\"extractor\":", extractor, ",\"length\":", sound.size(), '}'),
               std::as_bytes(sound), [&](const OrderedJson& answer) {
                   result = at::empty(answer.at("shape").get<Shape>(), at::kFloat);
                   return std::as_writable_bytes(
                       std::span(result.data_ptr<float>(), result.numel()));
               });
    return Tensor(result);
}

Image fittedForModel(Image rgb, const Preprocessing& steps)
{
    if (steps.processor.empty())
        return fitted(std::move(rgb), steps);
    return fittedByLibrary(steps.channels == 1 ? toGrey(rgb) : rgb, steps);
}

Tensor preprocessed(const Image& rgb, const Preprocessing& steps)
{
    const Image image = fittedForModel(rgb, steps);
    return Tensor(normalised({&image, 1}, steps).torch().squeeze(0));
}

bool preprocessingAgrees(const Network& network, const std::filesystem::path& proof)
{
    // The libraries' kernels for resizing differ among themselves by a grey level here and there.
    constexpr double meanLevels = 0.6;
    constexpr double mostLevels = 12;
    if (std::error_code ignored;
        !network.origin().preprocessing || !std::filesystem::exists(proof, ignored))
        return true;
    const Network pictures = openModelAt(proof, ".");
    const Preprocessing steps = choosePreprocessing(network, {}, std::nullopt);
    const at::Tensor deviation = at::tensor(steps.deviationOrOnes()).view({-1, 1, 1});
    for (size_t i = 0; 2 * i < pictures.outline().tensorNames().size(); ++i) {
        const at::Tensor pixels = pictures.tensor(concat("picture", i)).value.torch().contiguous();
        Image image(pixels.size(1), pixels.size(0), 3);
        std::copy_n(pixels.const_data_ptr<uint8_t>(), pixels.numel(), image.pixels.begin());
        const at::Tensor ours = preprocessed(image, steps).torch();
        const at::Tensor& theirs = pictures.tensor(concat("result", i)).value.torch();
        if (ours.sizes() != theirs.sizes())
            return false;
        const at::Tensor levels = ours.sub(theirs).mul(deviation).mul(255).abs();
        if (!(levels.mean().item<double>() <= meanLevels
              && levels.max().item<double>() <= mostLevels))
            return false;
    }
    return true;
}

} // namespace moduscope
