#pragma once

// Private to the engine: this header includes Torch.

#include "model/capture/language_head.h"

namespace moduscope {

/// From the outputs of the head's body: a tensor for each VerdictPart. It makes the logits of a few
/// positions at a time, since those of one long window would take gigabytes.
NamedTensors judgeTokens(const LanguageHead& head, const NamedTensors& outputs,
                         const Tensor& labels, const std::stop_token& stop);

} // namespace moduscope
