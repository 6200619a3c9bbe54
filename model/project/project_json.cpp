#include "model/project/project_json.h"

#include "model/base/json_fields.h"
#include "model/transforms/transform.h"

#include <set>

namespace moduscope {
namespace {

constexpr int projectVersion = 2;
constexpr int64_t mostRuns = 1'000'000;
const Strings roleNames = {"output", "input", "gradient"};
constexpr std::array predictionKeys = {"file", "predicted", "labels", "label_map"};

/// Puts what `convert` makes of each path of the steps in its place.
Recipe withPaths(Recipe recipe, const std::function<std::string(std::string, bool)>& convert)
{
    for (Step& step : recipe) {
        for (const OptionSpec& spec : transformNamed(step.op).options) {
            const auto option = step.options.find(spec.name);
            if (!spec.isPath() || option == step.options.end())
                continue;
            if (auto* path = std::get_if<std::string>(&option->second))
                *path = convert(*path, spec.travels);
        }
    }
    return recipe;
}

OrderedJson runJson(const ProjectRun& run, const std::string& place, const PathWriter& writePath)
{
    OrderedJson json = {{"number", run.number}, {"evaluation", place}};
    if (run.evaluation->isImported) {
        for (size_t index = 0; index < predictionKeys.size(); ++index)
            json["predictions"][predictionKeys.at(index)] =
                writePath(run.predictionFiles.at(index), false);
        return json;
    }
    json.update(OrderedJson{{"model", run.model},
                            {"steps", run.steps},
                            {"trial", run.trial},
                            {"bytes", run.bytes},
                            {"steps_before", orNull(run.stepsBefore)},
                            {"kept", run.isKept},
                            {"data", dataJson(run.data, writePath)},
                            {"data_fingerprint", run.dataFingerprint}});
    return json;
}

ProjectRun runFrom(const OrderedJson& json, size_t steps, const PathReader& readPath)
{
    ProjectRun run{.number = int(countField(json, "number", mostRuns)),
                   .model = field<std::string>(json, "model"),
                   .steps = field<Strings>(json, "steps"),
                   .trial = field<std::string>(json, "trial"),
                   .bytes = countField(json, "bytes"),
                   .stepsBefore = optionalCount(json, "steps_before", int64_t(steps)),
                   .isKept = field<bool>(json, "kept"),
                   .data = dataFrom(field<OrderedJson>(json, "data"), readPath),
                   .dataFingerprint = field<std::string>(json, "data_fingerprint")};
    if (run.isKept && run.stepsBefore.value_or(steps) == steps)
        fail("no step has kept its weights");
    const auto files = field<OrderedJson>(json, "predictions");
    for (size_t index = 0; index < predictionKeys.size() && !files.is_null(); ++index)
        run.predictionFiles.at(index) =
            readPath(field<std::string>(files, predictionKeys.at(index)));
    return run;
}

int64_t versionOf(const OrderedJson& json)
{
    const int64_t version = countField(json, "version");
    if (version > projectVersion)
        fail("the project has version ", version, ", which needs a newer Moduscope");
    if (version < 1)
        fail("'version' must be a number from 1 to ", projectVersion);
    return version;
}

/// In version 1, naming one step of the preprocessing skipped all others.
void spellOutSkippedSteps(PreprocessingRequest& request)
{
    if (request.isEmpty())
        return;
    request.resize = request.resize.value_or(0);
    request.crop = request.crop.value_or(0);
    request.filter = Filter::Bilinear;
    if (request.mean.empty())
        request.mean = {0};
    if (request.deviation.empty())
        request.deviation = {1};
}

void upgradeFromVersion1(Project& project)
{
    spellOutSkippedSteps(project.data.options.preprocessing);
    for (ProjectRun& run : project.runs)
        spellOutSkippedSteps(run.data.options.preprocessing);
    for (Step& step : project.recipe)
        step.forgivesNames = true;
}

} // namespace

OrderedJson recipeJson(const Recipe& recipe, const PathWriter& writePath)
{
    return parseJson(recipeText(withPaths(recipe, writePath)));
}

Recipe recipeFrom(const OrderedJson& json, const PathReader& readPath)
{
    return withPaths(parseRecipe(jsonText(json)),
                     [&](const std::string& path, bool) { return readPath(path); });
}

std::string projectText(const Project& project, const std::filesystem::path& folder,
                        const PathWriter& writePath, const Strings& runs)
{
    OrderedJson json = {
        {"version", projectVersion},
        {"folder", folder.string()},
        {"model",
         {{"path", writePath(project.model, false)},
          {"key", project.key},
          {"fingerprint", project.fingerprint},
          {"edited_fingerprint", project.editedFingerprint}}},
        {"recipe", recipeJson(project.recipe, writePath)},
        {"pins", OrderedJson::array()},
        {"pin_budget", project.pinBudget},
        {"data", dataJson(project.data, writePath)},
        {"device", project.run.device.name},
        {"precision", precisionName(project.run.precision)},
        {"exact", project.isExact},
        {"runs", OrderedJson::array()},
        {"reviewed", project.reviewed},
    };
    if (const auto& built = project.architecture)
        json["model"]["architecture"] = {{"spec", built->spec},
                                         {"arguments", built->arguments},
                                         {"input_shapes", built->inputShapes},
                                         {"base", built->base}};
    for (const auto& [path, role] : project.pins)
        json["pins"].push_back({{"path", path}, {"role", roleNames[size_t(role)]}});
    for (size_t index = 0; index < runs.size(); ++index)
        json["runs"].push_back(runJson(project.runs[index], runs[index], writePath));
    for (const auto& [data, decisions] : project.decisions) {
        for (const auto& [sample, decision] : decisions)
            json["decisions"][data].push_back({{"index", sample},
                                               {"label", decision.label},
                                               {"name", decision.name},
                                               {"digest", decision.digest},
                                               {"given", decision.given}});
    }
    if (!project.savedAs.empty())
        json["saved_as"] = project.savedAs.string();
    return jsonText(json, 2) + '\n';
}

Project parseProject(std::string_view text,
                     const std::function<PathReader(const std::filesystem::path&)>& readerFor,
                     Strings& runs)
{
    const OrderedJson json = parseJson(text);
    const int64_t version = versionOf(json);
    const PathReader readPath = readerFor(field<std::string>(json, "folder"));
    const auto model = field<OrderedJson>(json, "model");
    const Recipe recipe = inContext(
        "its recipe", [&] { return recipeFrom(field<OrderedJson>(json, "recipe"), readPath); });
    Project project{
        .model = readPath(field<std::string>(model, "path")),
        .key = field<std::string>(model, "key"),
        .fingerprint = field<std::string>(model, "fingerprint"),
        .editedFingerprint = field<std::string>(model, "edited_fingerprint"),
        .recipe = recipe,
        .pinBudget =
            optionalCount(json, "pin_budget", 1'000'000'000'000).value_or(Project().pinBudget),
        .data = dataFrom(field<OrderedJson>(json, "data"), readPath),
        .run = {{field<std::string>(json, "device")},
                precisionNamed(field<std::string>(json, "precision"))},
        .isExact = field<bool>(json, "exact"),
        .reviewed = int(countField(json, "reviewed", mostRuns)),
        .savedAs = field<std::string>(json, "saved_as")};
    if (project.model.empty())
        fail("it names no model");
    if (const auto built = field<OrderedJson>(model, "architecture"); !built.is_null())
        project.architecture = {
            field<std::string>(built, "spec"), field<Strings>(built, "arguments"),
            field<Strings>(built, "input_shapes"), field<std::string>(built, "base")};
    for (const OrderedJson& pin : field<Objects>(json, "pins"))
        project.pins.push_back(
            {field<std::string>(pin, "path"), choiceField<Pin::Role>(pin, "role", roleNames)});
    const auto decided = field<std::map<std::string, Objects>>(json, "decisions");
    for (const auto& [data, decisions] : decided) {
        for (const OrderedJson& one : decisions)
            project.decisions[data][countField(one, "index")] = {
                countField(one, "label", INT32_MAX), field<std::string>(one, "name"),
                field<uint64_t>(one, "digest"), field<std::string>(one, "given")};
    }
    std::set<int> numbers = {0};
    for (const OrderedJson& run : field<Objects>(json, "runs")) {
        inContext(concat("run ", runs.size() + 1), [&] {
            project.runs.push_back(runFrom(run, recipe.size(), readPath));
            if (!numbers.insert(project.runs.back().number).second)
                fail("'number' must be above 0, and that of no other run");
            runs.push_back(field<std::string>(run, "evaluation"));
        });
    }
    if (version == 1)
        upgradeFromVersion1(project);
    return project;
}

} // namespace moduscope
