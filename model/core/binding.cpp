#include "model/core/binding.h"

namespace moduscope {

std::string Binding::nameInFile(const std::string& name) const
{
    const std::string dotted = name.empty() ? name : name + '.';
    if (!dotted.starts_with(starts.second))
        return name;
    const std::string moved = starts.first + dotted.substr(starts.second.size());
    return moved.substr(0, moved.rfind('.'));
}

const Network& unbound(const Network& network)
{
    // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter)
    return network.origin().binding ? *network.origin().binding->weights : network;
}

} // namespace moduscope
