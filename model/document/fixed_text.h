#pragma once

#include <QString>

namespace moduscope {

/// Rounded as the engine and Python round. QString::number() takes a tie such as 90.625 upwards, so
/// one figure could be shown in two ways.
QString fixedText(double value, int decimals);

/// "90.6%".
QString percentText(double fraction, int decimals = 1);

} // namespace moduscope
