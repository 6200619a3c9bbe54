#include "model/eval/normalisation/normalisation.h"

#include "model/base/checksum.h"
#include "model/eval/evaluation.h"
#include "model/eval/metrics/class_order.h"
#include "model/eval/normalisation/fitness.h"
#include "model/eval/normalisation/sizing.h"
#include "model/formats/annotations.h"
#include "model/inspect/fingerprint.h"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <list>
#include <numeric>

namespace moduscope {
namespace {

using Source = Preprocessing::Source;

constexpr int64_t mostImages = 256;
/// A difference in accuracy, or a share of the predictions, that counts as another result.
constexpr double margin = 0.05;

struct Candidate : Fitness {
    Normalisation usual;
    Preprocessing steps;
    /// It is what the model's library, or its 1,000 classes, suggest.
    bool isExpected = false;

    /// These two lie close to ImageNet's, and few models are trained with them.
    bool isRare() const { return !isExpected && (usual.name == "clip" || usual.name == "data"); }

    bool beats(const Candidate& other) const
    {
        // An overconfident model has a high loss even where it is right most often.
        const double moreAccurate = lead(hits, other.hits);
        if (std::abs(moreAccurate) > 3)
            return moreAccurate > 0;
        if (other.isExpected && isRare() && meanOf(hits) < meanOf(other.hits) + margin)
            return false;
        return beatsChance && lead(other.losses, losses) > (other.isExpected ? 3 : 2);
    }
};
using Candidates = std::vector<Candidate*>;

struct Verdict {
    Preprocessing steps;
    std::string finding;
    std::optional<Error> question;
};

/// To four digits, so that people can type them.
void measureOwn(const std::vector<Image>& images, Normalisation& own)
{
    const auto rounded = [](double value) { return std::round(value / 255 * 1e4) / 1e4; };
    for (int channel = 0; channel < images.front().channels; ++channel) {
        double count = 0;
        double sum = 0;
        double squares = 0;
        for (const Image& image : images) {
            for (size_t i = channel; i < image.pixels.size(); i += image.channels, ++count) {
                sum += image.pixels[i];
                squares += image.pixels[i] * image.pixels[i];
            }
        }
        own.mean.push_back(rounded(sum / count));
        const double deviation =
            rounded(std::sqrt(std::max(0.0, squares / count - std::pow(sum / count, 2))));
        own.deviation.push_back(deviation > 0 ? deviation : 1);
    }
}

class Judge {
public:
    Judge(const ImageSelection& selection, const DataRequest& request)
        : m_selection(selection)
        , m_request(request)
        , m_assumed(selection.steps)
    {
        const PreprocessingRequest& wanted = request.options.preprocessing;
        std::vector<Normalisation> usual = usualNormalisations(m_assumed.channels);
        if (!m_assumed.mean.empty() && !m_assumed.deviation.empty())
            usual.push_back({"", "the library's", m_assumed.mean, m_assumed.deviation});
        for (Normalisation& one : usual) {
            if (one.mean.empty())
                measureOwn(selection.images, one);
            Preprocessing steps = m_assumed;
            steps.mean = wanted.mean.empty() ? one.mean : m_assumed.mean;
            steps.deviation = wanted.deviation.empty() ? one.deviation : m_assumed.deviation;
            steps.source = Source::Measured;
            const bool isExpected =
                steps.mean == m_assumed.mean && steps.deviation == m_assumed.deviation;
            if ((!one.name.empty() && one.name == wanted.normalisation)
                || std::ranges::count(m_all, steps, &Candidate::steps) == 0)
                m_all.push_back({{}, one, steps, isExpected});
        }
        for (Candidate& candidate : m_all)
            m_left.push_back(&candidate);
    }

    Verdict decide()
    {
        const PreprocessingRequest& wanted = m_request.options.preprocessing;
        if (wanted.normalisation == "data") {
            Verdict verdict{named("data").steps,
                            concat("The mean and std are those of ",
                                   imagesText(std::ssize(m_selection.images)), '.')};
            verdict.steps.source = Source::Options;
            return verdict;
        }
        // Each gives nothing if the model fails, or if it is unclear what its outputs are.
        const auto attempt = [](const auto& measure) -> std::optional<Verdict> {
            try {
                return inContext("measuring", measure);
            } catch (const Error&) {
                return std::nullopt;
            }
        };
        std::optional<Verdict> verdict;
        if (hasLoss(m_selection.set, m_request.network))
            verdict = attempt([this] { return byLoss(); });
        if (!verdict)
            verdict = attempt([this] { return byStatistics(); });
        if (!verdict && (!wanted.mean.empty() || !wanted.deviation.empty())) {
            verdict = {m_assumed,
                       concat("Measuring does not tell the ", wanted.mean.empty() ? "mean" : "std",
                              ", so it is the usual one.")};
            verdict->steps.source = Source::Options;
        }
        if (!verdict)
            verdict = attempt([this] { return byAgreement(); });
        // An evaluation meets the same failure, and says what it is.
        return verdict.value_or(
            Verdict{m_assumed,
                    "Nothing records the normalisation, and the model's outputs cannot tell it, so "
                    "the usual one is assumed."});
    }

private:
    static std::string imagesText(int64_t count) { return counted(count, "image"); }

    const Candidate& named(const std::string& name) const
    {
        return *std::ranges::find(m_all, name, [](const Candidate& one) { return one.usual.name; });
    }

    /// The expected one, or else the first.
    static const Candidate& usualOf(const Candidates& candidates)
    {
        return **std::ranges::max_element(candidates, {}, &Candidate::isExpected);
    }

    void run(int64_t count)
    {
        std::vector<std::pair<const Preprocessing*, Responses*>> steps;
        for (Candidate* candidate : m_left) {
            if (candidate->responses.size() < count)
                steps.emplace_back(&candidate->steps, &candidate->responses);
        }
        if (!steps.empty())
            gatherResponses(m_request.network, m_selection, count, steps, m_request.progress);
    }

    /// Of those that the loss cannot tell apart: the expected one, or else the lowest loss. A rare
    /// one must lead by a standard error.
    const Candidate& leader() const
    {
        const auto lossOf = [](const Candidate* one) { return meanOf(one->losses); };
        const Candidate* lowest = *std::ranges::min_element(m_left, {}, lossOf);
        const Candidate* common = *std::ranges::min_element(m_left, {}, [&](const Candidate* one) {
            return std::tuple(!one->isExpected, one->isRare(), lossOf(one));
        });
        return common->isExpected || lead(common->losses, lowest->losses) < 1 ? *common : *lowest;
    }

    /// Whether it matters which of those left is taken. An unlikely one counts only if it is
    /// better.
    bool isOpen() const
    {
        const Candidate& best = leader();
        return std::ranges::any_of(m_left, [&](const Candidate* other) {
            const double gain = meanOf(other->hits) - meanOf(best.hits);
            return (best.isExpected || other->isRare() ? gain : std::abs(gain))
                > std::max(margin, 1.5 / double(best.hits.size()));
        });
    }

    /// In rounds, each with twice the images and without those that have lost. Nothing if the
    /// model does no better than chance.
    std::optional<Verdict> byLoss()
    {
        constexpr int64_t largeModel = 5'000'000;
        const int64_t all = std::ssize(m_selection.images);
        const bool isLarge = m_request.network.countParameters().total > largeModel
            && m_selection.images.front().width >= 128;
        bool hasEvidence = false;
        Reordering order;
        for (int64_t count = std::min<int64_t>(32, all);; count = std::min(2 * count, all)) {
            run(count);
            order = likeliestOrder(m_selection.set, {m_left.begin(), m_left.end()});
            for (Candidate& candidate : m_all)
                candidate.score(order);
            hasEvidence = std::ranges::any_of(m_left, &Candidate::beatsChance);
            // Before the last round only a clear loss is final, and none is while the order of
            // the classes may yet turn out to be another.
            const bool isSure = count == all || !m_selection.set.classOrder().isGuessed || isLarge;
            Candidates unbeaten = m_left;
            std::erase_if(unbeaten, [&](const Candidate* one) {
                return hasEvidence && isSure
                    && std::ranges::any_of(m_left, [&](const Candidate* other) {
                           return other->beats(*one)
                               && (count == all || lead(one->losses, other->losses) > 3);
                       });
            });
            if (!unbeaten.empty())
                m_left = std::move(unbeaten);
            if (count == all || m_left.size() == 1
                || (isLarge && count >= 64 && (!hasEvidence || !isOpen())))
                break;
        }
        if (!hasEvidence)
            return std::nullopt;

        const Candidate& best = leader();
        Strings others;
        for (const Candidate& other : m_all) {
            if (&other != &best)
                others.push_back(concat(
                    other.usual.title, ' ', other.result(),
                    other.hits.size() < best.hits.size() ? concat(" on ", other.hits.size()) : ""));
        }
        const std::string figures =
            concat(" on ", imagesText(std::ssize(best.hits)),
                   order.empty() ? "" : ", with the classes in a better order,", " is ",
                   best.result(), ", against ", join(others));
        if (isOpen())
            return ask(
                m_left,
                concat("none of the usual ones wins. The loss with ", best.usual.title, figures));
        return Verdict{best.steps,
                       concat("The normalisation was measured, and is ", best.usual.title,
                              ": the loss", figures, '.')};
    }

    std::optional<Verdict> byStatistics() const
    {
        // Other images than those of the training move the distance by about this much.
        constexpr double slack = 0.5;
        constexpr double farthest = 1.5;
        const Network& network = m_request.network;
        const std::optional<size_t> layer = firstNormalisationLayer(network);
        if (!layer)
            return std::nullopt;
        std::map<const Candidate*, double> distances;
        for (const Candidate* one : m_left)
            distances[one] = distanceFromStatistics(network, *layer, m_selection, one->steps,
                                                    m_request.progress);
        const Candidate* best = *std::ranges::min_element(m_left, {}, [&](const Candidate* one) {
            return distances[one] - (one->isExpected ? slack : one->isRare() ? -slack / 5 : 0);
        });
        if (!(distances[best] < farthest))
            return std::nullopt;
        Strings others;
        for (const Candidate* other : m_left) {
            if (other != best)
                others.push_back(concat(other->usual.title, ' ', std::fixed, std::setprecision(2),
                                        distances[other]));
        }
        return Verdict{best->steps,
                       concat("The normalisation was measured, and is ", best->usual.title, ": on ",
                              imagesText(std::ssize(m_selection.images)), " the input of ",
                              network.outline().nodes()[*layer].path, " is ", std::fixed,
                              std::setprecision(2), distances[best],
                              " from its running statistics, against ", join(others), '.')};
    }

    /// With no evidence, the usual one will do only if the others give the same predictions.
    Verdict byAgreement()
    {
        const Candidates all = m_left;
        // Nearly any model answers otherwise to values that are 255 times as large.
        std::erase_if(m_left, [](const Candidate* one) { return one->usual.name == "bytes"; });
        run(std::max(m_left.front()->responses.size(),
                     std::min<int64_t>(32, std::ssize(m_selection.images))));
        const Candidate& usual = usualOf(m_left);
        const auto differs = [&](const Candidate* other) {
            std::vector<double> changes;
            for (int64_t image = 0; image < usual.responses.size(); ++image) {
                std::ranges::transform(usual.responses.predictions[image],
                                       other->responses.predictions[image],
                                       std::back_inserter(changes), std::not_equal_to());
            }
            return meanOf(changes) > margin;
        };
        // A new head's predictions say nothing, whereas what it learns depends on the inputs.
        if (m_request.network.origin().isHeadUntrained || std::ranges::any_of(m_left, differs))
            return ask(
                all, "neither the loss nor the statistics of a normalisation layer single one out");
        return {
            usual.steps,
            concat("The normalisation was measured, and makes no difference to the predictions on ",
                   imagesText(usual.responses.size()), ", so it is ", usual.usual.title, '.')};
    }

    Verdict ask(const Candidates& candidates, const std::string& cause) const
    {
        Strings names;
        std::vector<Answer> answers;
        for (const Candidate* one : candidates) {
            if (one->usual.name.empty())
                continue;
            names.push_back(one->usual.name);
            answers.push_back({Answer::Setting::Normalisation, one->usual.name,
                               "Normalisation: " + one->usual.title});
        }
        return {m_assumed,
                "Nothing records the normalisation and measuring does not settle it, so the usual "
                "one is assumed.",
                Error(concat("nothing records how the model's images are normalised, that changes "
                             "the result, and ",
                             cause, ". Name it with --normalisation ", join(names, "|"),
                             ", or give --mean and --std"),
                      {}, answers)};
    }

    const ImageSelection& m_selection;
    const DataRequest& m_request;
    Preprocessing m_assumed;
    std::list<Candidate> m_all;
    /// Those that have not lost.
    Candidates m_left;
};

/// All that a verdict depends on.
std::string keyOf(const ImageSelection& selection, const DataRequest& request)
{
    const ImageSet& set = selection.set;
    const PreprocessingRequest& wanted = request.options.preprocessing;
    Checksum sum;
    sum.add(concat(fingerprintOf(request.network), usageAnnotations(request.network.origin()),
                   selection.steps.describe(), wanted.normalisation, wanted.mean.size(),
                   wanted.deviation.size(), set.obstacle(), set.classOrder().isGuessed,
                   set.classOrder().classes, set.setsDigest(),
                   set.batchesHaveLabels() ? concat(set.path(), set.stamp()) : ""));
    for (size_t i = 0; i < selection.images.size(); ++i) {
        const Image& image = selection.images[i];
        sum.add(concat(image.width, ' ',
                       set.labels().empty() ? 0 : set.labels()[selection.samples[i]]));
        sum.add({reinterpret_cast<const char*>(image.pixels.data()), image.pixels.size()});
    }
    return sum.text();
}

/// `steps` with the mean and the deviation that the verdict has found for them.
Verdict judged(const ImageSelection& selection, Preprocessing steps, const DataRequest& request)
{
    // The window opens the same data again for each change to its settings.
    static std::mutex mutex;
    static std::map<std::string, Verdict> known;
    const std::string key = keyOf(selection, request);
    std::unique_lock lock(mutex);
    if (!known.contains(key)) {
        lock.unlock();
        Verdict verdict = Judge(selection, request).decide();
        lock.lock();
        known.emplace(key, std::move(verdict));
    }
    const Verdict& verdict = known.at(key);
    steps.mean = verdict.steps.mean;
    steps.deviation = verdict.steps.deviation;
    steps.source = verdict.steps.source;
    return {steps, verdict.finding, verdict.question};
}

Verdict measured(const ImageSet& images, const Preprocessing& steps, const DataRequest& request)
{
    if (steps.source != Source::Assumed || !request.network.isRunnable())
        return {steps};
    request.progress.announce("Measuring the normalisation");
    const ImageSelection selection(images, steps, mostImages, request.progress);
    // An evaluation says why none can be read.
    return selection.images.empty() ? Verdict{steps} : judged(selection, steps, request);
}

} // namespace

void settlePreprocessing(ImageSet& images, const DataRequest& request)
{
    const Preprocessing assumed = images.preprocessing().value();
    Sizing sizing = measureSizing(images, assumed, request);
    Verdict verdict = sizing.question ? Verdict{assumed, {}, sizing.question}
                                      : measured(images, sizing.steps, request);
    // Each was measured under an assumption about the other.
    if (verdict.steps.mean != assumed.mean || verdict.steps.deviation != assumed.deviation) {
        const Preprocessing first = sizing.steps;
        sizing = measureSizing(images, withSizingOf(assumed, verdict.steps), request);
        if (const Preprocessing second = withSizingOf(sizing.steps, assumed); second != first)
            verdict = measured(images, second, request);
    }
    images.settle(verdict.steps, std::string(trimmed(sizing.finding + ' ' + verdict.finding)),
                  verdict.question);
}

} // namespace moduscope
