#pragma once

#include "model/base/error.h"

#include <cstdint>

/// What a file may ask for. docs/reference/limits.md lists them; a change here is a change there.
namespace moduscope::limit {

/// Of JSON, modules, TorchScript's calls and its attributes. All their algorithms recurse.
inline constexpr int depth = 256;

inline constexpr int64_t jsonValues = 15'000'000;
/// Where their order is kept, as each key is then compared with all before it.
inline constexpr int64_t orderedKeys = 50'000;

/// What a small file may grow to when it is unpacked or converted. Larger ones get more.
inline constexpr int64_t growthBytes = 500'000'000;
inline constexpr int64_t compression = 20;

inline constexpr int64_t pickleValues = 10'000'000;
inline constexpr int64_t pickleSteps = 25'000'000;
inline constexpr int64_t entries = 2'000'000;
/// A shared list or dict counts at each place that has it.
inline constexpr int64_t pickleMembers = 200'000'000;

inline constexpr int64_t modules = 500'000;
inline constexpr int64_t nameBytes = 200'000'000;
inline constexpr int64_t axes = 64;
/// So that no sum of elements or of bytes overflows.
inline constexpr int64_t elements = 100'000'000'000'000'000;
inline constexpr int64_t inputElements = 1'000'000'000;

inline constexpr int64_t scriptOperations = 2'000'000;

inline constexpr int64_t arrays = 10'000;
inline constexpr int64_t samples = 100'000'000;
inline constexpr int64_t rows = 20'000'000;
inline constexpr int64_t columns = 1'000'000;
inline constexpr int64_t cells = 100'000'000;

inline constexpr int64_t selectorBytes = 10'000'000;
inline constexpr int64_t selectorTerms = 100'000;
inline constexpr int64_t termBytes = 4'000;
inline constexpr int64_t steps = 10'000;

} // namespace moduscope::limit

namespace moduscope {

/// Throws Error("it has more than 10,000 steps") for a count past its limit.
inline void checkLimit(int64_t count, int64_t most, std::string_view what,
                       std::string_view subject = "it")
{
    if (count > most)
        fail(subject, " has more than ", groupedDigits(most), ' ', what);
}

/// A limit on a sum. The texts must outlive it.
class Allowance {
public:
    Allowance(int64_t most, std::string_view what, std::string_view subject = "it")
        : m_most(most)
        , m_what(what)
        , m_subject(subject)
    {
    }

    void spend(int64_t amount = 1)
    {
        if (__builtin_add_overflow(m_spent, amount, &m_spent))
            m_spent = INT64_MAX;
        checkLimit(m_spent, m_most, m_what, m_subject);
    }

    void raise(int64_t amount) { m_most += amount; }

private:
    int64_t m_most;
    int64_t m_spent = 0;
    std::string_view m_what;
    std::string_view m_subject;
};

} // namespace moduscope
