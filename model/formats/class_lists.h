#pragma once

#include "model/formats/class_names.h"

namespace moduscope {

/// Reads a file of class names: JSON, a Python list or dict, a table or lines with ids, or a name
/// on each line. Throws Error for one that gives an id twice.
ClassNames::Entries parseClassList(std::string_view text, bool mustBeJson);

} // namespace moduscope
