#include "model/eval/engine/memory.h"

#include "model/runtime/run_support.h"

#include <algorithm>

namespace moduscope::ir {
namespace {

void forEachPiece(Memory& memory, const std::function<void(KeyedValues&)>& visit)
{
    for (std::vector<KeptBatch>& chunk : memory.chunks) {
        for (KeptBatch& batch : chunk)
            std::ranges::for_each(batch.pieces, visit);
    }
}

} // namespace

void Memory::holdTensorsOf(const Graph& graph)
{
    for (const Value& value : graph.values) {
        if (!value.constant || !value.isMutable)
            continue;
        for (const NamedTensor& tensor : tensorsIn(*value.constant))
            tensors.try_emplace(tensor.value.torch().unsafeGetTensorImpl(),
                                tensor.value.torch().getIntrusivePtr());
    }
}

bool Memory::reserve(int64_t more, int64_t budget)
{
    if (bytes.fetch_add(more) + more <= budget)
        return true;
    bytes -= more;
    return false;
}

void Memory::makeRoom(const Graph& graph, const std::unordered_set<Key>& wanted, int64_t pieces,
                      int64_t budget)
{
    std::unordered_map<Key, int64_t> held;
    forEachPiece(*this, [&](const KeyedValues& values) {
        for (const auto& [key, value] : values)
            held[key] += bytesOf(value);
    });
    int64_t excess = bytes - budget;
    for (const Key key : wanted) {
        excess += std::max<int64_t>(0, measures.at(key).bytes * pieces - held[key]);
        held.erase(key);
    }
    std::unordered_set<Key> present;
    for (const Value& value : graph.values)
        present.insert(value.key);
    std::vector<std::pair<Key, int64_t>> spare(held.begin(), held.end());
    std::ranges::sort(spare, {}, [&](const auto& entry) {
        return std::pair(present.contains(entry.first), -entry.second);
    });
    for (size_t i = 0; i < spare.size() && excess > 0; ++i) {
        forEachPiece(*this, [&](KeyedValues& values) { values.erase(spare[i].first); });
        excess -= spare[i].second;
        bytes -= spare[i].second;
    }
}

bool Memory::evict()
{
    const std::scoped_lock lock(mutex);
    bool hadAny = false;
    forEachPiece(
        *this, [&](KeyedValues& values) { hadAny = !std::exchange(values, {}).empty() || hadAny; });
    recount();
    return hadAny;
}

void Memory::recount()
{
    bytes = 0;
    for (const std::vector<KeptBatch>& chunk : chunks) {
        for (const KeptBatch& kept : chunk)
            bytes += kept.batch.labels.byteCount();
    }
    forEachPiece(*this, [&](const KeyedValues& values) {
        for (const auto& entry : values)
            bytes += bytesOf(entry.second);
    });
}

} // namespace moduscope::ir
