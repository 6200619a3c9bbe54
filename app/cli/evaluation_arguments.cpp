#include "app/cli/shared_arguments.h"
#include "model/eval/sweep.h"

namespace moduscope::cli {
namespace {

using Command = Arguments::Command;

void addThresholds(CLI::App& sub, Thresholds& thresholds)
{
    CLI::Option_group& group = *sub.add_option_group("Judging tags and boxes");
    const auto add = [&](const char* flag, std::optional<double>& target, double least,
                         const char* help) {
        const auto store = [&target, flag, least](double value) {
            if (!(value >= least && value <= 1))
                fail(flag, " must lie between ", least, " and 1, not at ", value);
            target = value;
        };
        group.add_option_function<double>(flag, store, help);
    };
    add("--threshold", thresholds.confidence, 0,
        "The least score that counts; by default 0.5 for tags and 0.25 for boxes");
    add("--iou", thresholds.overlap, 0.01,
        "The least overlap of a box with its object; by default 0.5");
}

void addReviewOptions(CLI::App& sub, Arguments& arguments)
{
    addLabelMap(sub, arguments);
    CLI::Option_group& group = *sub.add_option_group("Saving");
    group
        .add_option("--predictions", arguments.predictions,
                    "Each prediction as CSV, or a detector's boxes as COCO's .json")
        ->type_name("FILE");
    group.add_option("--report", arguments.report, "The report, as .txt, .json or .csv")
        ->type_name("FILE");
    group.add_option("--html", arguments.page, "One page with all of it")->type_name("FILE");
    group.add_option("--matrix", arguments.matrix, "The matrix, into this folder")
        ->type_name("DIR");
    group
        .add_option("--matrix-format", arguments.matrixFormats,
                    "Its formats, joined by commas; by default png")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->check(CLI::IsMember({"png", "pdf", "csv"}));
    group.add_option("--prefix", arguments.prefix, "The start of its name");
    CLI::Option* by =
        group.add_option("--normalize-by", arguments.normalization, "Divide it by these sums")
            ->check(CLI::IsMember({"rows", "columns", "total"}));
    group
        .add_flag_callback(
            "--normalize", [&arguments] { arguments.normalization = "rows"; },
            "The same as --normalize-by rows")
        ->excludes(by);
    sub.add_flag("--curves", arguments.curves, "Add precision-recall and ROC curves to the JSON");
}

CLI::App* addEval(CLI::App& app, Arguments& arguments)
{
    CLI::App* sub = addCommand(app, "eval", Command::Eval,
                               "Compute the confusion matrix and the report", arguments);
    sub->add_option("--data", arguments.data, dataHelp)->required();
    addExact(*sub, arguments);
    sub->add_flag("--include-training", arguments.includesTrainedOn,
                  "Also count the samples that a trial or a probe has fitted the model to");
    sub->add_option(
           "--slice", arguments.dataOptions.asideColumns,
           "Add the accuracy by a column of the data, or by image size, aspect ratio, brightness, "
           "duration or text length; may be repeated")
        ->type_name("COLUMN")
        ->allow_extra_args(false);
    addReviewOptions(*sub, arguments);
    sub->add_flag("--cost", arguments.costs,
                  "Add the size, the latency and each module's share of it");
    return sub;
}

CLI::App* addMistakes(CLI::App& app, Arguments& arguments)
{
    CLI::App* sub = addCommand(app, "mistakes", Command::Mistakes,
                               "List the labels that are probably wrong", arguments);
    CLI::Option* data = sub->add_option("--data", arguments.data, dataHelp);
    sub->add_option("SCORES", arguments.input,
                    "An .npy file of scores, with one of labels in the place of the model")
        ->excludes(data);
    return sub;
}

CLI::App* addEmbed(CLI::App& app, Arguments& arguments)
{
    CLI::App* sub = addCommand(app, "embed", Command::Embed,
                               "Map the samples as the model sees them", arguments);
    sub->add_option("--data", arguments.data, dataHelp)->required();
    sub->add_option("--tap", arguments.taps,
                    "The module or call whose output is mapped; by default the classifier's input")
        ->type_name("SEL")
        ->allow_extra_args(false);
    sub->add_option("-o", arguments.output, "The table of points")
        ->type_name("OUT.csv")
        ->required();
    return sub;
}

CLI::App* addCompare(CLI::App& app, Arguments& arguments)
{
    CLI::App* sub =
        addCommand(app, "compare", Command::Compare,
                   "Evaluate the model and variants of it, and say what each changes", arguments);
    sub->add_option("--data", arguments.data, dataHelp)->required();
    sub->add_option("--variant", arguments.variants,
                    "A recipe to apply to the model; may be repeated")
        ->type_name("RECIPE")
        ->allow_extra_args(false)
        ->required();
    addExact(*sub, arguments);
    addCacheSize(*sub, arguments);
    addLabelMap(*sub, arguments);
    return sub;
}

CLI::App* addSweep(CLI::App& app, Arguments& arguments)
{
    CLI::App* sub =
        addCommand(app, "sweep", Command::Sweep,
                   "Apply a transform to each module in turn, and say what each loses", arguments);
    sub->add_option("--data", arguments.data, dataHelp)->required();
    addSelect(*sub, arguments,
              "The modules; by default every layer with a weight matrix or kernel, or for ablate "
              "every attention head");
    sub->add_option("--op", arguments.op, "The transform")
        ->check(CLI::IsMember(sweepOps()))
        ->required();
    sub->add_option("--set", arguments.settings,
                    "One of its options, as in a recipe, such as amount=0.5; may be repeated")
        ->type_name("KEY=VALUE")
        ->allow_extra_args(false);
    addExact(*sub, arguments);
    addCacheSize(*sub, arguments);
    addLabelMap(*sub, arguments);
    return sub;
}

CLI::App* addShrink(CLI::App& app, Arguments& arguments)
{
    CLI::App* sub =
        addCommand(app, "shrink", Command::Shrink,
                   "Choose channels to remove and layers for int8, within a budget", arguments);
    sub->add_option("--data", arguments.data, dataHelp)->required();
    sub->add_option("--budget", arguments.budget, "The points of accuracy that may be lost")
        ->type_name("POINTS")
        ->check(CLI::Range(0.0, 100.0))
        ->capture_default_str();
    const auto aim = [&arguments](const std::string& name) {
        arguments.goal = name == "size" ? ShrinkOptions::Goal::Size : ShrinkOptions::Goal::Speed;
    };
    sub->add_option_function<std::string>("--goal", aim, "What to spend them on; by default size")
        ->check(CLI::IsMember({"size", "speed"}));
    sub->add_option("--save-recipe", arguments.savedRecipe, "Save all steps as a recipe")
        ->type_name("FILE");
    sub->add_option("-o,--output", arguments.output, "Export the shrunk model, as export does");
    addCacheSize(*sub, arguments);
    addLabelMap(*sub, arguments);
    return sub;
}

void addReport(CLI::App& app, Arguments& arguments)
{
    CLI::App* sub = app.add_subcommand("report", "Review predictions that were made elsewhere");
    sub->callback([&arguments] { arguments.command = Command::Report; });
    sub->add_option("PREDICTIONS", arguments.data,
                    "A table of true and predicted labels, an .npy file of true ones, or "
                    "detections as COCO's results")
        ->required();
    CLI::Option* predicted = sub->add_option(
        "PREDICTED", arguments.input, "With that .npy file, one of predicted ids or of scores");
    sub->add_option("--truth", arguments.truth, "With detections, the COCO annotations")
        ->type_name("FILE")
        ->excludes(predicted);
    addTask(*sub, arguments.dataOptions);
    addThresholds(*sub, arguments.thresholds);
    sub->add_option("--labels", arguments.dataOptions.labels, "Class names: a text list or JSON")
        ->type_name("FILE");
    addScoreKind(*sub, arguments);
    sub->add_flag("--json", arguments.json, jsonHelp);
    addReviewOptions(*sub, arguments);
}

} // namespace

void addEvaluationCommands(CLI::App& app, Arguments& arguments)
{
    for (const auto add : {addEval, addCompare, addSweep, addShrink}) {
        CLI::App& sub = *add(app, arguments);
        addRunAndDataOptions(sub, arguments);
        addThresholds(sub, arguments.thresholds);
    }
    addReport(app, arguments);
    for (const auto add : {addMistakes, addEmbed}) {
        CLI::App& sub = *add(app, arguments);
        addLabelMap(sub, arguments);
        addRunAndDataOptions(sub, arguments);
    }
}

} // namespace moduscope::cli
