#pragma once

#include "model/formats/torchscript/method_editor.h"

namespace moduscope::torchscript {

/// Carries out Rewrite::cast in one method.
void castMethod(MethodGraph& method, const std::string& name, const Rewrite& rewrite,
                const Archive& archive);

} // namespace moduscope::torchscript
