#include "model/handoff/shard_writer.h"

#include "model/base/mapped_file.h"
#include "model/core/torch_types.h"
#include "model/formats/annotations.h"
#include "model/formats/arrays/safetensors.h"

#include <zlib.h>

namespace moduscope {
namespace {

/// It gives the memory back if the bytes lie in a mapped file.
uint64_t crcOf(std::string_view bytes)
{
    const uint64_t crc = crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
    MappedFile::release(bytes.data(), bytes.size());
    return crc;
}

} // namespace

void writeShard(AtomicFolder& folder, const std::string& name,
                const std::vector<PendingTensor>& tensors, const std::string& annotations,
                const Progress& progress)
{
    NamedTensors likes;
    std::map<std::string, const PendingTensor*> byName;
    for (const PendingTensor& tensor : tensors) {
        likes.push_back({tensor.name, tensor.like});
        byName[tensor.name] = &tensor;
    }
    std::map<std::string, std::string> metadata;
    if (!annotations.empty())
        metadata[std::string(annotationsKey)] = annotations;

    std::map<std::string, uint64_t> checksums;
    const std::filesystem::path written = folder.write(name, [&](std::ostream& stream) {
        for (const std::string& next : writeSafetensorsHeader(likes, stream, metadata)) {
            progress.advance(std::ssize(checksums), std::ssize(tensors));
            const PendingTensor& tensor = *byName.at(next);
            const at::Tensor values = packed((tensor.make ? tensor.make() : tensor.like).torch());
            const std::string_view bytes(static_cast<const char*>(values.const_data_ptr()),
                                         values.nbytes());
            stream << bytes;
            checksums[next] = crcOf(bytes);
        }
    });

    const MappedFile file(written);
    for (const SafetensorsHeader::Entry& entry : readSafetensorsHeader(written).tensors) {
        progress.throwIfCancelled();
        if (entry.shape != byName.at(entry.name)->like.shape()
            || crcOf(file.bytes().substr(entry.offset, entry.size)) != checksums.at(entry.name))
            fail("nothing was written, as the new file failed its check: ", entry.name,
                 " has other values");
    }
}

} // namespace moduscope
