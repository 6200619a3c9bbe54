#pragma once

#include "model/base/progress.h"
#include "model/formats/arrays/tensor_file.h"

#include <map>

namespace moduscope {

struct SafetensorsHeader {
    struct Entry {
        std::string name;
        /// PyTorch's, in which two 4-bit values make one element.
        std::string dtype;
        Shape shape;
        /// In the file, in bytes.
        uint64_t offset = 0;
        uint64_t size = 0;
        /// PyTorch has no such type, so the tensor is a vector of its bytes.
        bool isRaw = false;
    };

    std::vector<Entry> tensors;
    std::map<std::string, std::string> metadata;
};

bool looksLikeSafetensors(std::string_view start);
/// Throws Error unless every tensor has bytes of its own within the file.
SafetensorsHeader readSafetensorsHeader(const std::filesystem::path& path);
TensorFile openSafetensors(const std::filesystem::path& path);
/// The start of a file for tensors of these dtypes and shapes. Returns the order in which their
/// bytes must follow.
Strings writeSafetensorsHeader(const NamedTensors& tensors, std::ostream& stream,
                               const std::map<std::string, std::string>& metadata = {});
void writeSafetensors(const NamedTensors& tensors, std::ostream& stream,
                      const std::map<std::string, std::string>& metadata = {},
                      const Progress& progress = {});

} // namespace moduscope
