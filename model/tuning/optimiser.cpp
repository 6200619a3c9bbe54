#include "model/tuning/optimiser.h"

#include <torch/optim/adamw.h>
#include <torch/optim/sgd.h>

#include <algorithm>

namespace moduscope {

namespace optim = torch::optim;

struct Optimiser::Inner {
    std::vector<at::Tensor> parameters;
    std::unique_ptr<optim::Optimizer> optimiser;
};

Optimiser::Optimiser(const std::vector<Tensor>& body, const std::vector<Tensor>& head,
                     const TuningOptions& options)
    : m_inner(std::make_unique<Inner>())
    , m_moments(options.optimiser == OptimiserKind::AdamW ? 2 : int(options.momentum > 0))
    , m_lossScale(options.run.precision == Precision::Float16 ? 1024 : 1)
{
    const double decay = options.weightDecay.value_or(0);
    const std::vector<optim::OptimizerParamGroup> none;
    if (options.optimiser == OptimiserKind::AdamW)
        m_inner->optimiser = std::make_unique<optim::AdamW>(
            none, optim::AdamWOptions(options.learningRate).weight_decay(decay));
    else
        m_inner->optimiser = std::make_unique<optim::SGD>(
            none,
            optim::SGDOptions(options.learningRate).momentum(options.momentum).weight_decay(decay));
    for (const std::vector<Tensor>* group : {&body, &head}) {
        const auto tensors = c10::fmap(*group, [](const Tensor& own) { return own.torch(); });
        std::ranges::copy(tensors, std::back_inserter(m_inner->parameters));
        m_inner->optimiser->add_param_group(optim::OptimizerParamGroup(tensors));
    }
    if (options.headRate > 0)
        m_inner->optimiser->param_groups().back().options().set_lr(options.headRate);
}

Optimiser::~Optimiser() = default;

void Optimiser::add(const Tensor& loss) const
{
    inContext("the backward pass failed", [&] { (loss.torch() * m_lossScale).backward(); });
}

void Optimiser::step(double factor)
{
    bool overflowed = false;
    m_gradientBytes = 0;
    for (const at::Tensor& parameter : m_inner->parameters) {
        at::Tensor& gradient = parameter.mutable_grad();
        if (!gradient.defined())
            continue;
        if (gradient.is_sparse())
            gradient = gradient.to_dense();
        if (factor != m_lossScale)
            gradient.mul_(factor / m_lossScale);
        m_gradientBytes += int64_t(gradient.nbytes());
        overflowed = overflowed || (m_lossScale > 1 && !gradient.isfinite().all().item<bool>());
    }
    if (overflowed)
        m_lossScale /= 2;
    else
        m_inner->optimiser->step();
    m_inner->optimiser->zero_grad();
}

} // namespace moduscope
