#pragma once

#include <numeric>
#include <vector>

namespace moduscope {

/// Sets of the numbers from 0, which start apart and can be joined.
class DisjointSets {
public:
    explicit DisjointSets(std::size_t count = 0)
        : m_parents(count)
    {
        std::iota(m_parents.begin(), m_parents.end(), 0);
    }

    /// Returns the next number, in a set of its own.
    int add() { return m_parents.emplace_back(int(m_parents.size())); }

    /// The member that stands for its set.
    int rootOf(int member)
    {
        while (m_parents[member] != member)
            member = m_parents[member] = m_parents[m_parents[member]];
        return member;
    }

    /// The root of `kept` then stands for both.
    void join(int kept, int joined) { m_parents[rootOf(joined)] = rootOf(kept); }

private:
    std::vector<int> m_parents;
};

} // namespace moduscope
