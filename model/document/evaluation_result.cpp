#include "model/document/evaluation_result.h"

#include "model/capture/input_picture.h"
#include "model/data/fingerprint.h"
#include "model/document/convert.h"
#include "model/document/fixed_text.h"
#include "model/eval/tasks/threshold_task.h"
#include "model/eval/tasks/tokens/entities.h"
#include "model/inspect/fingerprint.h"

#include <QObject>

namespace moduscope {

EvaluationResult::EvaluationResult(Evaluation finished)
    : evaluation(std::move(finished))
    , report(evaluation.report())
    , figure(evaluation.task->leadingFigure(evaluation))
    , matrix(
          std::make_shared<IndexedMatrix>(evaluation.matrix, std::string(evaluation.task->unit())))
{
    if (evaluation.entities) {
        entityMatrix = std::make_shared<IndexedMatrix>(evaluation.entities->matrix, "entity",
                                                       IndexedMatrix::Kind::Entities);
    }
}

QString EvaluationResult::title() const
{
    return QObject::tr("Run %1: %2").arg(number).arg(network ? recipeText() : dataName());
}

QString EvaluationResult::headline(int decimals) const
{
    if (evaluation.perplexity)
        return toQt(perplexityText(evaluation.perplexity->value));
    return figure ? toQt(fourDigits(figure->value)) : percentText(report.accuracy, decimals);
}

std::shared_ptr<EvaluationResult> EvaluationResult::judgedAt(const Thresholds& thresholds) const
{
    auto other = std::make_shared<EvaluationResult>(*this);
    thresholdTaskOf(evaluation).judge(other->evaluation, thresholds);
    other->report = other->evaluation.report();
    other->matrix = std::make_shared<IndexedMatrix>(other->evaluation.matrix, matrix->unit);
    return other;
}

Strings EvaluationResult::classNames() const
{
    const ConfusionMatrix& counts = evaluation.matrix;
    Strings names = dataset && !counts.names.empty() ? dataset->classNames() : Strings();
    for (size_t index = 0; index < counts.names.size(); ++index) {
        while (std::ssize(names) <= counts.labels[index])
            names.push_back(concat(names.size()));
        if (counts.labels[index] >= 0)
            names[counts.labels[index]] = counts.names[index];
    }
    return names;
}

std::string EvaluationResult::decisionKey() const
{
    return evaluation.task == &classification() ? dataFingerprint : "";
}

Decisions EvaluationResult::decisionsIn(const DecisionBook& book) const
{
    return decisionKey().empty() ? Decisions() : decisionsOn(book, decisionKey(), dataset.get());
}

RunPtr withDecisions(const RunPtr& run, const DecisionBook& book)
{
    RunPtr original = uncorrected(run);
    const Decisions decisions = run->decisionsIn(book);
    if (decisions.empty())
        return original;
    const Strings names = original->classNames();
    auto corrections = correctionsIn(decisions, original->evaluation, names);
    if (corrections.empty())
        return original;
    if (corrections == run->corrections)
        return run;
    auto other = std::make_shared<EvaluationResult>(*run);
    other->evaluation =
        withCorrections(original->evaluation, std::move(other->evaluation), corrections, names);
    other->report = other->evaluation.report();
    other->matrix = std::make_shared<IndexedMatrix>(other->evaluation.matrix, run->matrix->unit);
    other->original = original;
    other->corrections = std::move(corrections);
    return other;
}

bool EvaluationResult::scoresTokens() const
{
    return evaluation.perplexity || evaluation.task == &tokenClassification();
}

QString EvaluationResult::recipeText() const
{
    if (!network)
        return QObject::tr("made elsewhere");
    constexpr qsizetype mostListed = 12;
    const QString listed = steps.size() <= mostListed
        ? steps.join("; ")
        : QObject::tr("%L1 steps, ending in %2").arg(steps.size()).arg(steps.back());
    if (isTrial()) {
        return steps.isEmpty() ? QObject::tr("trial, %1").arg(trial)
                               : QObject::tr("trial, %1, after %2").arg(trial, listed);
    }
    return steps.isEmpty() ? QObject::tr("unedited") : listed;
}

QString EvaluationResult::dataName() const
{
    const QString file = files.predicted.isEmpty() ? files.path : files.predicted;
    return (network ? fromPath(data.path) : file).section('/', -1, -1, QString::SectionSkipEmpty);
}

QStringList EvaluationResult::settings() const
{
    const DataOptions& options = data.options;
    QStringList phrases;
    if (evaluation.preprocessing)
        phrases = toQt(evaluation.preprocessing->describe()).split(", ");
    const auto add = [&](const QString& form, const QString& value) {
        if (!value.isEmpty())
            phrases.append(form.arg(value));
    };
    Strings entries;
    for (const auto& [label, target] : options.labelMap.targets)
        entries.push_back(concat(label, " → ", target));
    add(QObject::tr("labels mapped: %1"), toQt(join(entries)));
    add(QObject::tr("names from %1"), network ? fromPath(options.labels.filename()) : files.labels);
    add(QObject::tr("label map %1"), files.labelMap);
    add(QObject::tr("labels in %1"), toQt(options.labelColumn));
    add(QObject::tr("inputs in %1"), toQt(join(options.inputColumns)));
    add(QObject::tr("tokenizer %1"), toQt(options.tokenizer));
    add(QObject::tr("at most %1 tokens"),
        options.maxLength > 0 ? QString::number(options.maxLength) : QString());
    add(QObject::tr("task %1"), toQt(options.task));
    add(QObject::tr("%1 Hz"),
        options.sampleRate > 0 ? QString::number(options.sampleRate) : QString());
    if (options.preprocessing.followsExif)
        phrases.append(QObject::tr("turned by EXIF"));
    return phrases;
}

bool EvaluationResult::isKeptBy(const Step& step) const
{
    const auto path = step.options.find("path");
    return isTrial() && step.enabled && path != step.options.end()
        && path->second == OptionValue(tunedFile.string());
}

void EvaluationResult::setSubject(const Snapshot& evaluated, const QStringList& captions,
                                  const std::shared_ptr<const Dataset>& samples,
                                  const DataOptions& options)
{
    network = evaluated;
    model = fromPath(network->origin().fileName());
    steps = captions;
    bytes = network->byteCount();
    dataset = samples;
    data = {dataset->path(), options};
    dataFingerprint = fingerprintOf(*dataset);
    findLook();
}

void EvaluationResult::findLook()
{
    if (evaluation.predictions.empty())
        return;
    const int64_t sample = evaluation.predictions.front().sample;
    try {
        if (dataset->passageOf(sample))
            look = Look::Text;
        else if (dataset->kind() == Dataset::Kind::Sound
                 || !pictureOf(*network, dataset->read(sample, 1).inputs, dataset->preprocessing())
                         .pixels.empty())
            look = Look::Picture;
    } catch (const std::exception&) {
        look = Look::Plain; // data that has just vanished must not cost a finished run
    }
}

} // namespace moduscope
