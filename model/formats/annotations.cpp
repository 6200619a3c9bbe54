#include "model/formats/annotations.h"

#include "model/core/network.h"
#include "model/io/json.h"

namespace moduscope {
namespace {

constexpr const char* fileName = "moduscope.json";
constexpr const char* heldKey = "held_statistics";

} // namespace

Annotations readAnnotations(const ExtraFiles& files, Strings& warnings)
{
    const auto file = files.find(fileName);
    if (file == files.end())
        return {};
    try {
        const OrderedJson json = parseJson(file->second);
        return {json.value("class_names", Strings()), json.value(heldKey, Strings())};
    } catch (const std::exception& exception) {
        warnings.push_back(concat("extra/", fileName, " was ignored: ", toError(exception).what()));
        return {};
    }
}

ExtraFiles annotatedExtraFiles(const Network& network)
{
    Strings held;
    for (const Outline::TensorName& name : network.outline().tensorNames()) {
        if (network.tensor(name.tensor).held)
            held.push_back(name.name);
    }

    ExtraFiles files = network.program().extraFiles();
    Strings problems;
    if (readAnnotations(files, problems).heldStatistics == held)
        return files;
    OrderedJson json = files.contains(fileName) && problems.empty() ? parseJson(files[fileName])
                                                                    : OrderedJson{{"version", 1}};
    json[heldKey] = held;
    files[fileName] = jsonText(json);
    return files;
}

} // namespace moduscope
