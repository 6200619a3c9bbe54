#pragma once

#include <cstdint>
#include <cstdio>
#include <memory>
#include <span>
#include <vector>

namespace moduscope {

/// Every class's probability for each thing judged. Exact curves need them all, so they go to a
/// temporary file a block at a time, and memory stays flat. Once filled, threads may share it.
class ScoreTable {
public:
    static constexpr int64_t mostValues = int64_t{1} << 28;

    /// It holds one in `stride` of the things judged.
    ScoreTable(int64_t classes, int64_t stride);

    /// Throws Error when the table would be too large, or the file cannot be written.
    void add(int64_t truth, std::span<const float> probabilities);

    int64_t classes() const { return m_classes; }
    int64_t stride() const { return m_stride; }
    const std::vector<int32_t>& truths() const { return m_truths; }
    /// In the order of truths().
    std::vector<float> column(int64_t classId) const;
    std::vector<float> row(int64_t index) const;
    /// The next few megabytes of rows for each index from 0, and then nothing.
    std::vector<float> rowsOfBlock(int64_t index) const;

    /// The rows at those indices, in that order.
    std::shared_ptr<ScoreTable> reordered(const std::vector<size_t>& rows) const;
    /// The same scores, in the same file, for other labels.
    std::shared_ptr<const ScoreTable> withTruths(std::vector<int32_t> truths) const;

private:
    void storeBlock();

    int64_t m_classes;
    int64_t m_stride;
    int64_t m_blockRows;
    std::vector<int32_t> m_truths;
    /// The rows that are not in the file yet. There, a block lies class by class.
    std::vector<float> m_recent;
    std::shared_ptr<std::FILE> m_file;
};

} // namespace moduscope
