#include "model/project/studies_json.h"

#include "model/base/json_fields.h"

namespace moduscope {

namespace {

OrderedJson settingsJson(const TuningOptions& options)
{
    return {
        {"held_out", options.split.heldOut},     {"seed", options.split.seed},
        {"batch_size", options.batchSize},       {"optimiser", optimiserName(options.optimiser)},
        {"learning_rate", options.learningRate}, {"head_rate", options.headRate}};
}

TuningOptions settingsFrom(const OrderedJson& json)
{
    const TuningOptions options{
        .optimiser = optimiserNamed(field<std::string>(json, "optimiser")),
        .learningRate = field<double>(json, "learning_rate"),
        .headRate = field<double>(json, "head_rate"),
        .batchSize = countField(json, "batch_size", INT32_MAX),
        .split = {field<double>(json, "held_out"), uint32_t(countField(json, "seed", INT32_MAX))}};
    if (options.batchSize == 0 || options.split.heldOut <= 0 || options.split.heldOut >= 1)
        fail("'batch_size' must be above 0, and 'held_out' between 0 and 1");
    return options;
}

OrderedJson costJson(const std::optional<CutCost>& cost)
{
    if (!cost)
        return {};
    return {{"trainable", cost->trainableParameters},  {"gradient_bytes", cost->gradientBytes},
            {"optimiser_bytes", cost->optimiserBytes}, {"activation_bytes", cost->activationBytes},
            {"step_seconds", cost->stepSeconds},       {"time_scaled", cost->isTimeScaled}};
}

std::optional<CutCost> costFrom(const OrderedJson& json)
{
    if (json.is_null())
        return std::nullopt;
    return CutCost{countField(json, "trainable"),       countField(json, "gradient_bytes"),
                   countField(json, "optimiser_bytes"), countField(json, "activation_bytes"),
                   field<double>(json, "step_seconds"), field<bool>(json, "time_scaled")};
}

OrderedJson probesJson(const Studies& studies, const PathWriter& writePath)
{
    const ProbeStudy& study = *studies.probes;
    OrderedJson json = {{"current", studies.areProbesCurrent},
                        {"suggested", orNull(study.suggestion.probe)},
                        {"selector", study.suggestion.selector},
                        {"reason", study.suggestion.reason},
                        {"training", study.split.training},
                        {"held_out", study.split.heldOut},
                        {"chance", study.chance},
                        {"classes", study.classes},
                        {"classifier", study.classifier},
                        {"install", recipeJson(studies.install, writePath)},
                        {"head_obstacle", study.headObstacle},
                        {"seconds", study.seconds},
                        {"notes", study.notes},
                        {"warnings", study.warnings}};
    for (const Probe& probe : study.probes)
        json["cuts"].push_back({{"path", probe.cut.path},
                                {"before", probe.cut.isBefore},
                                {"features", probe.features},
                                {"training_accuracy", probe.trainingAccuracy},
                                {"feeds_classifier", probe.feedsClassifier}});
    for (const std::optional<CutCost>& cost : studies.costs)
        json["costs"].push_back(costJson(cost));
    return json;
}

void readProbes(const OrderedJson& json, const PathReader& readPath,
                const std::function<Evaluation(size_t)>& readProbe, Studies& studies)
{
    const auto cuts = field<Objects>(json, "cuts");
    if (cuts.empty())
        fail("'cuts' must not be empty");
    ProbeStudy study{.suggestion = {optionalCount(json, "suggested", std::ssize(cuts) - 1),
                                    field<std::string>(json, "selector"),
                                    field<std::string>(json, "reason")},
                     .split = {field<std::vector<int64_t>>(json, "training"),
                               field<std::vector<int64_t>>(json, "held_out")},
                     .chance = field<double>(json, "chance"),
                     .classes = countField(json, "classes"),
                     .classifier = field<std::string>(json, "classifier"),
                     .headObstacle = field<std::string>(json, "head_obstacle"),
                     .seconds = field<double>(json, "seconds"),
                     .notes = field<Strings>(json, "notes"),
                     .warnings = field<Strings>(json, "warnings")};
    for (const OrderedJson& cut : cuts)
        study.probes.push_back({{field<std::string>(cut, "path"), field<bool>(cut, "before")},
                                countField(cut, "features"),
                                readProbe(study.probes.size()),
                                field<double>(cut, "training_accuracy"),
                                field<bool>(cut, "feeds_classifier")});
    for (const OrderedJson& cost : field<Objects>(json, "costs"))
        studies.costs.push_back(costFrom(cost));
    studies.probes = std::make_shared<const ProbeStudy>(std::move(study));
    studies.areProbesCurrent = field<bool>(json, "current");
    studies.install = recipeFrom(field<OrderedJson>(json, "install"), readPath);
}

OrderedJson sweepJson(const Sweep& sweep, bool isCurrent, const PathWriter& writePath)
{
    OrderedJson json = {{"current", isCurrent}, {"step", recipeJson({sweep.step}, writePath)},
                        {"paths", sweep.paths}, {"accuracy", sweep.accuracy},
                        {"count", sweep.count}, {"unit", sweep.unit},
                        {"notes", sweep.notes}, {"warnings", sweep.warnings},
                        {"heads", sweep.heads}, {"perplexity", orNull(sweep.perplexity)}};
    for (const Sweep::Point& point : sweep.points)
        json["points"].push_back({{"refusal", point.refusal},
                                  {"accuracy", point.accuracy},
                                  {"lost", point.lost},
                                  {"fixed", point.fixed},
                                  {"broken", point.broken},
                                  {"p", point.pValue},
                                  {"seconds", point.seconds},
                                  {"used_cache", point.usedCache},
                                  {"warnings", point.warnings},
                                  {"perplexity", point.perplexity},
                                  {"figure", point.figure}});
    if (const auto& figure = sweep.figure)
        json["figure"] = {{"title", figure->title}, {"key", figure->key}, {"value", figure->value}};
    return json;
}

Sweep sweepFrom(const OrderedJson& json, const PathReader& readPath)
{
    const Recipe step = recipeFrom(field<OrderedJson>(json, "step"), readPath);
    if (step.size() != 1)
        fail("'step' must be one step");
    Sweep sweep{.step = step.front(),
                .paths = field<Strings>(json, "paths"),
                .heads = field<std::vector<int64_t>>(json, "heads"),
                .accuracy = field<double>(json, "accuracy"),
                .count = countField(json, "count"),
                .unit = field<std::string>(json, "unit"),
                .notes = field<Strings>(json, "notes"),
                .warnings = field<Strings>(json, "warnings")};
    for (const OrderedJson& point : field<Objects>(json, "points"))
        sweep.points.push_back(
            {field<std::string>(point, "refusal"), field<double>(point, "accuracy"),
             field<double>(point, "lost"), countField(point, "fixed"), countField(point, "broken"),
             field<double>(point, "p"), field<double>(point, "seconds"),
             field<bool>(point, "used_cache"), field<Strings>(point, "warnings"),
             field<double>(point, "perplexity"), field<double>(point, "figure")});
    if (const auto figure = field<OrderedJson>(json, "figure"); !figure.is_null())
        sweep.figure = {field<std::string>(figure, "title"), field<std::string>(figure, "key"),
                        field<double>(figure, "value")};
    if (!field<OrderedJson>(json, "perplexity").is_null())
        sweep.perplexity = field<double>(json, "perplexity");
    if (!sweep.heads.empty() && sweep.heads.size() != sweep.paths.size())
        fail("it has not one of 'heads' for each of 'paths'");
    if (sweep.points.size() > sweep.paths.size())
        fail("it has more 'points' than 'paths'");
    return sweep;
}

OrderedJson trialJson(const Studies::Trial& trial, const PathWriter& writePath)
{
    const Tuning& tuning = *trial.tuning;
    return {{"run", trial.run},
            {"keep", recipeJson(trial.keep, writePath)},
            {"settings", settingsJson(tuning.options)},
            {"trainable", tuning.trainableParameters},
            {"seconds", tuning.seconds},
            {"losses", tuning.losses},
            {"notes", tuning.notes},
            {"warnings", tuning.warnings}};
}

Studies::Trial trialFrom(const OrderedJson& json, const PathReader& readPath)
{
    Tuning tuning{.losses = field<std::vector<double>>(json, "losses"),
                  .options = settingsFrom(field<OrderedJson>(json, "settings")),
                  .trainableParameters = countField(json, "trainable"),
                  .seconds = field<double>(json, "seconds"),
                  .notes = field<Strings>(json, "notes"),
                  .warnings = field<Strings>(json, "warnings")};
    const Recipe keep = recipeFrom(field<OrderedJson>(json, "keep"), readPath);
    if (keep.size() > 1 || (keep.size() == 1 && keep.front().op != "set_tensors"))
        fail("'keep' must be one set_tensors step, or none");
    return {int(countField(json, "run", INT32_MAX)),
            std::make_shared<const Tuning>(std::move(tuning)), keep};
}

} // namespace

std::string studiesText(const Studies& studies, const PathWriter& writePath)
{
    OrderedJson json = {{"settings", settingsJson(studies.settings)},
                        {"data_fingerprint", studies.dataFingerprint}};
    if (studies.probes)
        json["probes"] = probesJson(studies, writePath);
    if (studies.sweep)
        json["sweep"] = sweepJson(*studies.sweep, studies.isSweepCurrent, writePath);
    for (const Studies::Trial& trial : studies.trials)
        json["trials"].push_back(trialJson(trial, writePath));
    return jsonText(json) + '\n';
}

Studies parseStudies(std::string_view text, const PathReader& readPath,
                     const std::function<Evaluation(size_t)>& readProbe)
{
    const OrderedJson json = parseJson(text);
    Studies studies{settingsFrom(field<OrderedJson>(json, "settings")),
                    field<std::string>(json, "data_fingerprint")};
    if (const auto probes = field<OrderedJson>(json, "probes"); !probes.is_null())
        inContext("its probes", [&] { readProbes(probes, readPath, readProbe, studies); });
    if (const auto sweep = field<OrderedJson>(json, "sweep"); !sweep.is_null()) {
        studies.sweep = std::make_shared<const Sweep>(
            inContext("its sweep", [&] { return sweepFrom(sweep, readPath); }));
        studies.isSweepCurrent = field<bool>(sweep, "current");
    }
    for (const OrderedJson& trial : field<Objects>(json, "trials"))
        studies.trials.push_back(inContext(concat("trial ", studies.trials.size() + 1),
                                           [&] { return trialFrom(trial, readPath); }));
    return studies;
}

} // namespace moduscope
