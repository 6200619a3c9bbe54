#include "model/tuning/regression.h"

#include <torch/optim/lbfgs.h>

namespace moduscope {
namespace {

/// The Cholesky factor of a guess at the Hessian. Pooled features are so correlated that L-BFGS
/// needs ten times the iterations without it. Undefined where it would cost more than it saves.
at::Tensor preconditionerFor(const at::Tensor& design, const at::Tensor& penalties)
{
    constexpr int64_t widest = 4097;
    constexpr double usualCurvature = 0.02;
    if (design.size(1) > widest)
        return {};
    at::Tensor hessian = design.t().mm(design).mul_(usualCurvature);
    hessian.diagonal().add_(penalties.squeeze(1));
    const auto [factor, fault] = at::linalg_cholesky_ex(hessian);
    return fault.item<int>() == 0 ? factor : at::Tensor();
}

} // namespace

LinearClassifier fitLogisticRegression(const Tensor& features, const Tensor& labels,
                                       int64_t classes, const Progress& progress)
{
    const at::Tensor& values = features.torch();
    const at::Tensor truth = labels.torch().to(values.device()).unsqueeze(0);
    const int64_t width = values.size(1);
    const at::Tensor mean = values.mean(0);
    at::Tensor deviation = (values - mean).square_().mean(0).sqrt_();
    deviation.masked_fill_(deviation.le(mean.abs() * 1e-6), 1);
    const at::Tensor design =
        at::cat({(values - mean).div_(deviation), at::ones_like(values.narrow(1, 0, 1))}, 1);

    // scikit-learn gives two classes one score, which is the same as two at twice the penalty.
    at::Tensor penalties = at::full({width + 1, 1}, classes == 2 ? 2 : 1, values.options());
    penalties[width] = 0;
    const at::Tensor factor = preconditionerFor(design, penalties);
    const auto weightsFrom = [&](const at::Tensor& point) {
        return factor.defined() ? at::linalg_solve_triangular(factor.t(), point, true) : point;
    };

    const at::Tensor point = at::zeros({width + 1, classes}, values.options());
    const auto loss = [&] {
        const torch::NoGradGuard byHand;
        progress.throwIfCancelled();
        const at::Tensor weights = weightsFrom(point);
        const at::Tensor logs = weights.t().mm(design.t()).log_softmax(0);
        const at::Tensor errors = logs.exp().scatter_(0, truth, -1, "add");
        const at::Tensor slope = errors.mm(design).t() + penalties * weights;
        point.mutable_grad() =
            (factor.defined() ? at::linalg_solve_triangular(factor, slope, false) : slope)
                .contiguous();
        return (penalties * weights.square()).sum(at::kDouble) / 2
            - logs.gather(0, truth).sum(at::kDouble);
    };
    torch::optim::LBFGS(std::vector{point},
                        torch::optim::LBFGSOptions()
                            .max_iter(500)
                            .history_size(10)
                            .tolerance_grad(1e-3)
                            .tolerance_change(1e-4)
                            .line_search_fn("strong_wolfe"))
        .step(loss);

    const at::Tensor weights = weightsFrom(point);
    const at::Tensor weight = (weights.narrow(0, 0, width).t() / deviation).contiguous();
    return {Tensor(weight), Tensor(weights[width] - weight.mv(mean))};
}

} // namespace moduscope
