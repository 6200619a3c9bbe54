#pragma once

#include <QString>

namespace moduscope {

/// "11.7 M", "295 k", "640".
QString shortCount(int64_t count);

} // namespace moduscope
