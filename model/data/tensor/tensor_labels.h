#pragma once

#include "model/data/labels/class_mapping.h"
#include "model/data/labels/tags.h"
#include "model/formats/arrays/tensor_file.h"

namespace moduscope {

/// The labels of a tensor file, which has a row for each sample. One thread at a time.
class TensorLabels {
public:
    /// Reads them all once, a piece at a time. With `mayBeOneHot`, rows that each have a single 1
    /// among zeros stand for its position.
    TensorLabels(StoredTensor stored, bool mayBeOneHot, const DataRequest& request);

    /// Where each sample has one label: the index of its entry in `mapping().ids`. Otherwise empty.
    const std::vector<int64_t>& entries() const { return m_entryOfSample; }
    const ClassMapping& mapping() const { return m_mapping; }
    /// Class ids as int64, in the stored shape.
    Tensor readRows(int64_t first, int64_t count) const;

private:
    StoredTensor m_stored;
    std::unordered_map<double, int64_t> m_entryOfValue;
    std::vector<int64_t> m_entryOfSample;
    ClassMapping m_mapping;
};

/// The rows of a matrix of 0 and 1. Nothing if it has another value, unless the request asks for
/// tags, which makes that an error.
std::optional<TagTable> multiHotTags(const StoredTensor& stored, const DataRequest& request);

} // namespace moduscope
