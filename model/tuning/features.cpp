#include "model/tuning/features.h"

#include "model/data/batch_reader.h"
#include "model/eval/engine/feed.h"
#include "model/runtime/transfer.h"
#include "model/tuning/feature_program.h"

#include <deque>

namespace moduscope {

Features readFeatures(const Network& network, const Dataset& data, const std::vector<Cut>& cuts,
                      EvaluationOptions pass, const Progress& progress)
{
    pass.cache.reset();
    const int64_t count = std::ssize(pass.samplesIn(data));
    Features result{.isRead = std::vector<bool>(data.size())};
    std::vector<at::Tensor> features;
    Strings unreadable;
    int64_t done = 0;
    std::deque<std::pair<Tensor, Download>> pending;
    const auto storeOldest = [&] {
        const std::vector<at::Tensor>& outputs = pending.front().second.wait();
        for (size_t i = 0; i < outputs.size(); ++i) {
            const at::Tensor& rows = outputs[i];
            if (features.size() == i)
                features.push_back(rows.new_zeros({data.size(), rows.size(1)}));
            if (rows.size(1) != features[i].size(1))
                fail(cuts[i].title(), " gives ", features[i].size(1),
                     " features for one sample, and ", rows.size(1), " for another");
            if (!rows.isfinite().all().item<bool>())
                fail(cuts[i].title(), " gives NaN or infinity, so nothing can be fitted to it");
            features[i].index_copy_(0, pending.front().first.torch(), rows);
        }
        pending.pop_front();
    };
    const auto consume = [&](const Batch& batch, const NamedTensors& outputs) {
        pending.emplace_back(
            Tensor::fromIntegers(batch.samples),
            c10::fmap(outputs, [](const NamedTensor& one) { return one.value.torch(); }));
        if (pending.size() > Download::lag)
            storeOldest();
        for (const int64_t sample : batch.samples)
            result.isRead[sample] = true;
        std::ranges::copy(batch.unreadable, std::back_inserter(unreadable));
        done += std::ssize(batch.samples) + std::ssize(batch.unreadable);
        progress.advance(done, count);
    };
    Feed::Outcome outcome;
    progress.advance(0, count);
    Feed::run(withFeaturesAsOutputs(network, cuts), data, pass, progress.stop, consume, outcome);
    while (!pending.empty())
        storeOldest();
    result.byCut = c10::fmap<Tensor>(features);
    result.device = outcome.hasFallenBack ? Device() : pass.run.device;
    reportUnreadable(unreadable, count, result.warnings);
    result.notes = outcome.notes;
    std::ranges::copy(outcome.warnings, std::back_inserter(result.warnings));
    return result;
}

} // namespace moduscope
