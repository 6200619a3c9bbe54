#include "model/formats/weights/pickled_items.h"
#include "model/formats/weights/readers.h"

namespace moduscope::weights {

Item readCheckpoint(const std::filesystem::path& path, const ZipReader* archive, Origin& origin,
                    const Progress& progress)
{
    const auto file = std::make_shared<MappedFile>(path);
    origin.format = Format::Checkpoint;
    origin.files.push_back(file);
    return itemsOf(archive != nullptr ? readZipContainer(*archive, "data", file, progress)
                                      : readLegacyContainer({file->bytes(), file}),
                   origin.warnings, progress);
}

} // namespace moduscope::weights
