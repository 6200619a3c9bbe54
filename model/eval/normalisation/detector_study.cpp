#include "model/eval/normalisation/detector_study.h"

#include "model/eval/engine/feed.h"
#include "model/eval/tasks/detection/detecting.h"
#include "model/eval/tasks/threshold_task.h"
#include "model/runtime/batch_rows.h"
#include "model/runtime/runner.h"

#include <numeric>

namespace moduscope {
namespace {

using Numbering = std::vector<int64_t>;

void letterbox(Preprocessing& steps, Preprocessing::Size size)
{
    constexpr uint8_t grey = 114;
    steps.box = steps.crop = size;
    steps.sizing = Preprocessing::Sizing::Contain;
    steps.cropStyle.fill = {grey, grey, grey};
}

class DetectorStudy {
public:
    DetectorStudy(BoxedImages& images, const DataRequest& request)
        : m_images(images)
        , m_request(request)
        , m_steps(images.preprocessing().value())
    {
    }

    void settle()
    {
        const std::optional<DetectorForm> form = findForm();
        if (!form) { // an evaluation says why no image can be read
            m_images.settle(m_steps);
            return;
        }
        const std::vector<Preprocessing> allSteps = normalisationsFor(*form);
        const std::vector<Numbering> numberings = numberingsFor(*form);
        Trial best{allSteps.front(), numberings.front()};
        double anyClass = 0;
        const bool measures = (allSteps.size() > 1 || m_images.isNumberingOpen())
            && m_images.obstacle().empty() && !m_request.network.origin().isHeadUntrained;
        for (size_t index = 0; measures && index < allSteps.size(); ++index) {
            const std::vector<Object> found = foundWith(allSteps[index]);
            for (const Numbering& numbering : numberings) {
                // Few images are measured, so the usual way stays unless another is clearly better.
                const double score = scoreOf(found, numbering, /*tellsClasses=*/true);
                const bool isUsual = index == 0 && &numbering == &numberings.front();
                if (isUsual || score > 1.15 * best.score + 0.05)
                    best = {allSteps[index], numbering, score};
            }
            anyClass =
                std::max(anyClass, scoreOf(found, numberings.front(), /*tellsClasses=*/false));
        }
        conclude(best, allSteps.size() > 1, anyClass);
    }

private:
    struct Trial {
        Preprocessing steps;
        Numbering numbering;
        /// The AP50.
        double score = 0;
    };

    /// From the first image that can be read. Nothing if there is none.
    std::optional<DetectorForm> findForm()
    {
        constexpr Preprocessing::Size usualForYolo{640, 640};
        const Network& network = m_request.network;
        const PreprocessingRequest& wanted = m_request.options.preprocessing;
        const bool isSizingOpen = !network.origin().preprocessing && !wanted.resize && !wanted.crop;
        int64_t sample = 0;
        while (sample < m_images.size() && m_images.read(sample, 1).samples.empty())
            ++sample;
        if (sample == m_images.size())
            return std::nullopt;
        const auto run = [&] {
            m_images.tryPreprocessing(m_steps);
            return Runner(network, {})
                .run(m_images.read(sample, 1).inputs, {m_request.progress.stop})
                .outputs;
        };
        NamedTensors outputs;
        try {
            outputs = run();
        } catch (const Error&) {
            if (!isSizingOpen || m_steps.box)
                throw;
            m_steps.box = usualForYolo; // its strides may not divide the image's sides
            outputs = run();
        }
        const DetectorOutputs detector = requireDetector(network, m_images, outputs);
        const InputSpec& input = network.program().listing().inputs.front();
        if (detector.isYolo() && isSizingOpen) {
            const Shape shape =
                input.recordedShape.value_or(Shape{usualForYolo.height, usualForYolo.width});
            letterbox(m_steps, {int(shape.back()), int(shape.rbegin()[1])});
        }
        if (detector.form() != DetectorForm::Queries && !m_steps.processor.empty())
            fail("the model's images are sized by its library's own processor, which its boxes "
                 "cannot follow. Give --resize or --crop");
        if (detector.isForOneImage() && !input.isOneImage() && RowLimits(network).recorded > 1)
            fail("the model gives a list of boxes for each of ", RowLimits(network).recorded,
                 " images; export it for one image");
        if (detector.isForOneImage() || input.isOneImage())
            m_images.setMostRows(1);
        return detector.isYolo() ? DetectorForm::Grid : detector.form();
    }

    /// The usual one first.
    std::vector<Preprocessing> normalisationsFor(DetectorForm form) const
    {
        const PreprocessingRequest& wanted = m_request.options.preprocessing;
        if (wanted.normalisation == "data")
            fail("a detector's normalisation cannot be that of the data; give --mean and --std");
        const bool isGiven = !wanted.mean.empty() || !wanted.deviation.empty();
        Preprocessing steps = m_steps;
        if (steps.source != Preprocessing::Source::Assumed || isGiven) {
            steps.source = isGiven ? Preprocessing::Source::Options : steps.source;
            return {steps};
        }
        if (preparesItsImages(m_request.network)) {
            steps.mean = steps.deviation = {};
            steps.source = Preprocessing::Source::File;
            return {steps};
        }
        std::vector<Preprocessing> all;
        for (const Normalisation& usual : usualNormalisations(steps.channels)) {
            steps.mean = usual.mean;
            steps.deviation = usual.deviation;
            if (usual.name == (form == DetectorForm::Queries ? "imagenet" : "none"))
                all.insert(all.begin(), steps);
            else if (usual.name != "clip" && usual.name != "data")
                all.push_back(steps);
        }
        return all;
    }

    /// The usual one first: YOLO counts from 0, and torchvision keeps 0 for the background.
    std::vector<Numbering> numberingsFor(DetectorForm form) const
    {
        const Numbering& own = m_images.classIds();
        if (!m_images.isNumberingOpen())
            return {own};
        const auto from = [&](int64_t first) {
            Numbering ids(own.size());
            std::iota(ids.begin(), ids.end(), first);
            return ids;
        };
        const bool skipsZero = preparesItsImages(m_request.network) && own.front() == 0
            && m_images.annotations().areFractions;
        return {form == DetectorForm::Grid ? from(0)
                    : skipsZero            ? from(1)
                                           : own,
                own, from(0), from(1)};
    }

    std::vector<Object> foundWith(const Preprocessing& steps)
    {
        constexpr int64_t mostImages = 16;
        m_request.progress.announce("Measuring how the detector takes the data");
        m_images.tryPreprocessing(steps);
        std::vector<int64_t> all;
        for (const Object& object : m_images.annotations().objects) {
            if (all.empty() || all.back() != object.sample)
                all.push_back(object.sample);
        }
        EvaluationOptions options;
        for (int64_t index = 0, count = std::min(mostImages, std::ssize(all)); index < count;
             ++index)
            options.samples.push_back(all[index * std::ssize(all) / count]);
        Findings findings;
        Feed::Outcome outcome;
        Feed::run(
            m_request.network, m_images, options, m_request.progress.stop,
            [&](const Batch& batch, const NamedTensors& outputs) {
                addFindings(m_request.network, m_images, batch.samples, outputs, findings);
            },
            outcome);
        m_samples = findings.samples;
        return findings.found;
    }

    double scoreOf(const std::vector<Object>& found, const Numbering& numbering, bool tellsClasses)
    {
        if (m_images.isNumberingOpen())
            m_images.setNumbering(numbering);
        Evaluation run{
            .task = &detection(),
            .findings = std::make_shared<Findings>(Findings{.samples = m_samples, .found = found})};
        Findings& findings = *run.findings;
        for (const int64_t sample : m_samples)
            std::ranges::copy(m_images.objectsIn(sample), std::back_inserter(findings.truths));
        for (auto* objects : {&findings.truths, &findings.found}) {
            for (Object& object : *objects)
                object.classId = tellsClasses ? object.classId : 0;
        }
        if (std::ranges::all_of(findings.truths, &Object::isCrowd))
            return 0;
        findings.setClasses(tellsClasses ? m_images.judgedClasses() : Numbering{0}, {});
        thresholdTaskOf(run).conclude(run);
        return findings.meanOf(&Findings::ClassFigures::at50);
    }

    void conclude(Trial best, bool wasNormalisationOpen, double anyClass)
    {
        constexpr double leastEvidence = 0.05;
        const std::string evidence = concat("the AP50 on ", counted(std::ssize(m_samples), "image"),
                                            " is ", fourDigits(best.score));
        std::optional<Error> question;
        if (m_images.isNumberingOpen()) {
            m_images.setNumbering(best.numbering);
            Strings pairs;
            for (const MappedLabel& category : m_images.mapping())
                pairs.push_back(concat(category.label, " = ", category.id.value()));
            m_images.addRemarks({concat("The model's classes have no names. Class ids: ",
                                        abridged(pairs, 12), '.')},
                                {});
            if (anyClass > 0.4 && best.score < anyClass / 4)
                question = Error(
                    concat("the model finds the objects, but its classes have no names and are "
                           "not in the order of the categories: ",
                           evidence, ", against ", fourDigits(anyClass),
                           " for any class. List the model's classes "
                           "with --labels, or give each category its id with --label-map"));
        }
        std::string finding;
        if (wasNormalisationOpen && best.score > leastEvidence) {
            best.steps.source = Preprocessing::Source::Measured;
            finding = concat("The normalisation was measured: ", evidence, '.');
        } else if (wasNormalisationOpen) {
            finding =
                "Nothing records the normalisation, and the detector finds too little to tell it, "
                "so the usual one of its kind is assumed.";
        }
        m_images.settle(best.steps, finding, question);
    }

    BoxedImages& m_images;
    const DataRequest& m_request;
    Preprocessing m_steps;
    /// Those that were measured on.
    std::vector<int64_t> m_samples;
};

} // namespace

void settleDetector(BoxedImages& images, const DataRequest& request)
{
    if (request.network.isRunnable())
        DetectorStudy(images, request).settle();
}

} // namespace moduscope
