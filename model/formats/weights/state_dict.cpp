#include "model/formats/weights/state_dict.h"

#include "model/base/mapped_file.h"
#include "model/core/torch_types.h"
#include "model/formats/pickle/pickler.h"

#include <c10/util/strides.h>
#include <caffe2/serialize/inline_container.h>

namespace moduscope::weights {
namespace {

using pickle::Opcode;
using pickle::Pickler;

/// Types from before FP8 have storage classes, which every version of PyTorch reads.
bool hasStorageClass(at::ScalarType type)
{
    return type <= at::kBFloat16 && type != at::kComplexHalf;
}

void pickleTensor(const at::Tensor& tensor, const std::string& key, Pickler& pickler)
{
    const at::ScalarType type = tensor.scalar_type();
    const bool isTyped = hasStorageClass(type);
    pickler.global("torch._utils", isTyped ? "_rebuild_tensor_v2" : "_rebuild_tensor_v3")
        .put(Opcode::Mark);

    pickler.put(Opcode::Mark).text("storage");
    if (isTyped)
        pickler.global("torch", concat(c10::toString(type), "Storage"));
    else
        pickler.global("torch.storage", "UntypedStorage");
    pickler.text(key).text("cpu").integer(tensor.numel() * (isTyped ? 1 : tensor.element_size()));
    pickler.put(Opcode::Tuple).put(Opcode::BinPersistentId);

    const auto strides = c10::contiguous_strides(tensor.sizes());
    pickler.integer(0).integers(tensor.sizes().vec()).integers({strides.begin(), strides.end()});
    pickler.boolean(false).orderedDict();
    if (!isTyped)
        pickler.global("torch", dtypeName(type));
    pickler.put(Opcode::Tuple).put(Opcode::Reduce);
}

void pickleAttributes(const Origin& origin, const std::string& annotations, Pickler& pickler)
{
    pickler.put(Opcode::EmptyDict).text("_moduscope").text(annotations).put(Opcode::SetItem);
    if (!origin.moduleVersions.empty()) {
        pickler.text("_metadata").orderedDict();
        for (const auto& [path, version] : origin.moduleVersions) {
            pickler.text(path).put(Opcode::EmptyDict).text("version").integer(version);
            pickler.put(Opcode::SetItem).put(Opcode::SetItem);
        }
        pickler.put(Opcode::SetItem);
    }
    pickler.put(Opcode::Build);
}

} // namespace

NamedTensors stateDictOf(const Network& network, Strings& warnings)
{
    NamedTensors tensors;
    std::unordered_map<TensorId, Tensor> converted;
    Strings convertedNames;
    for (const Outline::TensorName& name : network.outline().tensorNames()) {
        const TensorEntry& entry = network.tensor(name.tensor);
        if (!entry.persistent)
            continue;
        tensors.push_back({name.name, entry.value});
        const at::Tensor& value = entry.value.torch();
        if (value.is_quantized() || value.layout() != at::kStrided) {
            Tensor& plain = converted[name.tensor];
            if (!plain.defined())
                plain = Tensor(value.is_quantized() ? value.dequantize() : packed(value));
            tensors.back().value = plain;
            convertedNames.push_back(name.name);
        }
    }
    if (!convertedNames.empty())
        warnings.push_back(concat("Quantised and sparse tensors were written as plain ones: ",
                                  abridged(convertedNames, 3), '.'));
    return tensors;
}

void writeCheckpoint(const NamedTensors& tensors, const Origin& origin,
                     const std::string& annotations, std::ostream& stream, const Progress& progress)
{
    caffe2::serialize::PyTorchStreamWriter writer([&](const void* bytes, size_t count) {
        stream.write(static_cast<const char*>(bytes), std::streamsize(count));
        return count;
    });
    Pickler pickler;
    pickler.orderedDict();
    std::unordered_map<const at::Tensor*, size_t> keys;
    std::vector<const at::Tensor*> storages;
    for (const auto& [name, value] : tensors) {
        const auto [key, isNew] = keys.emplace(&value.torch(), keys.size());
        if (isNew)
            storages.push_back(&value.torch());
        pickleTensor(value.torch(), std::to_string(key->second), pickler.text(name));
        pickler.put(Opcode::SetItem);
    }
    pickleAttributes(origin, annotations, pickler);

    const std::string& bytes = pickler.finish();
    const std::string_view byteOrder = "little";
    writer.writeRecord("data.pkl", bytes.data(), bytes.size());
    writer.writeRecord("byteorder", byteOrder.data(), byteOrder.size());
    for (size_t key = 0; key < storages.size(); ++key) {
        progress.advance(int64_t(key), std::ssize(storages));
        const at::Tensor values = packed(*storages[key]);
        writer.writeRecord(concat("data/", key), values.const_data_ptr(), values.nbytes());
        MappedFile::release(values.const_data_ptr(), values.nbytes());
    }
    writer.writeEndOfFile();
}

} // namespace moduscope::weights
