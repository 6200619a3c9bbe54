#include "app/cli/arguments.h"

#include "app/cli/examples.h"
#include "app/cli/shared_arguments.h"

namespace moduscope::cli {
namespace {

using Command = Arguments::Command;

constexpr const char* inputHelp = "An image, an .npy batch or a file of tensors";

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
    addConstructorOptions(*sub, request.arguments, request.inputShapes);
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

void addExportCommand(CLI::App& app, Arguments& arguments)
{
    CLI::App* sub = addCommand(
        app, "export", Command::Export,
        "Write the edited model, or what takes the edits back to a training script", arguments);
    CLI::Option* output = sub->add_option(
        "-o,--output", arguments.output,
        "A .pt2 or .pt, as the source is, an .onnx, or weights as .pth or .safetensors. A "
        "recognised checkpoint can become a .pt2");
    const auto choose = [&arguments](const std::string& name) {
        arguments.folderFormat = name == "peft" ? FolderFormat::Peft : FolderFormat::HuggingFace;
    };
    CLI::Option* format =
        sub->add_option_function<std::string>(
               "--format", choose,
               "Make the output a folder: a PEFT adapter, or a model for from_pretrained")
            ->check(CLI::IsMember({"peft", "hf"}))
            ->needs(output);
    sub->add_option("--shard-size", arguments.shardSize, "The most for one file of that model")
        ->type_name("MB")
        ->check(CLI::Range(0, 1 << 30))
        ->capture_default_str()
        ->needs(format);
    sub->add_option("--plan", arguments.plan,
                    "A Python file whose apply(model) edits the live model")
        ->type_name("PLAN.py");
    sub->add_option("--trainable", arguments.trainable,
                    "Regular expressions for the names of the trainable parameters")
        ->type_name("FILE.txt");
    // For the data that an int8 step calibrates on.
    addDataOptions(*sub, arguments.dataOptions);
}

void addMemory(CLI::App& app, Arguments& arguments)
{
    CLI::App* sub = addCommand(app, "memory", Command::Memory,
                               "Estimate the memory of a training step", arguments);
    sub->add_option("--batch-size", arguments.batchSize,
                    concat("Samples a step; by default ", TrainingSetup().batchSize))
        ->check(CLI::Range(1, 1 << 20));
    sub->add_option("--length", arguments.length, "Tokens a sample, for a text model")
        ->check(CLI::Range(1, 1 << 20))
        ->capture_default_str();
    sub->add_option("--precision", arguments.precision,
                    "float32, or for mixed precision bfloat16 or float16");
    addOptimiser(*sub, arguments);
}

void addPrompt(CLI::App& app, Arguments& arguments)
{
    CLI::App* sub = addCommand(app, "prompt", Command::Prompt,
                               "Show what a language model makes of a text", arguments);
    sub->add_option("--text", arguments.prompt.text, "The prompt; for a masked model, with [MASK]")
        ->required();
    sub->add_option("--target", arguments.prompt.target,
                    "For an encoder-decoder model, the start of its answer");
    sub->add_flag("--chat", arguments.prompt.isChat,
                  "Put the text into the tokenizer's chat template");
    sub->add_option("--top", arguments.top, "How many of the likeliest tokens to list")
        ->type_name("K")
        ->check(CLI::Range(1, 1 << 24))
        ->capture_default_str();
    sub->add_flag("--lens", arguments.lens, "Add what each block's output predicts");
    sub->add_option("--generate", arguments.generate,
                    "Continue greedily for up to this many tokens")
        ->type_name("N")
        ->check(CLI::Range(0, 1 << 20));
    sub->add_flag("--attribute", arguments.attribute,
                  "Add each token's integrated gradients for the likeliest next one");
    addTokenizer(*sub, arguments.dataOptions);
    addExact(*sub, arguments);
    addRunOptions(*sub, arguments);
}

void addCommands(CLI::App& app, Arguments& arguments)
{
    CLI::App* inspect =
        addCommand(app, "inspect", Command::Inspect, "Show the module tree and tensors", arguments);
    addSelect(*inspect, arguments, "Show only what a selector picks");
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
    addSelect(*check, arguments, "The subtrees; by default the whole model");
    check->add_option("--all", arguments.predicate, "What must hold, such as frozen")
        ->type_name("SEL")
        ->required();

    addExportCommand(app, arguments);
    addMemory(app, arguments);
    addPrompt(app, arguments);
    addRunAndDataOptions(*addCapture(app, arguments), arguments);
    addRunAndDataOptions(*addLayers(app, arguments), arguments);
    addEvaluationCommands(app, arguments);
    addTuningCommands(app, arguments);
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
    app.footer(examplesOf({}));
    for (CLI::App* sub : app.get_subcommands({}))
        sub->footer(examplesOf(sub->get_name()));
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
