#pragma once

#include "model/io/zip_reader.h"

namespace moduscope::torchscript {

/// Throws Error if the archive's code names an operator that reaches files or other processes.
/// This has to come before loading, which already runs `__setstate__` methods.
void checkCode(const ZipReader& archive);

} // namespace moduscope::torchscript
