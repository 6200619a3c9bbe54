#include "model/eval/metrics/assignment.h"

#include <map>
#include <queue>
#include <tuple>
#include <utility>

namespace moduscope {
namespace {

constexpr size_t none = SIZE_MAX;

/// The Hungarian method by shortest augmenting paths, over the cells that are not 0. Each row also
/// has a spare column of its own, numbered after the real ones, which stands for taking no cell.
class Solver {
public:
    explicit Solver(const ConfusionMatrix& matrix)
        : m_matrix(matrix)
        , m_size(matrix.size())
        , m_columnOfRow(m_size, none)
        , m_rowOfColumn(2 * m_size, none)
        , m_prices(2 * m_size)
    {
    }

    std::vector<size_t> solve() &&
    {
        for (size_t row = 0; row < m_size; ++row)
            assign(row);
        return std::move(m_columnOfRow);
    }

private:
    struct Path {
        int64_t length = 0;
        /// The row from which it reaches its column.
        size_t row = 0;
        bool isFinal = false;
    };

    /// The diagonal's bonus only breaks ties, since all bonuses together are less than one count.
    int64_t costOf(size_t row, size_t column) const
    {
        const int64_t count = column < m_size ? m_matrix.at(row, column) : 0;
        return m_prices[column] - count * int64_t(m_size + 1) - (row == column ? 1 : 0);
    }

    void assign(size_t start)
    {
        std::map<size_t, Path> paths;
        using Entry = std::tuple<int64_t, bool, size_t>;
        std::priority_queue<Entry, std::vector<Entry>, std::greater<>> queue;
        const auto leave = [&](size_t row, int64_t soFar) {
            const auto reach = [&](size_t column) {
                const Path path{soFar + costOf(row, column), row};
                const auto [known, isNew] = paths.try_emplace(column, path);
                if (isNew || (!known->second.isFinal && path.length < known->second.length)) {
                    known->second = path;
                    queue.emplace(path.length, m_rowOfColumn[column] != none, column);
                }
            };
            for (const Confusion& cell : m_matrix.cellsOf(row))
                reach(cell.column);
            reach(m_size + row);
        };
        leave(start, 0);
        size_t column = none;
        do {
            column = std::get<2>(queue.top());
            queue.pop();
            Path& path = paths.at(column);
            if (const size_t row = m_rowOfColumn[column];
                !std::exchange(path.isFinal, true) && row != none)
                leave(row, path.length - costOf(row, column));
        } while (m_rowOfColumn[column] != none);

        for (const auto& [reached, path] : paths)
            m_prices[reached] += path.isFinal ? paths.at(column).length - path.length : 0;
        while (column != none) {
            const size_t row = paths.at(column).row;
            m_rowOfColumn[column] = row;
            column = std::exchange(m_columnOfRow[row], column);
        }
    }

    const ConfusionMatrix& m_matrix;
    size_t m_size;
    std::vector<size_t> m_columnOfRow;
    std::vector<size_t> m_rowOfColumn;
    std::vector<int64_t> m_prices;
};

} // namespace

std::vector<size_t> bestAssignment(const ConfusionMatrix& matrix)
{
    std::vector<size_t> columns = Solver(matrix).solve();
    std::vector<size_t> rowOfColumn(columns.size(), none);
    for (size_t row = 0; row < columns.size(); ++row) {
        if (columns[row] < columns.size())
            rowOfColumn[columns[row]] = row;
    }
    // A row without a cell closes the chain that has taken its column, or else keeps that.
    for (size_t row = 0; row < columns.size(); ++row) {
        if (columns[row] < columns.size())
            continue;
        for (columns[row] = row; rowOfColumn[columns[row]] != none;)
            columns[row] = rowOfColumn[columns[row]];
    }
    return columns;
}

} // namespace moduscope
