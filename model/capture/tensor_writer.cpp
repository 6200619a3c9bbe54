#include "model/capture/tensor_writer.h"

#include "model/base/atomic_file.h"
#include "model/core/torch_types.h"
#include "model/formats/arrays/safetensors.h"

#include <ostream>

namespace moduscope {
namespace {

/// NumPy's letter for a kind of number; 0 if it has no such type.
char numpyKind(at::ScalarType type)
{
    if (type == at::kBool)
        return 'b';
    if (at::isIntegralType(type, /*includeBool=*/false))
        return at::isSignedType(type) ? 'i' : 'u';
    if (type == at::kHalf || type == at::kFloat || type == at::kDouble)
        return 'f';
    return type == at::kComplexFloat || type == at::kComplexDouble ? 'c' : 0;
}

void writeNpy(const at::Tensor& values, std::ostream& stream)
{
    constexpr std::string_view magic("\x93NUMPY\x01\x00", 8);
    constexpr size_t alignment = 64;
    std::string header = concat("{'descr': '<", numpyKind(values.scalar_type()),
                                values.element_size(), "', 'fortran_order': False, 'shape': (");
    for (const int64_t size : values.sizes())
        header += concat(size, ',');
    header += "), }";
    const size_t used = magic.size() + sizeof(uint16_t) + header.size() + 1;
    header.append((alignment - used % alignment) % alignment, ' ');
    header += '\n';
    stream << magic << char(header.size() & 0xff) << char(header.size() >> 8) << header;
    stream.write(static_cast<const char*>(values.const_data_ptr()),
                 std::streamsize(values.nbytes()));
}

} // namespace

Strings saveTensors(const NamedTensors& tensors, const std::filesystem::path& path,
                    const Progress& progress)
{
    const bool isNpy = lowercase(path.extension().string()) == ".npy";
    if (isNpy && tensors.size() != 1)
        fail(path.string(), ": an .npy file holds one tensor. Save several as .safetensors");

    Strings warnings;
    AtomicFile file(path);
    file.write([&](std::ostream& stream) {
        if (!isNpy) {
            writeSafetensors(tensors, stream, {}, progress);
            return;
        }
        const Tensor& tensor = tensors.front().value;
        at::Tensor values = tensor.torch();
        if (numpyKind(values.scalar_type()) == 0) {
            values = realValues(values).to(at::kFloat);
            warnings.push_back(
                concat("NumPy has no ", tensor.dtype(), ", so the file has float32."));
        }
        writeNpy(packed(values), stream);
    });
    file.commit();
    return warnings;
}

} // namespace moduscope
