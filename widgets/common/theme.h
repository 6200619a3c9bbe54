#pragma once

#include "widgets/common/settings.h"

namespace moduscope {

/// Gives the application its style and its colours. Theme::System follows the desktop, also when
/// that changes.
void setTheme(Theme theme);

/// Sets the system's theme, unless one is set already.
void ensureTheme();

} // namespace moduscope
