#include "model/transforms/value_edit.h"

#include "model/core/torch_silence.h"
#include "model/core/torch_types.h"
#include "model/io/mapped_file.h"

#include <ATen/ops/empty.h>
#include <ATen/ops/empty_like.h>

namespace moduscope {

std::vector<TensorId> tensorsNamedByOption(Edit& edit)
{
    const Glob pattern(edit.option<std::string>("tensor"));
    const auto& names = edit.network.outline().tensorNames();
    Strings present;
    std::vector<TensorId> picked = edit.tensors([&](size_t name) {
        if (!edit.network.tensor(names[name].tensor).value.isDifferentiable())
            return false;
        const std::string own(lastComponent(names[name].name));
        if (std::ranges::count(present, own) == 0)
            present.push_back(own);
        return pattern.matches(own)
            || (edit.selection.namedTensors[name] && !edit.step.options.contains("tensor"));
    });
    if (picked.empty()) {
        fail(inQuotes(edit.step.select), " has no floating-point tensor named ",
             inQuotes(pattern.text()), present.empty() ? "" : "; it has " + abridged(present, 8));
    }
    return picked;
}

std::vector<TensorId> weightMatrices(Edit& edit)
{
    const auto& names = edit.network.outline().tensorNames();
    std::vector<TensorId> picked = edit.tensors([&](size_t name) {
        const TensorEntry& entry = edit.network.tensor(names[name].tensor);
        const bool isMatrix = entry.isParameter() && entry.value.torch().dim() > 1
            && lastComponent(names[name].name).find("bias") == std::string_view::npos;
        return entry.value.torch().is_floating_point() && entry.value.elementCount() > 0
            && (isMatrix || edit.selection.namedTensors[name]);
    });
    if (picked.empty())
        fail(
            inQuotes(edit.step.select),
            " has no floating-point weight with two or more axes; 'param:' names any other tensor");
    return picked;
}

const Module& ownerOf(const Network& network, TensorId tensor)
{
    return *network.module(std::string(parentPath(network.outline().namesOf(tensor).front())));
}

void replaceValues(Edit& edit, const std::vector<TensorId>& tensors,
                   const std::function<at::Tensor(const at::Tensor&, TensorId)>& function)
{
    const TorchSilence silence;
    for (const TensorId id : tensors) {
        edit.progress.throwIfCancelled();
        Tensor& value = edit.network.tensor(id).value;
        const at::Tensor old = value.torch();
        const auto compute = [&] {
            if (old.scalar_type() == at::kFloat4_e2m1fn_x2)
                fail("4-bit tensors cannot be computed with");
            const bool isNarrow = old.is_floating_point() && old.element_size() < 4;
            const at::Tensor result = function(isNarrow ? old.to(at::kFloat) : old, id);
            return old.layout() == at::kStrided ? at::empty_like(old).copy_(result)
                                                : result.to(old.scalar_type());
        };
        value = Tensor(edit.network.origin().reading(
            [&] { return inContext(edit.network.outline().namesOf(id).front(), compute); }));
    }
}

int64_t integerOption(const Edit& edit, const std::string& name, int64_t min, int64_t max)
{
    const double value = edit.option<double>(name);
    if (!(value >= double(min) && value <= double(max)) || value != std::floor(value))
        fail(inQuotes(name), " must be a whole number from ", min, " to ", max, ", not ", value);
    return int64_t(value);
}

Tensor inPlaceOf(const Tensor& old, const Tensor& loaded)
{
    const at::Tensor& source = loaded.torch();
    if (old.torch().is_quantized() || old.torch().layout() != at::kStrided)
        return Tensor(source.clone());
    const at::Tensor values = source.is_quantized() ? source.dequantize() : packed(source);
    const at::Tensor copy = at::empty_like(old.torch()).copy_(values.view(old.shape()));
    MappedFile::release(values.const_data_ptr(), values.nbytes());
    return Tensor(copy);
}

Tensor freshValues(const Shape& shape, int64_t fanIn, const Tensor& like,
                   const at::Generator& generator)
{
    const double bound = 1 / std::sqrt(double(std::max<int64_t>(1, fanIn)));
    const at::ScalarType type = like.torch().scalar_type();
    return Tensor(at::empty(shape, type == at::kDouble ? type : at::kFloat)
                      .uniform_(-bound, bound, generator)
                      .to(type));
}

} // namespace moduscope
