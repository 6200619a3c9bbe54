#include "model/language/text_model.h"

#include "model/capture/language_head.h"
#include "model/eval/engine/forward.h"
#include "model/runtime/fallback.h"
#include "model/runtime/page_keeper.h"

#include <ATen/ops/cat.h>

#include <algorithm>

namespace moduscope {
namespace {

/// For each row of log-probabilities.
std::vector<Candidates> candidatesIn(const at::Tensor& logs, int64_t top)
{
    const auto [values, ids] = logs.topk(std::min(top, logs.size(1)), 1);
    const std::vector<float> probabilities = Tensor(values.exp()).toFloats();
    const at::Tensor onHost = ids.cpu().contiguous();
    std::vector<Candidates> rows(logs.size(0));
    for (int64_t at = 0; at < onHost.numel(); ++at)
        rows[at / ids.size(1)].push_back({onHost.const_data_ptr<int64_t>()[at], probabilities[at]});
    // Of equal scores argmax takes the first.
    for (Candidates& row : rows)
        std::ranges::sort(row, {},
                          [](const auto& one) { return std::pair(-one.probability, one.classId); });
    return rows;
}

} // namespace

struct TextModel::State {
    State(Network given, RunOptions options, bool isOptimised)
        : network(std::move(given))
        , run(std::move(options))
        , optimises(isOptimised)
    {
    }

    /// Calls `job` with the body's outputs for the prompt.
    void withOutputs(const EncodedPrompt& prompt, const Progress& progress,
                     const std::function<void(const NamedTensors&)>& job)
    {
        const PageKeeper pages;
        const NamedTensors inputs = prompt.inputsFor(network);
        const Forward::Request request{[&]() -> const NamedTensors& { return inputs; }, 1, nullptr,
                                       progress.stop};
        runWithFallback(network, run, warnings, [&](const RunOptions& now) {
            if (now.device != run.device) {
                run = now;
                forward.reset();
                memory = std::make_unique<ir::Memory>();
                head.emplace(network, run, optimises, LanguageHead::Outputs::EveryBlock);
            }
            std::optional<NamedTensors> outputs;
            if (!forward) {
                requireNoReadingAhead(network, progress);
                // Kept only once it has passed its check.
                auto fresh = std::make_unique<Forward>(head.value().body(), nullptr, now, *memory,
                                                       optimises);
                outputs = fresh->begin(request, {.discard = [] {}}, 1, 0);
                forward = std::move(fresh);
            }
            job(outputs ? *outputs : forward->run(request));
            forward->end();
        });
    }

    Network network;
    RunOptions run;
    bool optimises;
    std::optional<LanguageHead> head;
    std::unique_ptr<ir::Memory> memory = std::make_unique<ir::Memory>();
    std::unique_ptr<Forward> forward;
    Strings warnings;
};

TextModel::TextModel(const Network& network, const RunOptions& run, bool optimises,
                     const TextModel* earlier)
    : m_state(std::make_unique<State>(network, run, optimises))
{
    network.requireRunnable();
    const State* old =
        earlier != nullptr && earlier->m_state->run == run ? earlier->m_state.get() : nullptr;
    m_state->head.emplace(network, run, optimises, LanguageHead::Outputs::EveryBlock,
                          old != nullptr ? &old->head.value() : nullptr);
    if (old != nullptr) {
        ir::Memory& memory = *m_state->memory;
        memory.prepared = old->memory->prepared;
        memory.tensors = old->memory->tensors;
        memory.checkedKinds = old->memory->checkedKinds;
        memory.checkedRows = old->memory->checkedRows;
    }
}

TextModel::~TextModel() = default;

PromptReply TextModel::reply(const EncodedPrompt& prompt, int64_t top, int64_t lensPositions,
                             const Progress& progress)
{
    const std::vector<int64_t>& ids = prompt.scored();
    const std::vector<int64_t> questions = prompt.questions();
    if (lensPositions > 0 && m_state->head.value().blocks().empty())
        fail("a lens needs a language model of repeated blocks, followed by a head that takes each "
             "position by itself");
    PromptReply reply;
    m_state->withOutputs(prompt, progress, [&](const NamedTensors& outputs) {
        const LanguageHead& head = m_state->head.value();
        reply = {.logProbabilities = std::vector<std::optional<double>>(ids.size())};
        if (prompt.kind == LanguageKind::None) {
            reply.answers = {topPredictions(m_state->network, outputs, std::nullopt, top).top};
            return;
        }
        // Some models score only their last position.
        const at::Tensor last = head.lastOf(outputs)[0].slice(0, 0, std::ssize(ids));
        const int64_t skipped = std::ssize(ids) - last.size(0);
        std::vector<at::Tensor> rows = {last};
        const int64_t end = std::min(
            std::ssize(ids), std::max(lensPositions, questions.front() + 1 + lensPositions / 2));
        const int64_t start = std::max<int64_t>(0, end - lensPositions);
        for (size_t block = 0; lensPositions > 0 && block + 1 < outputs.size(); ++block)
            rows.push_back(outputs[block].value.torch()[0].slice(0, start, end));

        // All in one product, so that the head's weights are read once.
        std::vector<Candidates> best;
        head.forLogits(at::cat(rows), progress.stop, [&](const at::Tensor& logits, int64_t first) {
            const at::Tensor logs = logits.log_softmax(1);
            std::ranges::move(candidatesIn(logs, top), std::back_inserter(best));
            const int64_t count = std::min(logs.size(0), last.size(0) - 1 - first);
            if (count <= 0 || prompt.kind == LanguageKind::Masked)
                return;
            const at::Tensor next = Tensor::fromIntegers(ids).torch().narrow(0, first + 1, count);
            const at::Tensor own =
                logs.narrow(0, 0, count).gather(1, next.to(logs.device()).unsqueeze(1));
            std::ranges::copy(Tensor(own).toFloats(), reply.logProbabilities.begin() + first + 1);
        });
        for (const int64_t position : questions)
            reply.answers.push_back(best.at(position - skipped));
        if (lensPositions == 0)
            return;
        reply.lens.blocks = head.blocks();
        for (int64_t position = start; position < end; ++position)
            reply.lens.positions.push_back(position);
        for (auto row = best.begin() + last.size(0); row != best.end(); row += end - start)
            reply.lens.cells.emplace_back(row, row + (end - start));
        reply.lens.cells.emplace_back(best.begin() + start, best.begin() + end);
    });
    return reply;
}

void TextModel::extend(EncodedPrompt prompt, Continuation& continuation, const Progress& progress)
{
    if (prompt.kind == LanguageKind::None)
        fail("only a language model can continue a text");
    const bool isMasked = prompt.kind == LanguageKind::Masked;
    const std::vector<int64_t> masks = prompt.questions();
    std::vector<int64_t>& ids =
        prompt.kind == LanguageKind::EncoderDecoder ? prompt.row.decoderIds : prompt.row.ids;
    for (size_t index = 0; index < continuation.ids.size(); ++index)
        (isMasked ? ids.at(masks.at(index)) : ids.emplace_back()) = continuation.ids[index];
    const int64_t position = isMasked ? masks.at(continuation.ids.size()) : std::ssize(ids) - 1;

    int64_t next = 0;
    m_state->withOutputs(prompt, progress, [&](const NamedTensors& outputs) {
        const LanguageHead& head = m_state->head.value();
        const at::Tensor last = head.lastOf(outputs)[0];
        head.forLogits(
            last.narrow(0, std::min(position, last.size(0) - 1), 1), progress.stop,
            [&](const at::Tensor& logits, int64_t) { next = logits.argmax().item<int64_t>(); });
    });
    continuation.ids.push_back(next);
    continuation.hasEnded = isMasked
        ? continuation.ids.size() == masks.size()
        : std::ranges::count(prompt.ends, next) > 0 || std::ssize(ids) >= prompt.context;
}

const Device& TextModel::device() const
{
    return m_state->run.device;
}

Strings TextModel::warnings() const
{
    Strings all = m_state->forward ? m_state->forward->warnings() : Strings();
    std::ranges::copy(m_state->warnings, std::back_inserter(all));
    return all;
}

} // namespace moduscope
