#include "model/transforms/step.h"

namespace moduscope {

std::string describe(const Step& step)
{
    Strings details;
    for (const auto& [name, value] : step.options) {
        if (const bool* flag = std::get_if<bool>(&value))
            details.push_back(*flag ? name : "no " + name);
        else
            details.push_back(name
                              + std::visit([](const auto& v) { return concat(' ', v); }, value));
    }
    if (step.leafOnly)
        details.emplace_back("leaf_only");
    return concat(step.op, ' ', step.select == "." ? "all" : step.select,
                  details.empty() ? "" : concat(" (", join(details), ')'));
}

} // namespace moduscope
