#include "model/transforms/steps/load_weights.h"

#include "model/base/torch_silence.h"
#include "model/core/adapter_config.h"
#include "model/core/adapters.h"
#include "model/formats/open.h"
#include "model/image/preprocessing.h"
#include "model/transforms/new_weights.h"
#include "model/transforms/registry.h"
#include "model/transforms/value_edit.h"

#include <set>

namespace moduscope {
namespace {

LoadPreview open(const Network& model, const std::map<std::string, OptionValue>& options,
                 const Selection& selection, const Progress& progress)
{
    const auto text = [&](const char* name) { return std::get<std::string>(options.at(name)); };
    if (text("path").empty())
        fail("'path' must name a file of weights");
    const KeyRules rules{parsePairs(text("rename")), parseList(text("skip"))};
    Network file = openModelAt(text("path"), text("key"), progress);
    KeyMatch match(model, file, rules, &selection);
    // A file of adapters is not meant to have the weights under them.
    if (AdapterConfig::of(file.origin()))
        std::erase_if(match.missing, [](const std::string& name) {
            return name.find("lora_") == std::string::npos;
        });
    return {std::move(file), std::move(match)};
}

/// An adapter that was trained at another scale than the model's gets the difference into its B.
void rescaleAdapters(const LoadPreview& load, Edit& edit)
{
    const std::optional<AdapterConfig> config = AdapterConfig::of(load.file.origin());
    for (const Adapter& adapter : findAdapters(edit.network)) {
        const auto pair = std::ranges::find(load.match.matched, adapter.up, &KeyMatch::Pair::ours);
        if (pair == load.match.matched.end())
            continue;
        const std::string layer =
            pair->theirs.substr(0, std::max<size_t>(1, pair->theirs.rfind("lora_B")) - 1);
        std::optional<double> alpha = ownAlphaOf(load.file, layer);
        if (!alpha && config) {
            config->requireLoadable(!adapter.magnitude.empty());
            alpha = config->alphaOf(layer, adapter.rank);
        }
        const std::optional<double> own = alphaOf(edit.network, adapter);
        if (!alpha || !own || *alpha == *own)
            continue;
        Tensor& up =
            edit.network.tensor(edit.network.outline().findTensor(adapter.up).value()).value;
        up = Tensor(up.torch().mul(*alpha / *own));
    }
}

/// Weights from another training need not take the images of the old ones.
void doubtNormalisation(Origin& origin)
{
    if (!origin.preprocessing)
        return;
    Preprocessing steps = *origin.preprocessing;
    steps.source = Preprocessing::Source::Assumed;
    origin.preprocessing = std::make_shared<const Preprocessing>(std::move(steps));
}

int64_t copyValues(const LoadPreview& load, Edit& edit)
{
    std::set<TensorId> loaded;
    Strings loadedNames;
    Strings converted;
    Strings conflicts;
    for (const KeyMatch::Pair& pair : load.match.matched) {
        edit.progress.throwIfCancelled();
        const TensorId id = edit.network.outline().findTensor(pair.ours).value();
        Tensor& value = edit.network.tensor(id).value;
        const Tensor& source = load.file.tensor(pair.theirs).value;
        Tensor copy = inContext(pair.ours, [&] { return inPlaceOf(value, source); });
        if (copy.dtype() != source.dtype())
            converted.push_back(concat(pair.ours, " from ", source.dtype()));
        if (!loaded.insert(id).second && !copy.identicalTo(value))
            conflicts.push_back(pair.ours);
        value = std::move(copy);
        loadedNames.push_back(pair.ours);
    }
    rescaleAdapters(load, edit);
    edit.network.amendOrigin(doubtNormalisation);
    noteNewWeights(edit.network, loadedNames, load.file.origin());
    const auto& names = edit.network.outline().tensorNames();
    edit.tensors([&](size_t name) { return loaded.contains(names[name].tensor); }); // warns of ties
    if (!converted.empty())
        edit.warnings.push_back(
            concat("Converted to the model's dtype: ", abridged(converted, 3), '.'));
    if (!conflicts.empty()) {
        edit.warnings.push_back(concat("The file has different values for tensors that are tied "
                                       "here. As in PyTorch, the last won: ",
                                       abridged(conflicts, 3), '.'));
    }
    return std::ssize(loaded);
}

void loadWeights(Edit& edit)
{
    const TorchSilence silence;
    const LoadPreview load = open(edit.network, edit.options, edit.selection, edit.progress);
    const Origin& origin = load.file.origin();
    const int64_t count = inContext(origin.path.string(), [&] {
        if (const auto config = AdapterConfig::of(origin);
            config && config->isDora && !load.match.unexpected.empty())
            config->requireLoadable(/*takesDora=*/false);
        if (const std::string obstacle = load.obstacle(edit.network); !obstacle.empty())
            fail(obstacle);
        return origin.reading([&] {
            origin.verify(edit.progress);
            return copyValues(load, edit);
        });
    });
    edit.summary = concat(
        "Loaded ", counted(count, "tensor"), " from ",
        origin.key.empty() ? "" : inQuotes(origin.key) + " in ", origin.fileName(),
        load.match.skipped.empty() ? "" : concat(", and skipped ", load.match.skipped.size()), '.');
    for (const std::string& note : load.match.notes)
        edit.summary += ' ' + note;
}

} // namespace

std::string LoadPreview::obstacle(const Network& model) const
{
    constexpr size_t listed = 20;
    Strings parts;
    const auto add = [&](std::string_view what, const Strings& keys) {
        if (!keys.empty())
            parts.push_back(concat(what, ": ", abridged(keys, listed)));
    };
    add("missing keys", match.missing);
    add("unexpected keys", match.unexpected);
    add("wrong shapes", match.shapeConflicts(model, file));
    if (parts.empty())
        return match.matched.empty() ? "there is nothing to load: no key matches" : "";
    if (AdapterConfig::of(file.origin()) && findAdapters(model).empty())
        return concat("it holds adapters, such as ", abridged(match.unexpected, 2),
                      ". Give those layers a 'lora' step of the same rank first");
    const Strings& keys = file.origin().otherKeys;
    return concat(join(parts, "; "), ". 'rename' and 'skip' can mend this",
                  keys.empty() ? "" : ", and 'key' can be " + abridged(keys));
}

LoadPreview previewLoad(const Network& model, const Step& step, const Progress& progress)
{
    return open(model, checkedOptions(step), Selector(step.select).select(model), progress);
}

Transform loadWeightsTransform()
{
    using Form = OptionSpec::Form;
    return {"load_weights",
            "Load weights",
            "Replaces the values of the selected tensors with those of the same names in a file.",
            {{.name = "path",
              .help = "File or folder",
              .initial = std::string(),
              .required = true,
              .form = Form::Path},
             {.name = "key", .help = "Key in the file", .initial = std::string()},
             {.name = "rename", .help = "Rename", .initial = std::string(), .form = Form::Pairs},
             {.name = "skip", .help = "Skip", .initial = std::string(), .form = Form::List}},
            loadWeights,
            /*needsProgram=*/false,
            /*bearsOnData=*/true};
}

} // namespace moduscope
