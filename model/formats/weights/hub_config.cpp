#include "model/formats/weights/hub_config.h"

#include "model/base/files.h"
#include "model/base/json.h"
#include "model/base/python_json.h"
#include "model/formats/class_names.h"

namespace moduscope::weights {

void addHubConfig(const std::filesystem::path& folder, Item& root, Origin& origin)
{
    const std::filesystem::path path = folder / "config.json";
    if (std::error_code ignored; !std::filesystem::exists(path, ignored))
        return;
    try {
        const auto json = parseJson<nlohmann::json>(withoutNonFinite(readText(path)));
        Item config{.name = "config", .isIncidental = true};
        for (const auto& item : json.items())
            config.add(Item::plain(item.key(), shortened(jsonText(item.value()), 200)));
        root.add(std::move(config));
        if (const auto classes = json.find("architectures");
            classes != json.end() && !classes->empty())
            root.add({.kind = Item::Kind::Module,
                      .text = classes->front().get<std::string>(),
                      .isIncidental = true});
        if (json.contains("id2label"))
            origin.classNames = ClassNames::load(path).names();
    } catch (const std::exception& exception) {
        origin.warnings.push_back(concat("config.json was ignored: ", toError(exception).what()));
    }
}

void addAdapterConfig(const std::filesystem::path& folder, Network& network)
{
    const std::filesystem::path path = folder / "adapter_config.json";
    const auto isOfAdapter = [](const Outline::TensorName& name) {
        return name.name.find("lora_") != std::string::npos;
    };
    if (std::error_code ignored; !network.origin().adapterConfig.empty()
        || !std::filesystem::exists(path, ignored)
        || std::ranges::none_of(network.outline().tensorNames(), isOfAdapter))
        return;
    const std::string text =
        inContext(path.string(), [&] { return jsonText(parseJson(readText(path))); });
    network.amendOrigin([&](Origin& origin) { origin.adapterConfig = text; });
}

} // namespace moduscope::weights
