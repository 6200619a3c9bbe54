#include "model/base/json.h"

#include "model/base/limits.h"

namespace moduscope {

void checkJsonLimits(std::string_view text, bool keepsOrder)
{
    Allowance values(limit::jsonValues, "values", "its JSON");
    int64_t comparisons = 0;
    std::vector<int64_t> keys = {0}; // of each container that is open
    bool inString = false;
    for (size_t i = 0; i < text.size(); ++i) {
        if (text[i] == '"') {
            inString = !inString;
        } else if (inString) {
            i += text[i] == '\\' ? 1 : 0;
        } else if (text[i] == ',') {
            values.spend();
        } else if (text[i] == ':' && keepsOrder) {
            comparisons += keys.back()++;
            if (comparisons > limit::orderedKeys * limit::orderedKeys / 2)
                fail("its JSON has too many keys: ", groupedDigits(limit::orderedKeys),
                     " in one object at most, and fewer where it has several large ones");
        } else if (text[i] == '[' || text[i] == '{') {
            values.spend();
            keys.push_back(0);
            if (std::ssize(keys) > limit::depth + 1)
                fail("its JSON is nested more than ", limit::depth, " deep");
        } else if ((text[i] == ']' || text[i] == '}') && keys.size() > 1) {
            keys.pop_back();
        }
    }
}

} // namespace moduscope
