#include "model/compression/reading.h"

#include "model/data/data_settings.h"
#include "model/image/preprocessing_json.h"
#include "model/transforms/step.h"

namespace moduscope {

std::string readingOf(const Dataset& data, const DataOptions& options)
{
    DataSettings settings{{}, options};
    if (data.preprocessing())
        settings.options.preprocessing = {.followsExif = options.preprocessing.followsExif};
    const auto writePath = [](const std::filesystem::path& path, bool) {
        return path.empty() ? "" : absolute(path).string();
    };
    const OrderedJson usual = dataJson({}, writePath);
    OrderedJson json = dataJson(settings, writePath);
    for (const auto& item : usual.items()) {
        if (json.at(item.key()) == item.value())
            json.erase(item.key());
    }
    if (data.preprocessing())
        json["preprocessing"] = storedForm(*data.preprocessing());
    return json.empty() ? "" : jsonText(json);
}

std::shared_ptr<const Dataset> openAsRead(const std::filesystem::path& path, Network network,
                                          const std::string& reading, const Progress& progress)
{
    const DataOptions options = inContext(inQuotes(readingOption), [&] {
        const OrderedJson json = reading.empty() ? OrderedJson() : parseJson(reading);
        if (json.contains("preprocessing")) {
            network.amendOrigin([&](Origin& origin) {
                origin.preprocessing = std::make_shared<const Preprocessing>(
                    preprocessingFrom(json.at("preprocessing")));
            });
        }
        return dataFrom(json, [](const std::string& text) { return text; }).options;
    });
    return openDataset(path, network, options, progress);
}

} // namespace moduscope
