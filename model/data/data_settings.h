#pragma once

// Private to the engine: how projects and steps store the way that data is read.

#include "model/base/json.h"
#include "model/data/dataset.h"

namespace moduscope {

using PathWriter = std::function<std::string(const std::filesystem::path&, bool travels)>;
using PathReader = std::function<std::filesystem::path(const std::string&)>;

OrderedJson dataJson(const DataSettings& data, const PathWriter& writePath);
DataSettings dataFrom(const OrderedJson& json, const PathReader& readPath);

} // namespace moduscope
