#include "model/transforms/value_edit.h"

#include "model/base/mapped_file.h"
#include "model/base/torch_silence.h"
#include "model/core/torch_types.h"
#include "model/inspect/weight_norm.h"

#include <ATen/ops/empty.h>
#include <ATen/ops/empty_like.h>

namespace moduscope {

namespace {

/// Nothing where a `param:` term asks for the stored tensor itself.
std::optional<WeightNorm> weightNormOf(const Edit& edit, size_t name)
{
    return edit.selection.namedTensors[name]
        ? std::nullopt
        : findWeightNorm(edit.network, edit.network.outline().tensorNames()[name].name);
}

} // namespace

at::Tensor lengthsOf(const at::Tensor& weight, const Shape& shape)
{
    // With one output, all axes of the lengths are 1, and the first is the one that is kept.
    const auto kept = std::ranges::find_if(shape, [](int64_t size) { return size != 1; });
    Shape axes;
    for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
        if (axis != (kept == shape.end() ? 0 : kept - shape.begin()))
            axes.push_back(axis);
    }
    if (shape.size() == 1)
        return weight.abs();
    return weight.square().sum(axes, /*keepdim=*/!shape.empty()).sqrt();
}

std::vector<TensorId> tensorsNamedByOption(Edit& edit)
{
    const Glob pattern(edit.option<std::string>("tensor"));
    const auto& names = edit.network.outline().tensorNames();
    Strings present;
    std::vector<TensorId> picked = edit.tensors([&](size_t name) {
        if (!edit.network.tensor(names[name].tensor).value.isDifferentiable())
            return false;
        const std::optional<WeightNorm> norm = weightNormOf(edit, name);
        const std::string own(lastComponent(
            norm && norm->direction == names[name].name ? norm->weight : names[name].name));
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

std::vector<TensorId> weightMatrices(Edit& edit, const std::function<bool(size_t name)>& isLeftOut)
{
    const auto& names = edit.network.outline().tensorNames();
    std::vector<TensorId> picked = edit.tensors([&](size_t name) {
        const TensorEntry& entry = edit.network.tensor(names[name].tensor);
        const std::optional<WeightNorm> norm = weightNormOf(edit, name);
        const bool isMatrix = entry.isParameter() && entry.value.torch().dim() > 1
            && !(norm && norm->length == names[name].name) && !(isLeftOut && isLeftOut(name))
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
    const auto& names = edit.network.outline().tensorNames();
    std::map<TensorId, TensorId> lengthOfDirection;
    std::set<TensorId> lengths;
    for (size_t name = 0; name < names.size(); ++name) {
        const auto norm = std::ranges::binary_search(tensors, names[name].tensor)
            ? weightNormOf(edit, name)
            : std::nullopt;
        if (norm && norm->direction == names[name].name) {
            lengthOfDirection[names[name].tensor] =
                edit.network.outline().findTensor(norm->length).value();
            lengths.insert(lengthOfDirection[names[name].tensor]);
        }
    }
    const auto widened = [&](TensorId id) {
        const at::Tensor& old = edit.network.tensor(id).value.torch();
        if (old.scalar_type() == at::kFloat4_e2m1fn_x2)
            fail("4-bit tensors cannot be computed with");
        return old.is_floating_point() && old.element_size() < 4 ? old.to(at::kFloat) : old;
    };
    const auto store = [&](TensorId id, const at::Tensor& result) {
        Tensor& value = edit.network.tensor(id).value;
        const at::Tensor old = value.torch();
        value = Tensor(old.layout() == at::kStrided ? at::empty_like(old).copy_(result)
                                                    : result.to(old.scalar_type()));
        return true;
    };
    const auto replace = [&](TensorId id) {
        const auto normed = lengthOfDirection.find(id);
        if (normed == lengthOfDirection.end())
            return store(id, function(widened(id), id));
        const at::Tensor direction = widened(id);
        const at::Tensor length = widened(normed->second);
        const Shape shape = length.sizes().vec();
        const at::Tensor weight =
            function(direction.mul(length.div(lengthsOf(direction, shape))), id);
        const at::Tensor now = lengthsOf(weight, shape);
        store(normed->second, now);
        // A direction of zeros would be divided by zero.
        return store(id, direction.where(now.eq(0), weight));
    };
    for (const TensorId id : tensors) {
        edit.progress.throwIfCancelled();
        if (!lengths.contains(id)) {
            edit.network.origin().reading([&] {
                return inContext(edit.network.outline().namesOf(id).front(),
                                 [&] { return replace(id); });
            });
        }
    }
}

int64_t integerOption(const Edit& edit, const std::string& name, int64_t min, int64_t max)
{
    const double value = edit.option<double>(name);
    if (!(value >= double(min) && value <= double(max)) || value != std::floor(value))
        fail(inQuotes(name), " must be a whole number from ", min, " to ", max, ", not ", value);
    return int64_t(value);
}

at::Tensor stepsPerChannel(const at::Tensor& weight, int64_t axis, int64_t largest)
{
    Shape others;
    for (int64_t other = 0; other < weight.dim(); ++other) {
        if (other != axis)
            others.push_back(other);
    }
    const at::Tensor steps = weight.abs().amax(others, /*keepdim=*/true).div(largest).contiguous();
    if (!steps.isfinite().all().item<bool>())
        fail("it has NaN or infinity, so it has no scale");
    return steps.masked_fill(steps.eq(0), 1);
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
