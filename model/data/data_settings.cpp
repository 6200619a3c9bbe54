#include "model/data/data_settings.h"

#include "model/base/json_fields.h"
#include "model/data/sound/sound.h"

namespace moduscope {

OrderedJson dataJson(const DataSettings& data, const PathWriter& writePath)
{
    const DataOptions& options = data.options;
    const PreprocessingRequest& images = options.preprocessing;
    std::error_code ignored;
    const bool isFolder = std::filesystem::is_directory(options.tokenizer, ignored);
    return {{"path", writePath(data.path, false)},
            {"resize", orNull(images.resize)},
            {"crop", orNull(images.crop)},
            {"mean", images.mean},
            {"std", images.deviation},
            {"normalisation", images.normalisation},
            {"interpolation", images.filter ? filterName(*images.filter) : ""},
            {"exif", images.followsExif},
            {"images", writePath(options.images, false)},
            {"labels", writePath(options.labels, false)},
            {"label_map", nlohmann::json(options.labelMap.targets)},
            {"label_column", options.labelColumn},
            {"input_columns", options.inputColumns},
            {"tokenizer", isFolder ? "" : options.tokenizer},
            {"tokenizer_folder", isFolder ? writePath(options.tokenizer, false) : ""},
            {"max_length", options.maxLength},
            {"task", options.task},
            {"sample_rate", options.sampleRate}};
}

DataSettings dataFrom(const OrderedJson& json, const PathReader& readPath)
{
    if (json.is_null())
        return {};
    const auto side = [&](const char* key) -> std::optional<int> {
        const auto size = optionalCount(json, key, PreprocessingRequest::largestSide);
        return size ? std::optional(int(*size)) : std::nullopt;
    };
    const auto filter = field<std::string>(json, "interpolation");
    const std::filesystem::path tokenizer = readPath(field<std::string>(json, "tokenizer_folder"));
    return {
        readPath(field<std::string>(json, "path")),
        {.preprocessing = {side("resize"), side("crop"), field<std::vector<double>>(json, "mean"),
                           field<std::vector<double>>(json, "std"), field<bool>(json, "exif"),
                           field<std::string>(json, "normalisation"),
                           filter.empty() ? std::nullopt : std::optional(filterNamed(filter))},
         .labels = readPath(field<std::string>(json, "labels")),
         .labelMap = {field<std::map<std::string, std::string>>(json, "label_map")},
         .labelColumn = field<std::string>(json, "label_column"),
         .inputColumns = field<Strings>(json, "input_columns"),
         .tokenizer =
             tokenizer.empty() ? field<std::string>(json, "tokenizer") : tokenizer.string(),
         .maxLength = countField(json, "max_length", int64_t{1} << 24),
         .images = readPath(field<std::string>(json, "images")),
         .task = field<std::string>(json, "task"),
         .sampleRate = countField(json, "sample_rate", highestSampleRate)}};
}

} // namespace moduscope
