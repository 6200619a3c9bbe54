#pragma once

#include "model/formats/pt2/archive.h"

namespace moduscope::pt2 {

/// The Program of an archive that was just read or rewritten, whose listing it completes.
std::shared_ptr<const Program> makeProgram(std::shared_ptr<Archive> archive);

} // namespace moduscope::pt2
