#pragma once

#include "model/base/atomic_folder.h"
#include "model/core/network.h"

namespace moduscope {

// Both throw Error for an edit that PEFT's adapters cannot hold. A parameter whose frozen state is
// not recorded counts as frozen, as all of a base model's are in PEFT, unless a step has changed
// it.

/// Writes and commits the files that `PeftModel.from_pretrained` loads: the LoRA adapters, and as
/// `modules_to_save` the modules that train in full.
void writePeftAdapter(const Network& original, const Network& edited, AtomicFolder& folder,
                      const Progress& progress);

/// The same configuration as Python code.
std::string loraConfigCode(const Network& original, const Network& edited,
                           const Progress& progress = {});

} // namespace moduscope
