#include "tests/simulated_gpu/machine.h"

#include <ATen/Context.h>
#include <ATen/EmptyTensor.h>
#include <ATen/autocast_mode.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <torch/library.h>

namespace simulated {
namespace {

using c10::IValue;
using c10::OperatorHandle;
using torch::jit::Stack;

bool isOnDevice(const at::Tensor& tensor)
{
    return tensor.defined() && tensor.is_privateuseone();
}

/// The same memory, as a tensor that the CPU's kernels take.
at::Tensor hostView(const at::Tensor& tensor)
{
    if (!isOnDevice(tensor))
        return tensor;
    if (tensor.numel() == 0) // which a kernel may resize
        return at::empty(tensor.sizes(), tensor.scalar_type());
    return at::from_blob(tensor.data_ptr(), tensor.sizes(), tensor.strides(), tensor.scalar_type());
}

IValue mapped(const IValue& value, const std::function<at::Tensor(const at::Tensor&)>& change)
{
    if (value.isTensor())
        return value.toTensor().defined() ? change(value.toTensor()) : value;
    if (!value.isList())
        return value;
    c10::impl::GenericList list = value.toList().copy();
    for (size_t i = 0; i < list.size(); ++i)
        list.set(i, mapped(list.get(i), change));
    return list;
}

Stack popArguments(const OperatorHandle& op, Stack* stack)
{
    return torch::jit::pop(*stack, op.schema().arguments().size());
}

/// Numbers may come from the CPU, and so may indices, at the price of a wait.
void requireOneDevice(const OperatorHandle& op, const Stack& arguments)
{
    for (size_t i = 0; i < arguments.size(); ++i) {
        const bool isIndex =
            op.schema().arguments()[i].name() == "indices" && arguments[i].isList();
        mapped(arguments[i], [&](const at::Tensor& tensor) {
            if (isIndex && (tensor.is_cpu() || tensor.scalar_type() == at::kBool))
                drain();
            TORCH_CHECK(
                isOnDevice(tensor) || isIndex || (tensor.dim() == 0 && arguments[i].isTensor()),
                "Expected all tensors to be on the same device, but found at least two devices in ",
                op.schema().name());
            return tensor;
        });
    }
}

void requireKernel(const std::string& name)
{
    const char* lacking = std::getenv("SIMULATED_GPU_LACKS");
    TORCH_CHECK_NOT_IMPLEMENTED(
        name.starts_with("aten::") && !name.ends_with("_for_cpu")
            && name.find("mkldnn") == name.npos && (lacking == nullptr || name != lacking),
        "Could not run '", name, "' with arguments from the 'CUDA' backend. It has these: [CPU].");
}

/// Keeps 10 bits of the mantissa.
at::Tensor asTf32(const at::Tensor& factor)
{
    return factor.scalar_type() == at::kFloat
        ? factor.view(at::kInt).bitwise_and(-(1 << 13)).view(at::kFloat)
        : factor;
}

Stack computeOnHost(const OperatorHandle& op, const Stack& arguments)
{
    const c10::impl::ExcludeDispatchKeyGuard plain(
        c10::autograd_dispatch_keyset_with_ADInplaceOrView);
    const std::string& name = op.schema().name();
    Stack host = c10::fmap(arguments, [](const IValue& value) {
        return value.isDevice() ? IValue(at::Device(at::kCPU)) : mapped(value, hostView);
    });
    if ((name == "aten::convolution" || name.starts_with("aten::cudnn_conv"))
        && at::globalContext().allowTF32CuDNN())
        host[1] = mapped(host[1], asTf32);
    if (name == "aten::addmm" && at::globalContext().allowTF32CuBLAS())
        host[2] = mapped(host[2], asTf32);
    if (name.starts_with("aten::cudnn_conv")) {
        const auto rest = host.end() - 5;
        at::Tensor sum = at::conv2d(host[0].toTensor(), host[1].toTensor(),
                                    rest[0].toOptional<at::Tensor>(), rest[1].toIntVector(),
                                    rest[2].toIntVector(), rest[3].toIntVector(), rest[4].toInt());
        count("fused_convolutions");
        return {(name.ends_with("add_relu") ? sum.add(host[2].toTensor()) : sum).relu()};
    }
    Stack results = host;
    try {
        op.callBoxed(results);
    } catch (const c10::IndexError&) {
        count("device_asserts");
        throw;
    }
    for (size_t i = 0; i < host.size(); ++i) {
        if (host[i].isTensor() && isOnDevice(arguments[i].toTensor())
            && host[i].toTensor().sizes() != arguments[i].toTensor().sizes())
            hostView(arguments[i].toTensor().resize_(host[i].toTensor().sizes()))
                .copy_(host[i].toTensor());
    }
    return results;
}

/// Makes the device's `results` on the first call, and writes into them on a replay.
void compute(const OperatorHandle& op, const Stack& arguments, Stack& results)
{
    const Stack host = computeOnHost(op, arguments);
    const auto& formals = op.schema().arguments();
    for (size_t i = 0; i < host.size(); ++i) {
        const c10::AliasInfo* alias = op.schema().returns()[i].alias_info();
        if (i < results.size()) {
            if (alias == nullptr && host[i].isTensor() && host[i].toTensor().defined())
                hostView(results[i].toTensor()).copy_(host[i].toTensor());
        } else if (alias != nullptr) {
            const auto same = std::ranges::find_if(formals, [&](const c10::Argument& formal) {
                return formal.alias_info() != nullptr && *formal.alias_info() == *alias;
            });
            results.push_back(arguments.at(same - formals.begin()));
        } else {
            results.push_back(mapped(host[i], [](const at::Tensor& value) {
                at::Tensor copy = at::empty_like(value, value.options().device(device));
                hostView(copy).copy_(value);
                return copy;
            }));
        }
    }
}

void anyOperator(const OperatorHandle& op, Stack* stack)
{
    const std::string& name = op.schema().name();
    const auto& returns = op.schema().returns();
    const bool isView = !returns.empty() && returns[0].alias_info() != nullptr
        && !returns[0].alias_info()->isWrite();
    if (isView || name == "aten::resize_" || name == "aten::set_") { // which only describe memory
        op.redispatchBoxed(c10::DispatchKeySet(c10::DispatchKey::CPU), stack);
        return;
    }
    const Stack arguments = popArguments(op, stack);
    requireKernel(name);
    requireOneDevice(op, arguments);
    const auto results = std::make_shared<Stack>();
    launch([op, arguments, results] { compute(op, arguments, *results); });
    const bool readsFiller = name == "aten::masked_fill_" && arguments[2].isTensor()
        && isOnDevice(arguments[2].toTensor());
    if (readsFiller || op.hasTag(at::Tag::data_dependent_output)
        || (op.hasTag(at::Tag::dynamic_output_shape) && name != "aten::index"))
        drain();
    if (name.find("conv") != name.npos) {
        count("tuned_convolutions", at::globalContext().benchmarkCuDNN() ? 1 : 0);
        count("channels_last_convolutions", arguments[0].toTensor().is_contiguous() ? 0 : 1);
    }
    stack->insert(stack->end(), results->begin(), results->end());
}

at::Tensor copyFrom(const at::Tensor& source, const at::Tensor& target, bool isNonBlocking)
{
    const auto copy = [target](const at::Tensor& from) {
        return [target, from] {
            const c10::impl::ExcludeDispatchKeyGuard plain(
                c10::autograd_dispatch_keyset_with_ADInplaceOrView);
            hostView(target).copy_(hostView(from));
        };
    };
    if (isOnDevice(source) == isOnDevice(target) || InsideKernel::depth > 0) {
        launch(copy(source));
        return target;
    }
    const bool isUpload = isOnDevice(target);
    const bool isStaged = isPinned((isUpload ? source : target).const_data_ptr());
    if (isUpload)
        count(isStaged ? "staged_bytes" : "unstaged_bytes", int64_t(source.nbytes()));
    if (!isNonBlocking || !isStaged) {
        drain();
        copy(source)();
    } else if (isUpload) {
        queueUpload(copy(source));
    } else {
        launch([&] { queueDownload(copy(hostView(source).clone())); });
    }
    return target;
}

/// CUDA's kernels give [batch, head, token, channel] as a view of [batch, token, head, channel].
void attention(const OperatorHandle& op, Stack* stack)
{
    op.callBoxedForDispatchKey(c10::DispatchKey::CompositeImplicitAutograd, *stack);
    if (const at::Tensor output = stack->back().toTensor(); output.dim() == 4)
        stack->back() = output.transpose(1, 2).contiguous().transpose(1, 2);
}

/// cuDNN runs all layers as one kernel, and keeps nothing for a backward pass in eval mode.
void recurrentLayers(const OperatorHandle& op, Stack* stack)
{
    Stack arguments = popArguments(op, stack);
    requireOneDevice(op, arguments);
    const bool trains = arguments.at(op.schema().argumentIndexWithName("train").value()).toBool();
    const InsideKernel inside;
    Stack results =
        c10::fmap(arguments, [](const IValue& value) { return mapped(value, &at::Tensor::cpu); });
    op.callBoxed(results);
    for (const IValue& result : results) {
        if (result.toTensor().requires_grad())
            result.toTensor().register_hook([trains](const at::Tensor&) {
                TORCH_CHECK(trains, "cudnn RNN backward can only be called in training mode");
            });
        stack->emplace_back(result.toTensor().to(device));
    }
}

void inReducedPrecision(const OperatorHandle& op, Stack* stack)
{
    const c10::impl::ExcludeDispatchKeyGuard once(c10::DispatchKey::AutocastPrivateUse1);
    for (const IValue& argument : popArguments(op, stack)) {
        stack->push_back(mapped(argument, [](const at::Tensor& tensor) {
            return tensor.is_floating_point()
                ? tensor.to(at::autocast::get_autocast_dtype(at::kPrivateUse1))
                : tensor;
        }));
    }
    op.callBoxed(stack);
}

at::Tensor empty(at::IntArrayRef sizes, std::optional<at::ScalarType> type,
                 std::optional<at::Layout> /*layout*/, std::optional<at::Device> /*device*/,
                 std::optional<bool> /*pins*/, std::optional<at::MemoryFormat> format)
{
    return at::detail::empty_generic(sizes, deviceAllocator(),
                                     c10::DispatchKeySet(c10::DispatchKey::PrivateUse1),
                                     c10::dtype_or_default(type), format);
}

at::Tensor emptyStrided(at::IntArrayRef sizes, at::IntArrayRef strides,
                        std::optional<at::ScalarType> type, std::optional<at::Layout> /*layout*/,
                        std::optional<at::Device> /*device*/, std::optional<bool> /*pins*/)
{
    return at::detail::empty_strided_generic(sizes, strides, deviceAllocator(),
                                             c10::DispatchKeySet(c10::DispatchKey::PrivateUse1),
                                             c10::dtype_or_default(type));
}

void addWholeKernels(torch::Library& library)
{
    library.impl("scaled_dot_product_attention",
                 torch::CppFunction::makeFromBoxedFunction<attention>());
    for (const char* name : {"lstm.input", "gru.input"})
        library.impl(name, torch::CppFunction::makeFromBoxedFunction<recurrentLayers>());
}

} // namespace

TORCH_LIBRARY_IMPL(_, PrivateUse1, library)
{
    library.fallback(torch::CppFunction::makeFromBoxedFunction<anyOperator>());
}

TORCH_LIBRARY_IMPL(aten, PrivateUse1, library)
{
    library.impl("empty.memory_format", empty);
    library.impl("empty_strided", emptyStrided);
    library.impl("_copy_from", copyFrom);
    // PyTorch's own kernels for these would look for a backend's.
    for (const char* name : {"convolution", "_convolution", "convolution_backward"})
        library.impl(name, torch::CppFunction::makeFromBoxedFunction<anyOperator>());
    addWholeKernels(library);
}

TORCH_LIBRARY_IMPL(aten, AutogradPrivateUse1, library)
{
    addWholeKernels(library);
}

TORCH_LIBRARY_IMPL(_, AutocastPrivateUse1, library)
{
    library.fallback(torch::CppFunction::makeFallthrough());
}

TORCH_LIBRARY_IMPL(aten, AutocastPrivateUse1, library)
{
    for (const char* name :
         {"conv2d", "_convolution", "linear", "matmul", "scaled_dot_product_attention"})
        library.impl(name, torch::CppFunction::makeFromBoxedFunction<inReducedPrecision>());
}

} // namespace simulated
