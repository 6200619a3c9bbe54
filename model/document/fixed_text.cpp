#include "model/document/fixed_text.h"

#include "model/document/convert.h"

#include <iomanip>

namespace moduscope {

QString fixedText(double value, int decimals)
{
    return toQt(concat(std::fixed, std::setprecision(decimals), value));
}

QString percentText(double fraction, int decimals)
{
    return fixedText(100 * fraction, decimals) + '%';
}

} // namespace moduscope
