#pragma once

// Private to the engine: this header includes Torch.

#include <c10/util/Exception.h>

namespace moduscope {

/// Drops LibTorch's warnings on this thread while it lives. They are meant for the author of the
/// model's code, and would go straight to stderr.
class TorchSilence {
    struct Handler : c10::WarningHandler {
        void process(const c10::Warning& /*warning*/) override { }
    };

    Handler m_handler;
    c10::WarningUtils::WarningHandlerGuard m_guard{&m_handler};
};

} // namespace moduscope
