#pragma once

// Private to the engine: this header includes Torch.

#include "model/base/mapped_file.h"
#include "model/base/zip_reader.h"
#include "model/formats/pickle/value.h"
#include "model/formats/weights/storage.h"

#include <unordered_map>

namespace moduscope::weights {

/// A pickle together with the raw storages that its tensors refer to.
struct Container {
    Bytes pickleBytes;
    pickle::Heap heap;
    const pickle::Value* root = nullptr;
    /// By the key in a persistent id.
    std::unordered_map<std::string, Bytes> storages;
    /// The tar form describes its tensors outside the pickle, which refers to them by key.
    std::unordered_map<std::string, at::Tensor> tensors;
    bool bigEndian = false;
};

/// The element type of a storage class such as "torch.FloatStorage".
at::ScalarType storageType(const pickle::Value& storageClass);
/// A key as text, whether the pickle has it as text or as a number.
std::string keyText(const pickle::Value& key);

/// Reads `<name>.pkl` and the storages in `<name>/`. Those stored without compression stay in
/// `file`, which learns their checksums. Without a file all are copied.
Container readZipContainer(const ZipReader& archive, const std::string& name,
                           const std::shared_ptr<MappedFile>& file, const Progress& progress);

/// Whether a file that starts like this is a pickle, or the tar form of torch.save.
bool looksLikeLegacy(std::string_view start);
/// Reads what torch.save wrote before PyTorch 1.6, or a plain pickle.
Container readLegacyContainer(const Bytes& file);

} // namespace moduscope::weights
