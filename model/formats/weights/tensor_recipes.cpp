#include "model/formats/weights/tensor_recipes.h"

#include "model/core/torch_types.h"
#include "model/formats/weights/numpy_recipes.h"

#include <ATen/ops/_make_per_channel_quantized_tensor.h>
#include <ATen/ops/_make_per_tensor_quantized_tensor.h>
#include <ATen/ops/_sparse_compressed_tensor_unsafe.h>
#include <ATen/ops/_sparse_coo_tensor_unsafe.h>
#include <ATen/ops/_validate_sparse_compressed_tensor_args.h>
#include <ATen/ops/_validate_sparse_coo_tensor_args.h>
#include <ATen/ops/tensor.h>

namespace moduscope::weights {
namespace {

using pickle::Value;

std::pair<Bytes, at::ScalarType> storageIn(const Container& container, const Value& reference)
{
    if (reference.kind != Value::Kind::Persistent)
        fail("expected a storage, not ", pickle::repr(reference, 60));
    const Value& id = *reference.arguments; // 'storage', class, key, device, length, view
    const at::ScalarType type = storageType(id.at(1));
    const auto found = container.storages.find(keyText(id.at(2)));
    if (found == container.storages.end())
        fail("the archive is incomplete: it has no values for it");
    Bytes bytes = found->second;
    if (id.items.size() > 5 && id.at(5).kind == Value::Kind::Tuple) { // key, offset, length
        const uint64_t start = uint64_t(id.at(5).at(1).toInteger()) * c10::elementSize(type);
        bytes.view.remove_prefix(std::min(start, bytes.view.size()));
    }
    return {bytes, type};
}

const at::Tensor& valuesOf(const Item& item)
{
    if (item.kind != Item::Kind::Tensor)
        fail("a part of it has no values");
    if (const at::Tensor& part = item.tensor.value.torch();
        part.layout() != at::kStrided || part.is_quantized())
        fail("a part of it is not a plain tensor");
    return item.tensor.value.torch();
}

Item asParameter(Item item, bool requiresGrad)
{
    item.kindIsKnown = item.tensor.isRecorded = true;
    item.tensor.requiresGrad = requiresGrad;
    return item;
}

/// A plain tensor's flag says nothing when it is off, since state_dict() turns it off.
Item withFlag(const at::Tensor& tensor, bool requiresGrad)
{
    Item item = Item::bare({}, Tensor(tensor));
    item.tensor.isRecorded = requiresGrad;
    return item;
}

} // namespace

at::ScalarType storageType(const Value& storageClass)
{
    std::string_view name = lastComponent(storageClass.text);
    if (name == "UntypedStorage" || name == "_UntypedStorage")
        return at::kByte;
    for (int code = 0; name.ends_with("Storage") && code < int(at::ScalarType::Undefined); ++code) {
        if (name.substr(0, name.rfind("Storage")) == c10::toString(at::ScalarType(code)))
            return at::ScalarType(code);
    }
    fail("unknown kind of storage ", pickle::repr(storageClass, 60));
}

std::string keyText(const Value& key)
{
    return key.kind == Value::Kind::Text ? std::string(key.text) : pickle::repr(key);
}

TensorRecipes::TensorRecipes(const Container& container)
    : m_container(container)
{
    m_copies.raise(limit::compression * std::ssize(container.pickleBytes.view));
    for (const auto& storage : container.storages)
        m_copies.raise(limit::compression * std::ssize(storage.second.view));
}

void TensorRecipes::countCopy(const at::Tensor& tensor)
{
    m_copies.spend(tensor.numel() * tensor.element_size());
}

std::optional<Item> TensorRecipes::read(const Value& value)
{
    return readCall(value, 0);
}

Item TensorRecipes::readInner(const Value& value, int depth)
{
    constexpr int deepestWrapping = 8;
    std::optional<Item> item = depth < deepestWrapping ? readCall(value, depth + 1) : std::nullopt;
    return item ? std::move(*item) : Item::plain({}, pickle::repr(value));
}

std::optional<Item> TensorRecipes::readCall(const Value& call, int depth)
{
    if (call.kind == Value::Kind::Persistent) {
        const auto found = m_container.tensors.find(keyText(*call.arguments));
        if (found != m_container.tensors.end())
            return Item::bare({}, Tensor(found->second));
    }
    if (call.kind != Value::Kind::Object)
        return std::nullopt;
    if (!call.text.starts_with("torch."))
        return readNumpy(call, m_container.pickleBytes, m_copies);

    const std::string_view name = lastComponent(call.text);
    const auto flagAt = [&](size_t index) {
        return index < call.argumentCount() && call.argument(index).integer != 0;
    };
    if (name == "_rebuild_tensor" || name == "_rebuild_tensor_v2")
        return withFlag(strided(call), flagAt(4));
    if (name == "_rebuild_tensor_v3")
        return withFlag(strided(call, dtypeNamed(lastComponent(call.argument(6).text))), flagAt(4));
    if (name == "_rebuild_qtensor")
        return withFlag(quantised(call, depth), false);
    if (name == "_rebuild_sparse_tensor")
        return withFlag(sparse(call, depth), false);
    if (name.starts_with("_rebuild_parameter") || (name == "Parameter" && call.argumentCount() > 0))
        return asParameter(readInner(call.argument(0), depth),
                           call.argumentCount() == 1 || flagAt(1));
    if (name == "Parameter" && call.state != nullptr) // PyTorch 0.1: data, gradient, hooks, flag
        return asParameter(readInner(call.state->at(0), depth), call.state->at(3).integer != 0);
    if (name.starts_with("_rebuild_device_tensor_from"))
        return readInner(call.argument(0), depth);
    if (name == "_rebuild_from_type"
        || name == "_rebuild_from_type_v2") { // function, class, arguments
        const Value inner{.kind = Value::Kind::Object,
                          .text = call.argument(0).text,
                          .arguments = &call.argument(2)};
        if (inner.text.ends_with("_rebuild_wrapper_subclass"))
            return std::nullopt; // its tensors are among its attributes
        return readInner(inner, depth);
    }
    if (name == "_rebuild_meta_tensor_no_storage") {
        ++m_valueless;
        return Item::plain(
            {}, concat("a meta tensor of shape ", shapeText(call.argument(1).toIntegers())));
    }
    return std::nullopt;
}

std::pair<Bytes, at::ScalarType> TensorRecipes::storageOf(const Value& reference)
{
    if (!reference.isCallOf("torch.storage._load_from_bytes"))
        return storageIn(m_container, reference);
    // In a plain pickle each storage is a little legacy checkpoint.
    const std::string_view bytes = reference.argument(0).text;
    if (!m_converted.contains(bytes.data())) {
        m_copies.spend(std::ssize(bytes));
        const Container inner = readLegacyContainer(Bytes::holding(std::string(bytes)));
        m_converted[bytes.data()] = storageIn(inner, *inner.root);
    }
    return m_converted[bytes.data()];
}

at::Tensor TensorRecipes::strided(const Value& call, std::optional<at::ScalarType> type)
{
    auto [bytes, stored] = storageOf(call.argument(0));
    const at::ScalarType element = at::toUnderlying(type.value_or(stored));
    if (m_container.bigEndian) {
        if (!m_converted.contains(bytes.view.data())) {
            m_copies.spend(std::ssize(bytes.view));
            m_converted[bytes.view.data()] = {byteSwapped(bytes, element), element};
        }
        bytes = m_converted[bytes.view.data()].first;
    }
    if (needsAlignedCopy(bytes, element))
        m_copies.spend(std::ssize(bytes.view));
    at::Tensor tensor = viewOf(bytes, element, call.argument(2).toIntegers(),
                               call.argument(3).toIntegers(), call.argument(1).toInteger());
    const Value& pending = *call.arguments->items.back();
    const auto isSet = [&](std::string_view name) {
        const Value* flag = pending.find(name);
        return flag != nullptr && flag->integer != 0;
    };
    if (isSet("conj") || isSet("neg"))
        countCopy(tensor);
    if (isSet("conj"))
        tensor = tensor.conj().resolve_conj();
    return isSet("neg") ? tensor.neg() : tensor;
}

at::Tensor TensorRecipes::quantised(const Value& call, int depth)
{
    const Value& scheme = call.argument(4); // name, scale, zero point, axis
    const at::Tensor integers = strided(call);
    countCopy(integers);
    if (lastComponent(scheme.at(0).text).starts_with("per_tensor"))
        return at::_make_per_tensor_quantized_tensor(integers, scheme.at(1).real,
                                                     scheme.at(2).toInteger());
    return at::_make_per_channel_quantized_tensor(
        integers, valuesOf(readInner(scheme.at(1), depth)),
        valuesOf(readInner(scheme.at(2), depth)), scheme.at(3).toInteger());
}

at::Tensor TensorRecipes::sparse(const Value& call, int depth)
{
    const std::string layout = pickle::repr(call.argument(0));
    const Value& parts = call.argument(1);
    // Copies, as the indices are checked only once and the file could change.
    const auto part = [&](size_t index) {
        const at::Tensor values = valuesOf(readInner(parts.at(index), depth));
        countCopy(values);
        return values.clone();
    };
    if (layout.find("sparse_coo") != std::string::npos) {
        const at::Tensor indices = part(0);
        const at::Tensor values = part(1);
        const Shape sizes = parts.at(2).toIntegers();
        at::_validate_sparse_coo_tensor_args(indices, values, sizes);
        return at::_sparse_coo_tensor_unsafe(indices, values, sizes,
                                             values.options().layout(at::kSparse));
    }
    const auto has = [&](const char* name) { return layout.find(name) != std::string::npos; };
    const at::Layout kind = has("_csr") ? at::kSparseCsr
        : has("_csc")                   ? at::kSparseCsc
        : has("_bsr")                   ? at::kSparseBsr
                                        : at::kSparseBsc;
    const std::array tensors = {part(0), part(1), part(2)};
    const Shape sizes = parts.at(3).toIntegers();
    at::_validate_sparse_compressed_tensor_args(tensors[0], tensors[1], tensors[2], sizes, kind);
    return at::_sparse_compressed_tensor_unsafe(tensors[0], tensors[1], tensors[2], sizes,
                                                tensors[2].options().layout(kind));
}

} // namespace moduscope::weights
