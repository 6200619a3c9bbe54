#pragma once

namespace moduscope {

/// Qt 6.4 leaves the placeholder colour black in some dark themes, and all dimmed text here uses
/// it.
void mendPlaceholderColour();

} // namespace moduscope
