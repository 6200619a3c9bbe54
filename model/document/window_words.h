#pragma once

#include <QString>

namespace moduscope {

/// The engine's messages name the options of the command line. This puts the window's controls in
/// their place: "--label-map" becomes "Data settings > Class of the model".
QString inWindowWords(QString message);

} // namespace moduscope
