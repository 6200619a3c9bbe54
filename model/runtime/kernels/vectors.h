#pragma once

#include <cstdint>

// Such a function is compiled for each width of vector, and the processor picks one.
#ifdef __x86_64__
#define FOR_EACH_PROCESSOR __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define FOR_EACH_PROCESSOR
#endif

namespace moduscope::ir {

inline constexpr int64_t vectorLength = 16;

inline bool hasWideVectors()
{
#ifdef __x86_64__
    return __builtin_cpu_supports("avx512f") != 0;
#else
    return false;
#endif
}

/// Neighbouring numbers at any address, which arithmetic treats all at once.
using Floats =
    float __attribute__((vector_size(vectorLength * sizeof(float)), aligned(4), may_alias));

} // namespace moduscope::ir
