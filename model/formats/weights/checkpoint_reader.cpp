#include "model/formats/weights/pickled_items.h"
#include "model/formats/weights/readers.h"

namespace moduscope::weights {

Item readCheckpoint(const ModelFile& source, Origin& origin, const Progress& progress)
{
    const auto file = std::make_shared<MappedFile>(source.path);
    origin.format = Format::Checkpoint;
    origin.files.push_back(file);
    return itemsOf(source.archive ? readZipContainer(*source.archive, "data", file, progress)
                                  : readLegacyContainer({file->bytes(), file}),
                   origin.warnings, progress);
}

} // namespace moduscope::weights
