#pragma once

#include "model/eval/sweep.h"

#include <QString>

namespace moduscope {

/// What Sweep::costOf() measures.
QString costTitle(const Sweep& sweep);

/// A point's tooltip.
QString pointText(const Sweep& sweep, size_t index);

} // namespace moduscope
