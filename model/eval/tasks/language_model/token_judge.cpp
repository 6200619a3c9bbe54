#include "model/eval/tasks/language_model/token_judge.h"

#include "model/data/dataset.h"
#include "model/eval/verdicts.h"
#include "model/runtime/transfer.h"

#include <ATen/ops/cat.h>

namespace moduscope {

NamedTensors judgeTokens(const LanguageHead& head, const NamedTensors& outputs,
                         const Tensor& labels, const std::stop_token& stop)
{
    const at::Tensor& features = head.lastOf(outputs);
    const at::Tensor& all = labels.torch();
    if (features.dim() != 3 || features.sizes().slice(0, 2) != all.sizes())
        fail("a perplexity needs scores at each of the positions ", shapeText(labels.shape()),
             ", but the model gives ", shapeText(features.sizes().vec()));
    const at::Tensor places = all.flatten().ne(ignoredLabel).nonzero().flatten();
    const at::Tensor truths =
        upload(all.flatten().index_select(0, places), features.device()).unsqueeze(1);
    const auto highest = all.max().item<int64_t>();

    std::array<std::vector<at::Tensor>, PartCount> parts;
    const auto judge = [&](const at::Tensor& logits, int64_t first) {
        const int64_t vocabulary = logits.size(1);
        if (highest >= vocabulary)
            fail("the tokenizer gives the id ", highest, ", but the model scores only ",
                 counted(vocabulary, "token"));
        const at::Tensor truth = truths.narrow(0, first, logits.size(0));
        const at::Tensor logs = logits.log_softmax(1);
        const auto [best, ids] = logs.topk(std::min(topCount, vocabulary), 1);
        // Of equal scores argmax takes the first.
        parts[Predicted].push_back(
            ids.masked_fill(best.lt(best.narrow(1, 0, 1)), vocabulary).amin(1));
        parts[Confidences].push_back(best.select(1, 0).exp());
        parts[InTopFive].push_back(ids.eq(truth).any(1));
        parts[Losses].push_back(logs.gather(1, truth).neg());
    };
    head.forLogits(features.flatten(0, 1).index_select(0, upload(places, features.device())), stop,
                   judge);

    NamedTensors verdicts(PartCount);
    for (const VerdictPart part : {Predicted, Confidences, InTopFive, Losses})
        verdicts[part].value =
            Tensor(part == InTopFive ? at::cat(parts[part]).sum() : at::cat(parts[part]));
    return verdicts;
}

} // namespace moduscope
