#include "model/base/mapped_file.h"
#include "model/core/torch_types.h"
#include "model/runtime/run_support.h"
#include "model/transforms/registry.h"
#include "model/transforms/step_check.h"
#include "model/transforms/surgery.h"

namespace moduscope {
namespace {

at::ScalarType chosenType(const Edit& edit)
{
    const Precision precision = precisionNamed(edit.option<std::string>("precision"));
    return edit.option<bool>("megatron_amp_O2") ? reducedTypeOf(precision).value_or(at::kFloat)
                                                : at::kFloat;
}

bool isFinite(const at::Tensor& tensor)
{
    return tensor.element_size() < 2 || packed(tensor).isfinite().all().item<bool>();
}

/// Returns how many changed.
int64_t castTensors(Edit& edit, at::ScalarType type)
{
    const auto& names = edit.network.outline().tensorNames();
    const std::vector<TensorId> picked = edit.tensors([&](size_t name) {
        const at::Tensor& value = edit.network.tensor(names[name].tensor).value.torch();
        return value.is_floating_point() && value.scalar_type() != type;
    });
    Strings overflowing;
    for (const TensorId id : picked) {
        edit.progress.throwIfCancelled();
        const std::string name = edit.network.outline().namesOf(id).front();
        Tensor& value = edit.network.tensor(id).value;
        value = edit.network.origin().reading([&] {
            const at::Tensor& old = value.torch();
            const at::Tensor result = inContext(name, [&] { return old.to(type); });
            if (!isFinite(result) && isFinite(old))
                overflowing.push_back(name);
            if (old.has_storage())
                MappedFile::release(old.const_data_ptr(), old.nbytes());
            return Tensor(result);
        });
    }
    if (!overflowing.empty())
        edit.warnings.push_back(concat("Values too large for ", dtypeName(type),
                                       " became infinite in ", abridged(overflowing, 3), '.'));
    return std::ssize(picked);
}

Rewrite::Cast castOf(const Edit& edit, at::ScalarType type)
{
    const Outline& outline = edit.network.outline();
    Rewrite::Cast cast{dtypeName(type)};
    for (size_t node = 0; node < outline.nodes().size(); ++node) {
        if (edit.selection.covered[node] && !outline.nodes()[node].module->isWrapper())
            cast.modules.insert(outline.nodes()[node].path);
    }
    for (const Outline::TensorName& name : outline.tensorNames()) {
        const TensorEntry& entry = edit.network.tensor(name.tensor);
        if (entry.isParameter() && entry.value.torch().is_floating_point()
            && !edit.selection.covered[name.owner])
            cast.others.emplace_back(name.name, entry.value.dtype());
    }
    return cast;
}

void cast(Edit& edit)
{
    const at::ScalarType type = chosenType(edit);
    Surgery surgery(edit.network);
    surgery.rewrite.cast = castOf(edit, type);
    const int64_t count = castTensors(edit, type);
    if (count == 0) {
        edit.summary = concat("Nothing changed: there is no floating-point tensor that is not ",
                              dtypeName(type), '.');
        return;
    }
    surgery.finish();
    edit.summary = concat("Cast ", counted(count, "tensor"), " to ", dtypeName(type), '.');

    const StepCheck check(surgery.before(), edit.progress);
    if (!check.ranOrWarns(edit, "it still runs"))
        return;
    const auto areFinite = [](const Capture& pass) {
        return std::ranges::all_of(
            pass.outputs, [](const NamedTensor& output) { return isFinite(output.value.torch()); });
    };
    if (!areFinite(check.after(edit.network)) && areFinite(check.before()))
        edit.warnings.push_back(concat("In ", dtypeName(type),
                                       " the model gives NaN or infinity on its example input."));
}

} // namespace

Transform castTransform()
{
    return {"cast",
            "Cast",
            "Stores and runs the selection in another precision. Values are converted as they "
            "enter and leave it.",
            {{.name = "precision",
              .help = "Precision",
              .initial = std::string("bf16"),
              .required = true,
              .choices = {"bf16", "bf16-mixed", "16", "16-mixed", "32", "32-true"},
              .choiceTitles = {"bfloat16", "", "float16", "", "float32", ""}},
             {.name = "megatron_amp_O2",
              .help = "Store the parameters in this precision, and not in float32",
              .initial = true,
              .isRare = true}},
            cast};
}

} // namespace moduscope
