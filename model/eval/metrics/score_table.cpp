#include "model/eval/metrics/score_table.h"

#include "model/base/error.h"

#include <unistd.h>

#include <algorithm>
#include <system_error>

namespace moduscope {

ScoreTable::ScoreTable(int64_t classes, int64_t stride)
    : m_classes(classes)
    , m_stride(stride)
    , m_blockRows(std::max<int64_t>(1, (int64_t{1} << 20) / classes))
{
}

void ScoreTable::add(int64_t truth, std::span<const float> probabilities)
{
    if (std::ssize(m_truths) * m_classes > mostValues)
        fail("the scores would take over ", bytesText(mostValues * int64_t(sizeof(float))));
    m_truths.push_back(int32_t(truth));
    m_recent.insert(m_recent.end(), probabilities.begin(), probabilities.end());
    if (std::ssize(m_recent) == m_blockRows * m_classes)
        storeBlock();
}

void ScoreTable::storeBlock()
{
    std::vector<float> block(m_recent.size());
    for (int64_t i = 0; i < std::ssize(block); ++i)
        block[i] = m_recent[i % m_blockRows * m_classes + i / m_blockRows];
    if (std::FILE* file = m_file ? nullptr : std::tmpfile())
        m_file.reset(file, std::fclose);
    if (!m_file
        || std::fwrite(block.data(), sizeof(float), block.size(), m_file.get()) != block.size()
        || std::fflush(m_file.get()) != 0)
        fail("the scores cannot be written to a temporary file: ", causeOf(errno));
    m_recent.clear();
}

std::vector<float> ScoreTable::column(int64_t classId) const
{
    const int64_t blocks = std::ssize(m_truths) / m_blockRows;
    const auto bytes = ssize_t(m_blockRows * sizeof(float));
    std::vector<float> values(blocks * m_blockRows);
    for (int64_t block = 0; block < blocks; ++block) {
        if (pread(fileno(m_file.get()), &values[block * m_blockRows], bytes,
                  (block * m_classes + classId) * bytes)
            != bytes)
            fail("the scores cannot be read back from their temporary file");
    }
    for (int64_t i = classId; i < std::ssize(m_recent); i += m_classes)
        values.push_back(m_recent[i]);
    return values;
}

std::vector<float> ScoreTable::row(int64_t index) const
{
    const auto [block, place] = std::div(index, m_blockRows);
    if (block == std::ssize(m_truths) / m_blockRows)
        return {m_recent.begin() + place * m_classes, m_recent.begin() + (place + 1) * m_classes};
    std::vector<float> values(m_classes);
    constexpr auto bytes = ssize_t(sizeof(float));
    for (int64_t id = 0; id < m_classes; ++id) {
        if (pread(fileno(m_file.get()), &values[id], bytes,
                  ((block * m_classes + id) * m_blockRows + place) * bytes)
            != bytes)
            fail("the scores cannot be read back from their temporary file");
    }
    return values;
}

std::shared_ptr<ScoreTable> ScoreTable::reordered(const std::vector<size_t>& rows) const
{
    std::vector<float> all;
    for (int64_t block = 0; std::ssize(all) < std::ssize(m_truths) * m_classes; ++block)
        std::ranges::copy(rowsOfBlock(block), std::back_inserter(all));
    auto table = std::make_shared<ScoreTable>(m_classes, m_stride);
    for (const size_t index : rows)
        table->add(m_truths[index], std::span(all).subspan(index * m_classes, m_classes));
    return table;
}

std::shared_ptr<const ScoreTable> ScoreTable::withTruths(std::vector<int32_t> truths) const
{
    auto table = std::make_shared<ScoreTable>(*this);
    table->m_truths = std::move(truths);
    return table;
}

std::vector<float> ScoreTable::rowsOfBlock(int64_t index) const
{
    if (const int64_t blocks = std::ssize(m_truths) / m_blockRows; index >= blocks)
        return index == blocks ? m_recent : std::vector<float>();
    std::vector<float> block(m_blockRows * m_classes);
    const auto bytes = ssize_t(block.size() * sizeof(float));
    if (pread(fileno(m_file.get()), block.data(), bytes, index * bytes) != bytes)
        fail("the scores cannot be read back from their temporary file");
    std::vector<float> rows(block.size());
    for (int64_t i = 0; i < std::ssize(block); ++i)
        rows[i % m_blockRows * m_classes + i / m_blockRows] = block[i];
    return rows;
}

} // namespace moduscope
