#include "model/transforms/load_weights.h"

#include "model/core/torch_silence.h"
#include "model/formats/open.h"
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
    return {std::move(file), std::move(match)};
}

int64_t copyValues(const LoadPreview& load, Edit& edit)
{
    std::set<TensorId> loaded;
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
    }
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
        if (const std::string obstacle = load.obstacle(edit.network); !obstacle.empty())
            fail(obstacle);
        return origin.reading([&] {
            origin.verify(edit.progress);
            return copyValues(load, edit);
        });
    });
    std::ranges::copy(load.match.notes, std::back_inserter(edit.warnings));
    edit.summary = concat(
        "Loaded ", counted(count, "tensor"), " from ",
        origin.key.empty() ? "" : inQuotes(origin.key) + " in ", origin.fileName(),
        load.match.skipped.empty() ? "" : concat(", and skipped ", load.match.skipped.size()), '.');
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
            loadWeights};
}

} // namespace moduscope
