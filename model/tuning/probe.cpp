#include "model/tuning/probe.h"

#include "model/capture/capture.h"
#include "model/core/adapters.h"
#include "model/core/selector.h"
#include "model/core/torch_types.h"
#include "model/data/labels/class_mapping.h"
#include "model/data/relabelled.h"
#include "model/eval/tally.h"
#include "model/inspect/classifier.h"
#include "model/runtime/fallback.h"
#include "model/runtime/lanes.h"
#include "model/tuning/features.h"
#include "model/tuning/regression.h"
#include "model/tuning/suggestion.h"
#include "model/tuning/timeline.h"

#include <ATen/ops/linear.h>

#include <algorithm>
#include <chrono>

namespace moduscope {
namespace {

constexpr int64_t mostClasses = 100'000;

std::vector<Cut> cutsFor(const Network& network, const Strings& taps, ProbeStudy& study)
{
    std::vector<Cut> cuts;
    for (const std::string& path :
         taps.empty() ? chooseStages(network) : resolveTaps(network, taps, study.warnings)) {
        if (!path.empty())
            cuts.push_back({path});
    }
    if (!taps.empty() && cuts.empty())
        fail("the model itself is no layer to probe; name modules within it");
    const Timeline timeline(network);
    // Of calls that end together, the inner one comes first.
    std::ranges::stable_sort(cuts, {}, [&](const Cut& cut) {
        return std::pair(timeline.ends[siteOf(network, cut)], -siteOf(network, cut));
    });
    if (!study.classifier.empty())
        cuts.push_back({study.classifier, true});
    if (cuts.empty())
        fail("no stage was found in the model; name the nodes to probe");
    return cuts;
}

/// For each cut, a row for each sample of the data. Unreadable samples leave the split.
std::vector<at::Tensor> readSplit(const Network& network, const Dataset& data,
                                  const std::vector<Cut>& cuts, EvaluationOptions pass,
                                  ProbeStudy& study, const Progress& progress)
{
    pass.samples.clear();
    std::ranges::merge(study.split.training, study.split.heldOut, std::back_inserter(pass.samples));
    const Features features = readFeatures(network, data, cuts, pass, progress);
    study.device = features.device;
    std::ranges::copy(features.notes, std::back_inserter(study.notes));
    std::ranges::copy(features.warnings, std::back_inserter(study.warnings));
    for (std::vector<int64_t>* side : {&study.split.training, &study.split.heldOut}) {
        std::erase_if(*side, [&](int64_t sample) { return !features.isRead[sample]; });
        if (side->empty())
            fail("too few samples could be read to both train on some and hold some out");
    }
    return c10::fmap(features.byCut, [](const Tensor& rows) { return rows.torch(); });
}

/// Fits probes to one split.
class Fitter {
public:
    Fitter(const Dataset& data, const ProbeStudy& study, Precision precision)
        : m_data(data)
        , m_study(study)
        , m_precision(precision)
    {
        const at::Tensor labels = Tensor::fromIntegers(data.labels()).torch();
        m_trainingLabels = labels.index_select(0, m_training);
        m_heldOutLabels = labels.index_select(0, m_heldOut);
        const at::Tensor isPresent = m_trainingLabels.bincount({}, study.classes).gt(0);
        m_present = isPresent.nonzero().flatten();
        m_ranks = isPresent.cumsum(0).sub(1).index_select(0, m_trainingLabels);
    }

    double chance() const
    {
        return m_heldOutLabels.bincount().max().item<double>() / double(m_heldOutLabels.numel());
    }

    std::pair<Probe, LinearClassifier> fit(const Cut& cut, const at::Tensor& features,
                                           const Progress& progress) const
    {
        const at::Tensor seen = features.index_select(0, m_training);
        const LinearClassifier fitted =
            fitLogisticRegression(Tensor(seen.to(at::Device(m_study.device.name))), Tensor(m_ranks),
                                  m_present.numel(), progress);
        // A class without samples keeps its id, and can never win.
        constexpr double never = -1e4;
        const at::Tensor weight = seen.new_zeros({m_study.classes, seen.size(1)})
                                      .index_copy_(0, m_present, fitted.weight.torch().cpu());
        const at::Tensor bias = seen.new_full({m_study.classes}, never)
                                    .index_copy_(0, m_present, fitted.bias.torch().cpu());

        Tally tally({.classNames = m_data.classNames(), .samples = m_data.size()});
        tally.add(
            m_study.split.heldOut,
            {&classification(),
             Tensor(at::linear(features.index_select(0, m_heldOut), weight, bias).unsqueeze(1)),
             Tensor(m_heldOutLabels.unsqueeze(1))});
        Probe probe{cut, seen.size(1), tally.finish()};
        probe.heldOut.chosen = probe.heldOut.samplesDone = m_heldOut.numel();
        probe.heldOut.run = {m_study.device, m_precision};
        probe.trainingAccuracy = at::linear(seen, weight, bias)
                                     .argmax(1)
                                     .eq(m_trainingLabels)
                                     .mean(at::kDouble)
                                     .item<double>();
        return {probe, {Tensor(weight), Tensor(bias)}};
    }

private:
    const Dataset& m_data;
    const ProbeStudy& m_study;
    Precision m_precision;
    at::Tensor m_training = Tensor::fromIntegers(m_study.split.training).torch();
    at::Tensor m_heldOut = Tensor::fromIntegers(m_study.split.heldOut).torch();
    at::Tensor m_trainingLabels;
    at::Tensor m_heldOutLabels;
    /// The ids that have training samples, and each such sample's place among them.
    at::Tensor m_present;
    at::Tensor m_ranks;
};

/// Why a probe of the classifier's input cannot take its place. Empty if it can.
std::string obstacleToInstalling(const Network& network, const Dataset& data,
                                 const ProbeStudy& study, int64_t features, const RunOptions& run)
{
    const std::string& path = study.classifier;
    if (!network.outline().findTensor(joinPath(path, "weight")))
        return concat(path, " is weight-normed, which a probe is not.");
    if (!network.outline().findTensor(joinPath(path, "bias")))
        return concat(path, " has no bias, which a probe needs.");
    const Shape shape = network.tensor(joinPath(path, "weight")).value.shape();
    const Capture seen = capture(network, data.read(study.split.training.front(), 1).inputs,
                                 {.run = run, .inputTaps = {path}});
    const std::vector<Tensor>& inputs = seen.calls.at(path).back().inputs;
    if (inputs.empty() || inputs.front().elementCount() != features
        || network.tensor(joinPath(path, "weight")).value.elementCount()
            != shape.front() * features)
        return concat(path, " scores every token or pixel, whereas a probe reads their mean.");
    return {};
}

} // namespace

std::shared_ptr<const Dataset> withOwnClasses(std::shared_ptr<const Dataset> data,
                                              const Network& network, const DataOptions& options,
                                              const Progress& progress)
{
    std::set<int64_t> ids(data->labels().begin(), data->labels().end());
    ids.erase(ignoredLabel);
    if (network.origin().classNames.empty() || data->batchesHaveLabels() || data->hasSets()
        || (data->obstacle().empty() && std::ssize(ids) == likelyClassCount(network)))
        return data;
    Network nameless = network;
    nameless.amendOrigin([&](Origin& origin) {
        origin.setClassNames({});
        origin.isHeadUntrained = true;
        if (data->preprocessing()
            && data->preprocessing()->source == Preprocessing::Source::Measured)
            origin.preprocessing = std::make_shared<const Preprocessing>(*data->preprocessing());
    });
    std::shared_ptr<const Dataset> own = openDataset(data->path(), nameless, options, progress);
    const std::map<int64_t, int64_t> corrected = replacedLabelsOf(*data);
    if (corrected.empty() || std::ssize(own->labels()) != data->size())
        return own;
    // A sample that was moved to a class which the data does not have is left out.
    std::map<int64_t, int64_t> ownIds;
    for (int64_t sample = 0; sample < data->size(); ++sample)
        ownIds.emplace(data->underlying().labels()[sample], own->labels()[sample]);
    std::vector<int64_t> labels = own->labels();
    for (const auto& entry : corrected)
        labels[entry.first] =
            ownIds.try_emplace(data->labels()[entry.first], ignoredLabel).first->second;
    return relabelled(std::move(own), std::move(labels));
}

ProbeStudy probeLayers(const Network& network, const Dataset& data, const ProbeOptions& options,
                       const Progress& progress)
{
    network.requireRunnable();
    const auto start = std::chrono::steady_clock::now();
    ProbeStudy study{.warnings = data.warnings()};
    if (const auto node = findClassifier(network);
        node && *node != 0 && !network.outline().nodes()[*node].module->sites.empty())
        study.classifier = network.outline().nodes()[*node].path;
    std::vector<Cut> cuts = cutsFor(network, options.taps, study);
    std::vector<at::Tensor> features = inContext(data.path().string(), [&] {
        if (data.batchesHaveLabels())
            fail("a probe needs one class id for each sample, not labels for tokens or pixels");
        study.split = stratifiedSplit(data, options.split);
        study.classes =
            std::max(std::ranges::max(data.labels()) + 1, std::ssize(data.classNames()));
        if (study.classes > mostClasses)
            fail("a probe takes class ids below ", groupedDigits(mostClasses), ", not ",
                 study.classes - 1);
        return readSplit(network, data, cuts, options.pass, study, progress);
    });

    // The classifier mostly reads what the last stage gives, pooled as here.
    std::optional<size_t> feeding;
    if (!study.classifier.empty()) {
        for (size_t i = 0; i + 1 < cuts.size(); ++i) {
            if (relativeError(features[i], features.back())
                < (options.pass.run.precision == Precision::Full ? 1e-4 : 1e-2))
                feeding = i;
        }
        if (feeding || !options.taps.empty())
            cuts.pop_back();
        else
            feeding = cuts.size() - 1;
    }

    const Fitter fitter(data, study, options.pass.run.precision);
    study.chance = fitter.chance();
    LinearClassifier head;
    progress.announce("Fitting the probes");
    const auto fit = [&](size_t i, const std::stop_token& stop) {
        return [&, i, fitted = fitter.fit(cuts[i], features[i], {stop})] {
            study.probes.push_back(fitted.first);
            study.probes.back().feedsClassifier = i == feeding;
            if (i == feeding)
                head = fitted.second;
        };
    };
    runWithFallback(network, {study.device}, study.warnings, [&](const RunOptions& run) {
        study.device = run.device;
        study.probes.clear();
        runInLanes(cuts.size(), run.device.isCpu() ? availableThreads() : 1, progress.stop, fit);
    });

    if (study.classifier.empty())
        study.headObstacle = "No classifier was found in the model.";
    else if (!feeding)
        study.headObstacle = concat("No probe has the features that ", study.classifier, " reads.");
    else
        study.headObstacle = obstacleToInstalling(
            network, data, study, study.probes[*feeding].features, options.pass.run);
    if (study.headObstacle.empty()) {
        const std::string weight = joinPath(study.classifier, "weight");
        Shape shape = network.tensor(weight).value.shape();
        shape.front() = study.classes;
        study.head = {{{weight, Tensor(head.weight.torch().view(shape))},
                       {joinPath(study.classifier, "bias"), head.bias}},
                      data,
                      study.split.training,
                      progress};
    }
    study.suggestion = suggestCut(network, study);
    study.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    return study;
}

Recipe stepsToInstall(const ProbeStudy& study, const std::filesystem::path& file)
{
    if (study.head.values.empty())
        fail("no probe can be the head. ", study.headObstacle);
    return {{.op = "head",
             .select = Selector::escape(study.classifier),
             .options = {{"classes", double(study.classes)}}},
            stepToSet(study.head, file)};
}

} // namespace moduscope
