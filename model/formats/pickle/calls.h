#pragma once

#include "model/formats/pickle/value.h"

namespace moduscope::pickle {

/// The value that stands for a call. Older protocols spell sets, bytes and plain instances as
/// calls of helpers, and those become what newer protocols would give. Any other call becomes an
/// Object that holds the callee's name and the arguments.
Value& describeCall(const Value& callee, const Value& arguments, Heap& heap);

} // namespace moduscope::pickle
