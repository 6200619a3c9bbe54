#pragma once

#include "model/data/dataset.h"

#include <future>

namespace moduscope {

/// Goes through a data set, reading each batch while the caller works on the one before.
class BatchReader {
public:
    /// A batch size of 0 chooses one for the device.
    BatchReader(const Dataset& data, int64_t batchSize, const Device& device);

    /// Nothing at the end. A batch may hold only unreadable samples.
    std::optional<Batch> next();

    /// How many samples next() has passed, and which of them it could not read.
    int64_t done() const { return m_done; }
    const Strings& unreadable() const { return m_unreadable; }

private:
    void request(int64_t count);

    const Dataset& m_data;
    int64_t m_batchSize;
    int64_t m_done = 0;
    Strings m_unreadable;
    std::future<Batch> m_next;
};

int64_t chooseBatchSize(const Dataset& data, const Device& device);

/// Says what was skipped. Throws Error if that is all `samples`.
void reportUnreadable(const Strings& unreadable, int64_t samples, Strings& warnings);

} // namespace moduscope
