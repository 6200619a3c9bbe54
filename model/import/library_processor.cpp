#include "model/import/library_processor.h"

#include "model/base/json.h"
#include "model/base/process.h"
#include "model/image/pixels.h"
#include "model/import/python.h"

#include <ATen/core/Tensor.h>

#include <mutex>
#include <optional>

namespace moduscope {

namespace {

Image fittedByLibrary(const Image& image, const Preprocessing& steps)
{
    struct Helper {
        ImporterScript script;
        Coprocess process{script.command({}, {"--process-images"})};
    };
    static std::mutex mutex;
    static std::optional<Helper> helper;
    const std::scoped_lock lock(mutex);
    return inContext("the model's image processor, which needs Python with transformers", [&] {
        try {
            if (!helper)
                helper.emplace();
            // See resources/importer/moduscope/processing.py.
            helper->process.send(concat("{\"processor\":", steps.processor, ",\"shape\":[",
                                        image.height, ',', image.width, ',', image.channels,
                                        "]}\n"));
            helper->process.send(
                {reinterpret_cast<const char*>(image.pixels.data()), image.pixels.size()});
            const OrderedJson answer = parseJson(helper->process.receiveLine());
            if (answer.contains("error"))
                fail(answer.at("error").get<std::string>());
            Image result(answer.at("width"), answer.at("height"), image.channels);
            helper->process.receive(
                {reinterpret_cast<char*>(result.pixels.data()), result.pixels.size()});
            return result;
        } catch (const std::exception&) {
            helper.reset(); // it may be in the middle of an answer
            throw;
        }
    });
}

} // namespace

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

} // namespace moduscope
