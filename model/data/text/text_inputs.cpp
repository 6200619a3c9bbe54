#include "model/data/text/text_inputs.h"

#include "model/core/torch_types.h"
#include "model/formats/annotations.h"
#include "model/graph/program.h"
#include "model/inspect/language_kind.h"

#include <algorithm>
#include <numeric>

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
                                                      {"positionids", Role::Positions},
                                                      {"decoderinputids", Role::DecoderIds},
                                                      {"decoderattentionmask", Role::DecoderMask}};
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

bool takesText(const Network& network, const DataOptions& options)
{
    return !options.tokenizer.empty()
        || std::ranges::count(network.program().listing().inputs, "input_ids", &InputSpec::name) > 0
        || !annotationsOf(network).tokenizer.empty();
}

TextInputs::TextInputs(const Network& network)
{
    const std::vector<InputSpec>& specs = network.program().listing().inputs;
    for (size_t i = 0; i < specs.size(); ++i) {
        const InputSpec& spec = specs[i];
        auto role = roleNamed(spec.name) ? roleNamed(spec.name) : roleAt(i, spec);
        const bool isOfDecoder = role >= Role::DecoderIds;
        if (isOfDecoder && languageKindOf(network) != LanguageKind::EncoderDecoder)
            role.reset();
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
            int64_t& least = isOfDecoder ? shortestForDecoder : shortest;
            int64_t& most = isOfDecoder ? longestForDecoder : longest;
            least = std::max(least, length.size >= 0 ? length.size : length.min);
            most = std::min(most, length.size >= 0 ? length.size : length.max);
        }
    }
    if (const int64_t context = annotationsOf(network).language.context; context > 0) {
        longest = std::min(longest, std::max(context, shortest));
        longestForDecoder = std::min(longestForDecoder, std::max(context, shortestForDecoder));
    }
    if (!has(Role::Ids))
        fail("text becomes token ids, but the model has no input for them");
}

bool TextInputs::has(Role role) const
{
    return std::ranges::count(inputs, role, &Input::role) > 0;
}

NamedTensors TextInputs::tensorsFor(std::span<const TextRow* const> rows, int64_t padId) const
{
    NamedTensors tensors;
    for (const Input& input : inputs) {
        const bool isOfDecoder = input.role >= Role::DecoderIds;
        const auto part = isOfDecoder ? &TextRow::decoderIds : &TextRow::ids;
        const bool areIds = input.role == Role::Ids || input.role == Role::DecoderIds;
        int64_t length = isOfDecoder ? shortestForDecoder : shortest;
        for (const TextRow* row : rows)
            length = std::max(length, std::ssize(row->*part));
        std::vector<int64_t> values(rows.size() * length, areIds ? padId : 0);
        for (size_t row = 0; row < rows.size(); ++row) {
            const std::vector<int64_t>& ids = rows[row]->*part;
            const auto first = values.begin() + std::ptrdiff_t(row) * length;
            if (areIds)
                std::ranges::copy(ids, first);
            else if (input.role == Role::Positions)
                std::iota(first, first + std::ssize(ids), 0);
            else if (input.role != Role::Types)
                std::fill_n(first, ids.size(), 1);
        }
        const at::Tensor batch =
            Tensor::fromIntegers(values).torch().view({std::ssize(rows), length});
        tensors.push_back({input.name, Tensor(batch.to(dtypeNamed(input.dtype)))});
    }
    return tensors;
}

} // namespace moduscope
