#include "model/document/short_count.h"

namespace moduscope {

QString shortCount(int64_t count)
{
    if (count < 1000)
        return QString::number(count);
    auto value = double(count) / 1000;
    for (const char* unit : {" k", " M", " B"}) {
        if (value < 999.5)
            return QString::number(value, 'f', value < 99.95 ? 1 : 0) + unit;
        value /= 1000;
    }
    return QString::number(value, 'f', 1) + " T";
}

} // namespace moduscope
