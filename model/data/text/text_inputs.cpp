#include "model/data/text/text_inputs.h"

#include "model/formats/annotations.h"
#include "model/graph/program.h"

#include <algorithm>

namespace moduscope {
namespace {

using Role = TextInputs::Role;

std::optional<Role> roleNamed(const std::string& name)
{
    static const std::map<std::string, Role> roles = {{"inputids", Role::Ids},
                                                      {"attentionmask", Role::Mask},
                                                      {"attnmask", Role::Mask},
                                                      {"inputmask", Role::Mask},
                                                      {"mask", Role::Mask},
                                                      {"tokentypeids", Role::Types},
                                                      {"segmentids", Role::Types},
                                                      {"tokentypes", Role::Types},
                                                      {"positionids", Role::Positions}};
    const auto found = roles.find(loosely(name));
    return found == roles.end() ? std::nullopt : std::optional(found->second);
}

/// Inputs of other names are taken in the order of transformers.
std::optional<Role> roleAt(size_t position, const InputSpec& spec)
{
    const bool couldBeIds = spec.dtype.empty() || spec.dtype.starts_with("int");
    if (position == 0 && couldBeIds)
        return Role::Ids;
    if (spec.optional || position == 0 || position > 2
        || (spec.name.find("arg") == spec.name.npos && spec.name.find("input") != 0))
        return std::nullopt;
    return position == 1 ? Role::Mask : Role::Types;
}

} // namespace

bool takesText(const DataRequest& request)
{
    const Program& program = request.network.program();
    Strings ignored;
    return !request.options.tokenizer.empty()
        || std::ranges::count(program.listing().inputs, "input_ids", &InputSpec::name) > 0
        || !readAnnotations(program.extraFiles(), ignored).tokenizer.empty();
}

TextInputs::TextInputs(const Network& network)
{
    const std::vector<InputSpec>& specs = network.program().listing().inputs;
    for (size_t i = 0; i < specs.size(); ++i) {
        const InputSpec& spec = specs[i];
        const auto role = roleNamed(spec.name) ? roleNamed(spec.name) : roleAt(i, spec);
        if (!role && !spec.optional) {
            fail("text becomes token ids, a mask and token types, but the model takes ",
                 inQuotes(spec.name),
                 spec.recordedShape ? concat(", ", spec.dtype, shapeText(*spec.recordedShape))
                                    : "");
        }
        if (!role || (role == Role::Positions && spec.optional))
            continue;
        inputs.push_back({spec.name, spec.dtype.empty() ? "int64" : spec.dtype, *role});
        if (spec.dimensions && spec.dimensions->size() == 2) {
            const InputSpec::Dimension& length = spec.dimensions->back();
            shortest = std::max(shortest, length.size >= 0 ? length.size : length.min);
            longest = std::min(longest, length.size >= 0 ? length.size : length.max);
        }
    }
    if (!has(Role::Ids))
        fail("text becomes token ids, but the model has no input for them");
}

bool TextInputs::has(Role role) const
{
    return std::ranges::count(inputs, role, &Input::role) > 0;
}

} // namespace moduscope
