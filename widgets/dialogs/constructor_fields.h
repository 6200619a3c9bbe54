#pragma once

#include "model/base/text.h"

#include <QString>

class QLineEdit;

namespace moduscope {

// The two fields that say how Python is to make a model.

QLineEdit* newArgumentsField();
/// Splits `a=1, sizes=(2, 3), name="x, y"` at the commas outside brackets and quotes.
Strings argumentsIn(const QString& text);

QLineEdit* newShapesField();
Strings shapesIn(QString text);

} // namespace moduscope
