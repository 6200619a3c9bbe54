#include "model/base/mapped_file.h"
#include "model/core/torch_types.h"
#include "model/formats/annotations.h"
#include "model/formats/arrays/safetensors.h"
#include "model/formats/weights/readers.h"
#include "model/formats/weights/storage.h"

namespace moduscope::weights {

Item readSafetensors(const ModelFile& source, Origin& origin, const Progress& /*progress*/)
{
    const auto file = std::make_shared<MappedFile>(source.path);
    SafetensorsHeader header = readSafetensorsHeader(source.path);
    origin.format = Format::Safetensors;
    origin.orderIsKnown = false;
    origin.files.push_back(file);

    Item root;
    Strings raw;
    std::ranges::sort(header.tensors, naturallyBefore, &SafetensorsHeader::Entry::name);
    for (const SafetensorsHeader::Entry& entry : header.tensors) {
        const Bytes bytes{file->bytes().substr(entry.offset, entry.size), file};
        root.add(
            Item::bare(entry.name, Tensor(viewOf(bytes, dtypeNamed(entry.dtype), entry.shape))));
        if (entry.isRaw)
            raw.push_back(entry.name);
    }
    if (!raw.empty()) {
        origin.warnings.push_back(
            concat("PyTorch has no 6-bit types, so these tensors are shown as their bytes: ",
                   abridged(raw, 3), '.'));
    }

    Item metadata{.name = "__metadata__"};
    for (const auto& [key, value] : header.metadata) {
        if (key == annotationsKey)
            root.annotations = value;
        else
            metadata.add(Item::plain(key, inQuotes(shortened(value, 2000))));
    }
    metadata.isIncidental = std::ranges::all_of(
        metadata.children, [](const Item& note) { return note.name == "format"; });
    root.add(std::move(metadata));
    return root;
}

} // namespace moduscope::weights
