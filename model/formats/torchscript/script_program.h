#pragma once

#include "model/formats/torchscript/archive.h"

namespace moduscope::torchscript {

std::shared_ptr<const Program> makeProgram(std::shared_ptr<const Archive> archive);

} // namespace moduscope::torchscript
