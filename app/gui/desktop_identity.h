#pragma once

namespace moduscope {

/// Gives the application's windows their icon, and ties them to the desktop entry.
void setDesktopIdentity();

} // namespace moduscope
