#include "model/formats/pickle/unpickler.h"
#include "model/formats/weights/container.h"

#include <caffe2/serialize/inline_container.h>

namespace moduscope::weights {

Container readZipContainer(const ZipReader& archive, const std::string& name,
                           const std::shared_ptr<MappedFile>& file, const Progress& progress)
{
    Container container{Bytes::holding(archive.read(name + ".pkl"))};
    std::string_view unread = container.pickleBytes.view;
    container.root = &pickle::unpickle(unread, container.heap);
    container.bigEndian = archive.contains("byteorder") && archive.read("byteorder") == "big";

    // libzip does not tell where an entry's bytes are, and LibTorch's reader not how they are
    // stored.
    std::optional<caffe2::serialize::PyTorchStreamReader> locator;
    if (file && (archive.contains("version") || archive.contains(".data/version")))
        inContext("the archive cannot be read", [&] { locator.emplace(file->path().string()); });

    const std::string folder = name + '/';
    for (const std::string& entry : archive.names()) {
        progress.throwIfCancelled();
        if (!entry.starts_with(folder))
            continue;
        Bytes& storage = container.storages[entry.substr(folder.size())];
        const ZipReader::Status status = archive.status(entry);
        if (!locator || status.isCompressed) {
            storage = Bytes::holding(archive.read(entry));
            continue;
        }
        const size_t offset = locator->getRecordOffset(entry);
        if (offset > file->bytes().size() || status.size > file->bytes().size() - offset)
            fail("the archive is damaged: ", entry, " lies outside the file");
        storage = {file->bytes().substr(offset, status.size), file};
        if (status.checksum != 0)
            file->addChecksum({entry, storage.view, status.checksum});
    }
    return container;
}

} // namespace moduscope::weights
