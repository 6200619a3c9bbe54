#include "app/cli/arguments.h"

#include <CLI/CLI.hpp>

namespace moduscope::cli {
namespace {

using Command = Arguments::Command;

constexpr const char* keyHelp =
    "The network to take from a nested checkpoint, such as ema; . is all of it";
constexpr const char* dataHelp = "Class folders; a CSV, TSV, JSON Lines or CoNLL file; tensors as "
                                 ".npz, .safetensors or .pt; or IDX files";
constexpr const char* inputHelp = "An image, an .npy batch or a file of tensors";
constexpr const char* jsonHelp = "Print one JSON object and nothing else";

CLI::App* addCommand(CLI::App& app, const char* name, Command command, const char* description,
                     Arguments& arguments)
{
    CLI::App* sub = app.add_subcommand(name, description);
    sub->callback([&arguments, command] { arguments.command = command; });
    sub->add_option("MODEL", arguments.model,
                    "A .pt2, TorchScript, checkpoint or safetensors file, or a folder of weights")
        ->required();
    sub->add_option("--key", arguments.key, keyHelp);
    sub->add_flag("--json", arguments.json, jsonHelp);

    const auto addEdit = [&](const std::string& flag, const char* kind, const char* help) {
        const auto append = [&arguments, flag](const std::string& value) {
            if (flag == "recipe")
                arguments.edits.emplace_back(std::filesystem::path(value));
            else
                arguments.edits.emplace_back(Step{.op = flag, .select = value});
        };
        sub->add_option_function<std::string>("--" + flag, append, help)
            ->type_name(kind)
            ->trigger_on_parse()
            ->group("Edits, applied in the order given");
    };
    addEdit("recipe", "FILE", "Apply the steps of a recipe");
    addEdit("freeze", "SEL", "Freeze what the selector covers");
    addEdit("unfreeze", "SEL", "Unfreeze what the selector covers");
    return sub;
}

void addRunOptions(CLI::App& sub, Arguments& arguments)
{
    CLI::Option_group& group = *sub.add_option_group("Running");
    group.add_option("--device", arguments.device, "auto, cpu, cuda or cuda:N")
        ->capture_default_str();
    group.add_option("--precision", arguments.precision, "32-true, bf16-mixed or 16-mixed")
        ->capture_default_str();
    group
        .add_option("--batch-size", arguments.batchSize,
                    "Samples a pass; by default chosen for speed")
        ->check(CLI::Range(1, 1 << 24));
}

void addDataOptions(CLI::App& sub, DataOptions& options)
{
    PreprocessingRequest& request = options.preprocessing;
    CLI::Option_group& group = *sub.add_option_group("Reading images");
    const auto addSize = [&](const char* flag, std::optional<int>& target, const char* help) {
        group
            .add_option_function<int>(
                flag, [&target](int size) { target = size; }, help)
            ->check(CLI::Range(1, PreprocessingRequest::largestSide));
    };
    const auto addList = [&](const char* flag, std::vector<double>& target, const char* help) {
        const auto store = [&target, flag](const std::string& text) {
            target = inContext(flag, [&] { return parseNumbers(text); });
        };
        group.add_option_function<std::string>(flag, store, help)->type_name("A,B,C");
    };
    addSize("--resize", request.resize, "Resize the shorter side to this");
    addSize("--crop", request.crop, "Then crop a square of this size from the centre");
    addList("--mean", request.mean, "Subtract from pixels scaled to 0..1");
    addList("--std", request.deviation, "Then divide by this");
    group.add_flag("--exif", request.followsExif, "Turn images as their EXIF data says");

    CLI::Option_group& labels = *sub.add_option_group("Reading labels");
    labels.add_option("--labels", options.labels, "Class names: a text list or JSON")
        ->type_name("FILE");

    CLI::Option_group& text = *sub.add_option_group("Reading tables and text");
    text.add_option("--label-column", options.labelColumn,
                    "The labels, by name or by number from 1")
        ->type_name("COLUMN");
    text.add_option("--input-column", options.inputColumns,
                    "The image paths, the text or a feature; may be repeated")
        ->type_name("COLUMN")
        ->allow_extra_args(false);
    text.add_option("--tokenizer", options.tokenizer,
                    "A Hugging Face name or folder; by default the model's own")
        ->type_name("NAME");
    text.add_option("--max-length", options.maxLength, "Truncate text to this many tokens")
        ->check(CLI::Range(1, 1 << 24));
}

void addImport(CLI::App& app, Arguments& arguments)
{
    ImportRequest& request = arguments.import;
    CLI::App* sub = app.add_subcommand(
        "import", "Build a model in Python, which runs its code, and save it as a .pt2");
    sub->callback([&arguments] { arguments.command = Command::Import; });
    sub->add_option("SPEC", request.spec,
                    "torchvision:NAME, timm:NAME, hf:REPO_OR_FOLDER or file.py:ClassOrFactory")
        ->required();
    sub->add_option("-o,--output", request.output, "The .pt2 to write")->required();
    sub->add_option("--weights", request.weights, "Load these instead of the model's own")
        ->type_name("FILE");
    sub->add_option("--key", request.key, keyHelp);
    sub->add_option("--skip", request.skip, "A tensor or module not to load; may be repeated")
        ->type_name("NAME")
        ->allow_extra_args(false);
    sub->add_option("--arg", request.arguments, "An argument of the constructor; may be repeated")
        ->type_name("NAME=VALUE")
        ->allow_extra_args(false);
    sub->add_option("--input-shape", request.inputShapes,
                    "Such as 1,3,224,224 or 1,16:int64; one for each input")
        ->type_name("SHAPE")
        ->allow_extra_args(false);
    sub->add_option("--python", request.python, "The interpreter; by default " + defaultPython())
        ->type_name("FILE");
    sub->add_flag("--json", arguments.json, jsonHelp);
}

void addGradientOptions(CLI::App& sub, Arguments& arguments, const char* help)
{
    CLI::Option* gradients = sub.add_flag("--gradients", arguments.gradients, help);
    sub.add_option("--class", arguments.classId,
                   "The class to take gradients of; by default the top one")
        ->check(CLI::NonNegativeNumber);
    sub.add_flag("--loss", arguments.loss,
                 "Take them of the cross-entropy with that class as the label")
        ->needs(gradients);
}

CLI::App* addCapture(CLI::App& app, Arguments& arguments)
{
    CLI::App* sub =
        addCommand(app, "capture", Command::Capture, "Save what nodes output", arguments);
    const auto addNodes = [&](const char* flag, Strings& target, const char* help) {
        sub->add_option(flag, target, help)->type_name("SEL")->allow_extra_args(false);
    };
    CLI::Option* input = sub->add_option("--input", arguments.input, inputHelp);
    sub->add_option("--data", arguments.data, dataHelp)->excludes(input);
    addNodes("--tap", arguments.taps, "The nodes to capture; may be repeated");
    sub->add_flag("--inputs", arguments.inputs, "Save their inputs too");
    addGradientOptions(*sub, arguments, "Save the gradients of their outputs too");
    sub->add_option("--pool", arguments.pooling,
                    "Reduce them over tokens or pixels: mean, max or first")
        ->type_name("HOW");
    addNodes("--grad-cam", arguments.gradCams, "Save Grad-CAM at these nodes");
    addNodes("--attention", arguments.attentions,
             "Save the weights of these nodes' fused attention");
    sub->add_option("-o,--output", arguments.output, "The .safetensors file to write")->required();
    return sub;
}

CLI::App* addLayers(CLI::App& app, Arguments& arguments)
{
    CLI::App* sub = addCommand(app, "layers", Command::Layers,
                               "Show statistics and times along one forward pass", arguments);
    sub->add_option("--input", arguments.input, inputHelp);
    addGradientOptions(*sub, arguments, "Add gradient norms");
    sub->add_flag("--drift", arguments.drift, "Compare with the unedited model in 32-true");
    return sub;
}

void addLabelMap(CLI::App& sub, Arguments& arguments)
{
    const auto load = [&arguments](const std::string& path) {
        arguments.labelMap = path;
        arguments.dataOptions.labelMap = LabelMap::load(path);
    };
    sub.add_option_function<std::string>("--label-map", load,
                                         "Rename or merge the data's labels: JSON, or two columns")
        ->type_name("FILE");
}

void addReviewOptions(CLI::App& sub, Arguments& arguments)
{
    addLabelMap(sub, arguments);
    CLI::Option_group& group = *sub.add_option_group("Saving");
    group.add_option("--predictions", arguments.predictions, "Each prediction, as CSV")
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

void addPlanOptions(CLI::App& sub, Arguments& arguments, bool caches)
{
    sub.add_flag("--exact", arguments.exact, "Run the model as it is, without the faster plan");
    if (caches) {
        sub.add_option("--cache-size", arguments.cacheSize,
                       "Memory for activations that later runs start from")
            ->type_name("MB")
            ->check(CLI::Range(0, 1 << 30))
            ->capture_default_str();
    }
}

CLI::App* addEval(CLI::App& app, Arguments& arguments)
{
    CLI::App* sub = addCommand(app, "eval", Command::Eval,
                               "Compute the confusion matrix and the report", arguments);
    sub->add_option("--data", arguments.data, dataHelp)->required();
    addPlanOptions(*sub, arguments, false);
    addReviewOptions(*sub, arguments);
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
    addPlanOptions(*sub, arguments, true);
    addLabelMap(*sub, arguments);
    return sub;
}

void addReport(CLI::App& app, Arguments& arguments)
{
    CLI::App* sub = app.add_subcommand("report", "Review predictions that were made elsewhere");
    sub->callback([&arguments] { arguments.command = Command::Report; });
    sub->add_option("PREDICTIONS", arguments.data,
                    "A CSV file of true and predicted labels, or an .npy file of true ones")
        ->required();
    sub->add_option("PREDICTED", arguments.input,
                    "With that .npy file, one of predicted ids or of scores");
    sub->add_option("--labels", arguments.dataOptions.labels, "Class names: a text list or JSON")
        ->type_name("FILE");
    sub->add_flag("--json", arguments.json, jsonHelp);
    addReviewOptions(*sub, arguments);
}

void addCommands(CLI::App& app, Arguments& arguments)
{

    CLI::App* inspect =
        addCommand(app, "inspect", Command::Inspect, "Show the module tree and tensors", arguments);
    inspect
        ->add_option_function<std::string>(
            "--select", [&](const std::string& text) { arguments.select = text; },
            "Show only what a selector picks")
        ->type_name("SEL");
    inspect->add_flag("--stats", arguments.statistics, "Add statistics of every tensor");
    inspect->add_flag("--reshapes", arguments.reshapes, "Show wrappers that only reshape too");
    inspect->add_flag("--details", arguments.details,
                      "Add classes, hyperparameters and source lines to the JSON");
    inspect->add_flag("--flops", arguments.costs,
                      "Run the file's example input, and add shapes and FLOPs");
    inspect->add_flag("--health", arguments.health,
                      "List NaN, infinity, constant tensors, dead channels and float16 overflow");
    CLI::Option* other = inspect
                             ->add_option("--compare", arguments.other,
                                          "Show how far the weights are from another file's")
                             ->type_name("FILE");
    inspect->add_option("--compare-key", arguments.otherKey, "Like --key, for that file")
        ->needs(other);

    CLI::App* check = addCommand(app, "check", Command::Check,
                                 "Test that a selector holds throughout subtrees", arguments);
    check
        ->add_option_function<std::string>(
            "--select", [&](const std::string& text) { arguments.select = text; },
            "The subtrees; by default the whole model")
        ->type_name("SEL");
    check->add_option("--all", arguments.predicate, "What must hold, such as frozen")
        ->type_name("SEL")
        ->required();

    CLI::App* save =
        addCommand(app, "export", Command::Export, "Write the edited model", arguments);
    save->add_option("-o,--output", arguments.output,
                     "A .pt2 or .pt, as the source is, or weights as .pth or .safetensors")
        ->required();

    save->add_option("--plan", arguments.plan,
                     "Also write a Python file whose apply(model) edits the eager model")
        ->type_name("PLAN.py");

    CLI::App* capture = addCapture(app, arguments);
    CLI::App* layers = addLayers(app, arguments);
    CLI::App* eval = addEval(app, arguments);
    CLI::App* compare = addCompare(app, arguments);
    addReport(app, arguments);

    for (CLI::App* sub : {capture, layers, eval, compare}) {
        addRunOptions(*sub, arguments);
        addDataOptions(*sub, arguments.dataOptions);
    }
}

} // namespace

std::optional<Arguments> parseArguments(int argc, char** argv)
{
    Arguments arguments;
    CLI::App app("Inspect, edit, evaluate and export PyTorch models.", "moduscope-cli");
    app.set_version_flag("--version", "Moduscope " MODUSCOPE_VERSION);
    app.require_subcommand(1);
    addCommands(app, arguments);
    addImport(app, arguments);
    try {
        app.parse(argc, argv);
    } catch (const CLI::Success& request) {
        app.exit(request);
        return std::nullopt;
    } catch (const CLI::ParseError& error) {
        if (!app.get_subcommands().empty())
            fail(error.what(), ". See 'moduscope-cli ", app.get_subcommands().front()->get_name(),
                 " --help'.");
        Strings commands;
        for (const CLI::App* sub : app.get_subcommands({}))
            commands.push_back(sub->get_name());
        fail(argc > 1 ? concat("unknown command ", inQuotes(argv[1])) : "no command given",
             "; use one of ", join(commands), ", or --help");
    }
    return arguments;
}

} // namespace moduscope::cli
