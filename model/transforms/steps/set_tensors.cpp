#include "model/base/checksum.h"
#include "model/formats/open.h"
#include "model/transforms/new_weights.h"
#include "model/transforms/registry.h"
#include "model/transforms/value_edit.h"

namespace moduscope {
namespace {

/// Returns how many tensors were set.
int64_t setFrom(const Network& file, Edit& edit)
{
    const Outline& outline = edit.network.outline();
    Strings unknown;
    Strings misshapen;
    for (const Outline::TensorName& name : file.outline().tensorNames()) {
        const Shape shape = file.tensor(name.tensor).value.shape();
        if (!outline.findTensor(name.name))
            unknown.push_back(name.name);
        else if (const Shape own = edit.network.tensor(name.name).value.shape(); own != shape)
            misshapen.push_back(
                concat(name.name, " is ", shapeText(shape), " instead of ", shapeText(own)));
    }
    if (!unknown.empty())
        fail("the model has no ", abridged(unknown, 20));
    if (!misshapen.empty())
        fail(abridged(misshapen, 20));

    std::map<TensorId, std::string> sources;
    edit.tensors([&](size_t index) {
        const Outline::TensorName& name = outline.tensorNames()[index];
        if (!file.outline().findTensor(name.name))
            return false;
        const std::string& first = sources.emplace(name.tensor, name.name).first->second;
        if (!file.tensor(first).value.identicalTo(file.tensor(name.name).value))
            fail(first, " and ", name.name, " are tied, but it has different values for them");
        return true;
    });
    if (sources.empty())
        fail("it has no tensor of ", inQuotes(edit.step.select));
    Strings names;
    for (const auto& [id, name] : sources) {
        edit.progress.throwIfCancelled();
        Tensor& value = edit.network.tensor(id).value;
        value = inPlaceOf(value, file.tensor(name).value);
        names.push_back(name);
    }
    noteNewWeights(edit.network, names, file.origin());
    return std::ssize(sources);
}

void setTensors(Edit& edit)
{
    const std::filesystem::path path = edit.option<std::string>("path");
    if (path.empty())
        fail("'path' must name a file of tensors");
    const std::string actual =
        inContext(path.string(), [&] { return sha256Of(path, edit.progress); });
    if (const std::string expected = lowercase(edit.option<std::string>("sha256"));
        !expected.empty() && expected != actual)
        fail(path.string(), " is not the file that the step was made with: its sha256 is ", actual,
             ", not ", expected);
    edit.pinned["sha256"] = actual;

    const Network file = openModelAt(path, ".", edit.progress);
    const int64_t count = inContext(
        path.string(), [&] { return file.origin().reading([&] { return setFrom(file, edit); }); });
    edit.summary =
        concat("Set ", counted(count, "tensor"), " from ", file.origin().fileName(), '.');
}

} // namespace

Transform setTensorsTransform()
{
    return {"set_tensors",
            "Set tensors",
            "Gives tensors the values that a file has under their exact names. A saved recipe "
            "takes a copy of the file along.",
            {{.name = "path",
              .help = "File",
              .initial = std::string(),
              .required = true,
              .form = OptionSpec::Form::Path,
              .travels = true},
             {.name = "sha256", .help = "Its SHA-256, if known", .initial = std::string()}},
            setTensors,
            /*needsProgram=*/false,
            /*bearsOnData=*/true};
}

} // namespace moduscope
