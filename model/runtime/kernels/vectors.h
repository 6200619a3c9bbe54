#pragma once

#include <cstdint>

#ifdef __x86_64__
// Such a function is compiled for AVX-512, for AVX2 with FMA and for neither. The processor picks.
#define FOR_EACH_PROCESSOR                                                                         \
    __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
// Such a function may be called only if usesAvx2Kernels().
#define FOR_AVX2 __attribute__((target("avx2,fma")))
#else
#define FOR_EACH_PROCESSOR
#define FOR_AVX2
#endif

namespace moduscope::ir {

inline constexpr int64_t vectorLength = 16;
inline constexpr int64_t avx2Length = 8;

inline bool hasWideVectors()
{
#ifdef __x86_64__
    return __builtin_cpu_supports("avx512f") != 0;
#else
    return false;
#endif
}

/// Whether PyTorch computes with AVX2 and nothing wider, and on this thread alone. There oneDNN
/// reaches only four fifths of the peak, and Moduscope's own float32 kernels take its place.
bool usesAvx2Kernels();

// Neighbouring numbers, which arithmetic treats all at once. GCC makes slow code for a vector that
// is wider than the processor's, so a kernel for all processors has a form for each, and picks by
// hasWideVectors().
using WideVector = float __attribute__((vector_size(vectorLength * sizeof(float))));
using NarrowVector = float __attribute__((vector_size(avx2Length * sizeof(float))));
template <typename Vector> inline constexpr int64_t floatsIn = sizeof(Vector) / sizeof(float);

/// A NarrowVector that may lie at any address.
using Avx2Floats =
    float __attribute__((vector_size(avx2Length * sizeof(float)), aligned(4), may_alias));

/// Replaces numbers up to 0 by their exponentials, good to a part in 5 million.
template <typename Vector> [[gnu::always_inline]] inline void exponentiate(Vector& x)
{
    using Integers = decltype(x < 0);
    // Adding this leaves the nearest whole number in the low bits.
    constexpr float rounder = 3 << 22;
    constexpr float smallest = -87;
    const Vector shifted = x * 1.44269504F + rounder;
    const Vector twos = shifted - rounder;
    // ln 2 in two parts, of which the first multiplies exactly.
    const Vector rest = x - twos * 0.693359375F + twos * 2.12194440e-4F;
    Vector series = rest * (1.0F / 720) + 1.0F / 120;
    series = (series * rest + 1.0F / 24) * rest + 1.0F / 6;
    series = ((series * rest + 0.5F) * rest + 1) * rest + 1;
    const Integers power = (Integers(shifted) + 127) << 23;
    x = x < smallest ? Vector{} : series * Vector(power);
}

} // namespace moduscope::ir
