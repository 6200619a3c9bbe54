#include "model/eval/imported/imported_findings.h"

#include "model/data/boxes/coco.h"
#include "model/eval/tasks/threshold_task.h"

#include <ATen/core/Tensor.h>

#include <numeric>

namespace moduscope {
namespace {

Evaluation concluded(const Task& task, Findings findings, int64_t samples,
                     const PredictionFiles& files)
{
    findings.samples.resize(samples);
    std::iota(findings.samples.begin(), findings.samples.end(), 0);
    Evaluation run{.task = &task,
                   .dataSize = samples,
                   .samplesDone = samples,
                   .findings = std::make_shared<Findings>(std::move(findings)),
                   .thresholds = files.thresholds};
    thresholdTaskOf(run).conclude(run);
    return run;
}

} // namespace

Evaluation judgeCocoResults(const PredictionFiles& files, const Progress& progress)
{
    const BoxAnnotations truth = inContext(files.path.string(), [&] {
        if (cocoContentOf(files.path) == CocoContent::Results)
            fail("it holds detections, and no annotations. Give it as the results, and those with "
                 "--truth");
        if (files.path.extension() == ".yaml" || is_directory(files.path))
            fail("detections are judged against COCO's annotations, and not against YOLO's");
        return readCocoAnnotations(files.path, progress);
    });
    Findings findings{.truths = truth.objects, .found = inContext(files.predicted.string(), [&] {
                                                   return readCocoResults(files.predicted, truth,
                                                                          files.labelMap, progress);
                                               })};
    for (const auto& [id, name] : truth.categories) {
        findings.classes.push_back(id);
        findings.names.push_back(name);
    }
    for (auto* objects : {&findings.truths, &findings.found}) {
        for (Object& object : *objects)
            object.classId = int32_t(findings.classes[object.classId]);
    }
    Evaluation run = inContext(files.path.string(), [&] {
        return concluded(detection(), std::move(findings), std::ssize(truth.images), files);
    });
    run.warnings = truth.warnings;
    std::ranges::transform(truth.images, std::back_inserter(run.sources),
                           &BoxAnnotations::Picture::file);
    return run;
}

Evaluation judgeTagScores(const Tensor& truth, const Tensor& scores, ScoreKind kind,
                          const ClassNames& names, const PredictionFiles& files)
{
    const int64_t classes = truth.shape().back();
    if (!files.labelMap.isEmpty() || kind == ScoreKind::Regression)
        fail("arrays of tags take neither a label map nor the scores of a regression");
    if (!names.isEmpty() && std::ssize(names.names()) != classes)
        fail("they have ", classes, " tags, but there are names for ", names.names().size());
    const at::Tensor values = scores.torch().to(at::kFloat);
    if (values.isnan().any().item<bool>())
        fail("the scores hold NaN");
    const std::vector<float> probabilities =
        Tensor(kind == ScoreKind::Logits ? values.sigmoid() : values).toFloats();
    const std::vector<float> marks = truth.toFloats();
    Findings findings;
    for (int64_t at = 0; at < std::ssize(marks); ++at)
        findings.tags.push_back(
            {int32_t(at / classes), int32_t(at % classes), probabilities[at], int32_t(marks[at])});
    std::vector<int64_t> ids(classes);
    std::iota(ids.begin(), ids.end(), 0);
    findings.setClasses(ids, names.names());
    return concluded(multiLabel(), std::move(findings), truth.shape().front(), files);
}

} // namespace moduscope
