#include "model/transforms/registry.h"
#include "model/transforms/surgery.h"

namespace moduscope {
namespace {

void removeBiases(Edit& edit)
{
    const Outline& outline = edit.network.outline();
    Strings others;
    const std::vector<TensorId> picked = edit.tensors([&](size_t index) {
        const Outline::TensorName& name = outline.tensorNames()[index];
        const std::string_view own = lastComponent(name.name);
        if (!edit.network.tensor(name.tensor).isParameter())
            return false;
        const bool isBias = own == "bias" || own == "in_proj_bias";
        if (!isBias && own.find("bias") != own.npos)
            others.push_back(name.name);
        return isBias;
    });
    if (!others.empty())
        edit.warnings.push_back(concat(
            "These are no plain biases and stay; 'scale' by 0 silences them: ", abridged(others, 3),
            '.'));
    if (picked.empty())
        fail(trimmed(
            concat(inQuotes(edit.step.select), " has no bias. ", join(edit.warnings, " "))));

    Surgery surgery(edit.network);
    for (const TensorId id : picked) {
        for (const std::string& name : outline.namesOf(id))
            surgery.removeTensor(name);
    }
    surgery.finish();
    edit.summary = concat("Removed ", counted(std::ssize(picked), "bias", "biases"), '.');
}

} // namespace

Transform removeBiasTransform()
{
    return {"remove_bias",
            "Remove biases",
            "Takes the bias out of each selected layer, normalisation layers too.",
            {},
            removeBiases};
}

} // namespace moduscope
