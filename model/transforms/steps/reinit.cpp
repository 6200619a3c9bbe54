#include "model/core/training_state.h"
#include "model/transforms/registry.h"
#include "model/transforms/value_edit.h"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/ops/empty.h>

namespace moduscope {
namespace {

/// Draws new values in the order, and from the distributions, that torch.nn.init would.
class Initialiser {
public:
    Initialiser(const Network& network, std::string scheme, uint64_t seed)
        : m_network(network)
        , m_scheme(std::move(scheme))
        , m_generator(at::detail::createCPUGenerator(seed))
    {
    }

    at::Tensor operator()(const at::Tensor& old, TensorId id) const
    {
        const std::string name(lastComponent(m_network.outline().namesOf(id).front()));
        const Module& owner = ownerOf(m_network, id);
        at::Tensor fresh = at::empty(old.sizes(), old.scalar_type());
        if (isStatistic(name))
            return fresh.fill_(name == "running_var" ? 1 : 0);
        if (m_scheme == "zeros" || old.numel() == 0)
            return fresh.zero_();
        if (m_scheme == "default" && name.find("_l") != name.npos && isRecurrent(owner))
            return uniform(fresh, 1 / std::sqrt(double(shapeIn(owner, "weight_hh_l0").at(1))));
        if (old.dim() > 1 && name.find("bias") == name.npos)
            return matrix(fresh, owner);
        if (name.find("bias") == name.npos)
            return owner.type() == "PReLU" ? fresh.fill_(0.25) : fresh.fill_(1);
        const Shape weight = shapeIn(owner, "weight");
        return m_scheme == "default" && weight.size() > 1 && owner.type() != "LayerNorm"
            ? uniform(fresh, 1 / std::sqrt(fan(weight, 1)))
            : fresh.zero_();
    }

private:
    /// The fan-in for axis 1, and the fan-out for axis 0.
    static double fan(at::IntArrayRef shape, size_t axis)
    {
        return double(std::max<int64_t>(1, shape[axis] * c10::multiply_integers(shape.slice(2))));
    }

    Shape shapeIn(const Module& owner, std::string_view name) const
    {
        const auto slot = std::ranges::find(owner.tensors, name, &Module::Slot::name);
        return slot == owner.tensors.end() ? Shape() : m_network.tensor(slot->tensor).value.shape();
    }

    bool isRecurrent(const Module& owner) const
    {
        return shapeIn(owner, "weight_hh_l0").size() == 2;
    }

    at::Tensor uniform(const at::Tensor& fresh, double bound) const
    {
        return fresh.uniform_(-bound, bound, m_generator);
    }

    at::Tensor matrix(const at::Tensor& fresh, const Module& owner) const
    {
        const double in = fan(fresh.sizes(), 1);
        if (owner.type() == "LayerNorm")
            return fresh.fill_(1);
        if (m_scheme == "default")
            return owner.type().starts_with("Embedding") ? fresh.normal_(0, 1, m_generator)
                                                         : uniform(fresh, 1 / std::sqrt(in));
        const double deviation = m_scheme == "normal"
            ? 0.02
            : std::sqrt(2 / (m_scheme.starts_with("xavier") ? in + fan(fresh.sizes(), 0) : in));
        return m_scheme.ends_with("uniform") ? uniform(fresh, std::sqrt(3.0) * deviation)
                                             : fresh.normal_(0, deviation, m_generator);
    }

    const Network& m_network;
    std::string m_scheme;
    at::Generator m_generator;
};

void reinitialise(Edit& edit)
{
    const Initialiser initialiser(edit.network, edit.option<std::string>("scheme"),
                                  integerOption(edit, "seed", 0, UINT32_MAX));
    const auto& names = edit.network.outline().tensorNames();
    const std::vector<TensorId> picked =
        edit.tensors([&](size_t name) { return isTrained(edit.network, names[name]).has_value(); });
    if (picked.empty())
        fail("there are no floating-point parameters in ", inQuotes(edit.step.select));
    replaceValues(edit, picked, initialiser);
    edit.summary = concat("Initialised ", counted(std::ssize(picked), "tensor"), " anew.");
}

} // namespace

Transform reinitTransform()
{
    const Strings schemes = {"default",       "kaiming_normal", "kaiming_uniform",
                             "xavier_normal", "xavier_uniform", "normal",
                             "zeros"};
    return {
        .name = "reinit",
        .title = "Reinitialise",
        .help =
            "Gives the selected parameters new random values, and resets normalisation statistics.",
        .options = {{"scheme", "Scheme", std::string("default"), /*required=*/false, schemes},
                    {.name = "seed", .help = "Seed", .initial = 0.0, .isRare = true}},
        .apply = reinitialise,
        .needsFloatWeights = true};
}

} // namespace moduscope
