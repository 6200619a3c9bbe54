#pragma once

// Private to the engine: what all program kinds must agree on as they carry out a Rewrite.

#include "model/graph/listing.h"
#include "model/graph/rewrite.h"

#include <c10/core/ScalarType.h>

namespace moduscope {

/// Whether the result is zero if this argument is. For a weight that holds only without a bias.
bool keepsZero(std::string_view op, std::string_view argument);

/// A constant such as `finfo(float32).min` in a mask does not fit 16 bits. This gives the one
/// that the model's code would have used, and other constants as they are.
double fittedConstant(std::string_view op, double value, at::ScalarType dtype);

/// Brings up to date what the listing says of the model's modes and of its inputs' dtypes.
void updateListing(Listing& listing, const Rewrite& rewrite);

} // namespace moduscope
