#pragma once

#include "model/formats/pickle/value.h"

namespace moduscope::pickle {

/// Reads one pickle of any protocol off the front of `bytes`, which must outlive the heap.
///
/// Nothing is imported, called or constructed: a class is just its name and a call just its
/// arguments. Throws Error for a pickle that is truncated or malformed.
const Value& unpickle(std::string_view& bytes, Heap& heap);

/// Takes `count` bytes off the front. Throws Error if there are fewer.
std::string_view take(std::string_view& bytes, uint64_t count);
/// Takes an unsigned little-endian number of up to 8 bytes off the front.
uint64_t takeNumber(std::string_view& bytes, size_t width);

} // namespace moduscope::pickle
