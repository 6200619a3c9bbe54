#include "model/data/fingerprint.h"

#include "model/base/checksum.h"
#include "model/core/torch_types.h"

#include <unordered_map>

namespace moduscope {

std::string fingerprintOf(const Dataset& data, const Progress& progress)
{
    const int64_t count = std::min<int64_t>(64, data.size());
    Strings lines = {std::to_string(data.size())};
    for (int64_t index = 0; index < count; ++index)
        lines.push_back(data.sourceOf(index * data.size() / count));

    const std::vector<uint64_t>& digests = data.digests(progress);
    Checksum contents;
    contents.add({reinterpret_cast<const char*>(digests.data()), std::span(digests).size_bytes()});
    // By first appearance, since the ids depend on the model's class names.
    std::unordered_map<int64_t, size_t> ranks;
    Checksum labels;
    for (const int64_t label : data.labels())
        labels.add(std::to_string(ranks.try_emplace(label, ranks.size()).first->second) + ' ');
    labels.add(data.setsDigest());
    for (int64_t sample = 0; data.batchesHaveLabels() && sample < data.size(); ++sample) {
        progress.throwIfCancelled();
        addValues(data.readLabels({&sample, 1}).torch(), labels);
    }
    return concat(sha256OfBytes(join(lines, "\n")), ':', contents.text(), ':', labels.text());
}

} // namespace moduscope
