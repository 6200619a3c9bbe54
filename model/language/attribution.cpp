#include "model/language/attribution.h"

#include "model/graph/traits.h"
#include "model/inspect/language_kind.h"
#include "model/inspect/score_reading.h"
#include "model/runtime/batch_rows.h"
#include "model/runtime/executor.h"
#include "model/runtime/fallback.h"
#include "model/runtime/id_guard.h"
#include "model/runtime/inputs.h"
#include "model/runtime/page_keeper.h"
#include "model/runtime/passes/registry.h"
#include "model/transforms/transform.h"

#include <ATen/ops/arange.h>
#include <ATen/ops/diag.h>
#include <ATen/ops/isin.h>
#include <ATen/ops/linalg_eigh.h>
#include <ATen/ops/zeros.h>
#include <c10/core/GradMode.h>

namespace moduscope {
namespace {

constexpr int64_t quadratureSteps = 50;

/// The nodes and weights on 0 to 1, by the method of Golub and Welsch.
std::pair<at::Tensor, at::Tensor> gaussLegendre()
{
    const at::Tensor order = at::arange(1, quadratureSteps, at::kDouble);
    const auto [roots, vectors] =
        at::linalg_eigh(at::diag(order.div(order.square().mul(4).sub(1).sqrt()), -1));
    return {roots.add(1).div(2), vectors[0].square()};
}

/// Gradients in 16 bits are coarse, and on most processors slow.
Network forGradients(const Network& network, const RunOptions& run, const Progress& progress)
{
    constexpr int64_t largest = int64_t{4} << 30;
    const bool isNarrow =
        std::ranges::any_of(network.outline().tensorNames(), [&](const auto& name) {
            return at::isReducedFloatingType(
                network.tensor(name.tensor).value.torch().scalar_type());
        });
    if (!isNarrow || !run.device.isCpu() || network.byteCount() > largest)
        return network;
    return applyStep(network, {.op = "cast", .options = {{"precision", std::string("32-true")}}},
                     progress)
        .network;
}

/// Runs copies of one sample with the embeddings of its tokens drawn towards the mean one, each
/// copy by a factor of its own. The gradient of a token's factor is then the integrand.
class ScaledPass {
public:
    ScaledPass(const Network& network, const NamedTensors& sample, RunOptions run)
        : m_network(network)
        , m_sample(sample)
        , m_ids(Tensor::fromIntegers(tokenIdsIn(sample)).torch())
        , m_guard(network, run.device)
    {
        std::vector<bool> taps;
        for (const Site& site : network.program().listing().sites)
            taps.push_back(hasTrait(site.op, Trait::Embedding));
        run.withGradients = true;
        m_executor.emplace(ir::compile(network, run, ir::Use::Exact, taps), run);
    }

    /// [factors, tokens].
    at::Tensor gradientsAt(const at::Tensor& factors, const Explained& explained,
                           const Progress& progress)
    {
        const int64_t rows = factors.size(0);
        const int64_t tokens = m_ids.size(0);
        Strings warnings;
        const std::vector<Tensor> inputs =
            bindInputs(m_network, rowsOf(m_sample, 1, 0, rows), warnings);
        m_guard.check(inputs);

        const c10::AutoGradMode gradMode(true);
        const at::Tensor isFixed =
            at::isin(m_ids, Tensor::fromIntegers(explained.fixedIds).torch());
        const at::Tensor scale = factors.to(at::kFloat)
                                     .unsqueeze(1)
                                     .repeat({1, tokens})
                                     .masked_fill_(isFixed, 1)
                                     .requires_grad_();
        bool looksUpTokens = false;
        bool isScaled = false;
        Observer observer{.progress = {progress.stop}};
        observer.onInput = [&](SiteId, const std::vector<Tensor>& operands) {
            const at::Tensor& ids = operands.back().torch();
            looksUpTokens = !isScaled && ids.dim() == 2 && ids.size(0) == rows
                && ids[0].cpu().to(at::kLong).equal(m_ids);
        };
        observer.onOutput = [&](SiteId site, const std::vector<Tensor>& results) {
            if (!looksUpTokens)
                return;
            const at::Tensor& embeddings = results.front().torch();
            const at::Tensor mean = meanEmbeddingAt(site).to(embeddings.options());
            embeddings.sub_(mean).mul_(scale.unsqueeze(2).to(embeddings.options())).add_(mean);
            isScaled = true;
        };
        const NamedTensors outputs = m_executor.value().run(inputs, observer);
        if (!isScaled)
            fail("no embedding of the model looks up the tokens as they are");
        objectiveOf(outputs, explained).backward();
        return scale.grad().masked_fill(isFixed, 0);
    }

private:
    const at::Tensor& meanEmbeddingAt(SiteId site)
    {
        const Strings& tables = m_network.program().listing().sites[site].weights;
        if (tables.empty())
            fail("the embedding of the tokens is not one of the model's tensors");
        if (!m_mean.defined())
            m_mean =
                m_network.tensor(tables.front()).value.torch().detach().mean(0, false, at::kFloat);
        return m_mean;
    }

    at::Tensor objectiveOf(const NamedTensors& outputs, const Explained& explained) const
    {
        const auto reading = ScoreReading::of(m_network, outputs);
        if (!reading)
            fail("the model gives no scores to explain");
        at::Tensor scores = outputs[reading->output()].value.torch();
        if (scores.dim() == 3)
            scores =
                scores.select(1, std::min(explained.position.value_or(-1), scores.size(1) - 1));
        const Tensor all = reading->forEachClass(Tensor(scores.reshape({scores.size(0), -1})),
                                                 explained.classId + 1);
        if (explained.classId < 0 || explained.classId >= all.shape().back())
            fail("there is no class ", explained.classId);
        return logLikelihoods(all, reading->kind()).torch().select(1, explained.classId).sum();
    }

    const Network& m_network;
    const NamedTensors& m_sample;
    at::Tensor m_ids;
    at::Tensor m_mean;
    IdGuard m_guard;
    std::optional<ir::Executor> m_executor;
};

} // namespace

std::vector<double> attributeToTokens(const Network& network, const NamedTensors& inputs,
                                      const Explained& explained, const RunOptions& run,
                                      const Progress& progress)
{
    const int64_t tokens = std::ssize(tokenIdsIn(inputs));
    if (tokens == 0)
        fail("the input has no tokens");
    const NamedTensors sample = rowsOf(inputs, inputs.front().value.shape().front(), 0, 1);
    const RowLimits limits(network);
    constexpr int64_t tokensAtOnce = 256;
    const int64_t rows = limits.recorded > 0
        ? limits.recorded
        : std::clamp(std::clamp<int64_t>(tokensAtOnce / tokens, 1, quadratureSteps / 2),
                     limits.least, limits.most);

    const PageKeeper pages;
    const std::pair<at::Tensor, at::Tensor> quadrature = gaussLegendre();
    at::Tensor sum;
    Strings unheard; // the pass that has given the scores has said it
    runWithFallback(network, run, unheard, [&](const RunOptions& now) {
        const Network wide = forGradients(network, now, progress);
        ScaledPass pass(wide, sample, now);
        sum = at::zeros({tokens}, at::kDouble);
        for (int64_t first = 0; first < quadratureSteps; first += rows) {
            progress.advance(first, quadratureSteps);
            const int64_t count = std::min(rows, quadratureSteps - first);
            const int64_t size = limits.recorded > 0 ? rows : std::max(count, limits.least);
            const at::Tensor steps = at::arange(first, first + size).clamp_max(quadratureSteps - 1);
            const at::Tensor gradients =
                pass.gradientsAt(quadrature.first.index_select(0, steps), explained, progress);
            sum += quadrature.second.narrow(0, first, count)
                       .matmul(gradients.narrow(0, 0, count).to(at::kDouble));
        }
    });
    return {sum.const_data_ptr<double>(), sum.const_data_ptr<double>() + tokens};
}

} // namespace moduscope
