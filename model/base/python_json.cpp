#include "model/base/python_json.h"

#include <string_view>

namespace moduscope {

std::string withoutNonFinite(std::string_view json)
{
    std::string plain;
    bool inString = false;
    for (std::string_view rest = json; !rest.empty();) {
        size_t taken = inString && rest.front() == '\\' ? 2 : 1;
        std::string_view piece = rest.substr(0, taken);
        inString = inString != (piece == "\"");
        for (const std::string_view word : {"NaN", "Infinity", "-Infinity"}) {
            if (!inString && rest.starts_with(word)) {
                piece = "null";
                taken = word.size();
            }
        }
        plain += piece;
        rest.remove_prefix(std::min(taken, rest.size()));
    }
    return plain;
}

} // namespace moduscope
