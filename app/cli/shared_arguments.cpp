#include "app/cli/shared_arguments.h"
#include "model/data/sound/sound.h"

namespace moduscope::cli {

void addDataOptions(CLI::App& sub, DataOptions& options)
{
    PreprocessingRequest& request = options.preprocessing;
    CLI::Option_group& group = *sub.add_option_group("Reading images");
    const auto addSize = [&](const char* flag, std::optional<int>& target, const char* help) {
        group
            .add_option_function<int>(
                flag, [&target](int size) { target = size; }, help)
            ->check(CLI::Range(0, PreprocessingRequest::largestSide));
    };
    const auto addList = [&](const char* flag, std::vector<double>& target, const char* help) {
        const auto store = [&target, flag](const std::string& text) {
            target = inContext(flag, [&] { return parseNumbers(text); });
        };
        group.add_option_function<std::string>(flag, store, help)->type_name("A,B,C");
    };
    addSize("--resize", request.resize, "Resize the shorter side to this; 0 for no resizing");
    addSize("--crop", request.crop, "Then crop a square of this size from the centre; 0 for none");
    group
        .add_option_function<std::string>(
            "--interpolation",
            [&request](const std::string& name) { request.filter = filterNamed(name); },
            "For resizing: bilinear, bicubic, lanczos or nearest")
        ->type_name("NAME");
    group
        .add_option(
            "--normalisation,--normalization", request.normalisation,
            "A usual mean and std; auto measures, and is the default where the model records none")
        ->check(CLI::IsMember(normalisationNames()));
    addList("--mean", request.mean, "Subtract from pixels scaled to 0..1");
    addList("--std", request.deviation, "Then divide by this");
    group.add_flag("--exif", request.followsExif, "Turn images as their EXIF data says");
    group
        .add_option("--images", options.images,
                    "Where the images or sounds of a list are, if not beside it")
        ->type_name("DIR");

    CLI::Option_group& labels = *sub.add_option_group("Reading labels");
    labels.add_option("--labels", options.labels, "Class names: a text list or JSON")
        ->type_name("FILE");
    addTask(labels, options);

    sub.add_option_group("Reading sound")
        ->add_option("--sample-rate", options.sampleRate,
                     "The model's, if its file does not record it")
        ->type_name("HZ")
        ->check(CLI::Range(lowestSampleRate, highestSampleRate));

    CLI::Option_group& text = *sub.add_option_group("Reading tables and text");
    text.add_option("--label-column", options.labelColumn,
                    "The labels, by name or by number from 1")
        ->type_name("COLUMN");
    text.add_option("--input-column", options.inputColumns,
                    "The image paths, the text or a feature; may be repeated")
        ->type_name("COLUMN")
        ->allow_extra_args(false);
    addTokenizer(text, options);
    text.add_option("--max-length", options.maxLength,
                    "Truncate texts to this many tokens, or cut plain text into windows of it")
        ->check(CLI::Range(1, 1 << 24));
}

void addRunOptions(CLI::App& sub, Arguments& arguments)
{
    CLI::Option_group& group = *sub.add_option_group("Running");
    group.add_option("--device", arguments.device, "auto, cpu, cuda or cuda:N")
        ->capture_default_str();
    group.add_option("--precision", arguments.precision, "float32, tf32, bfloat16 or float16")
        ->capture_default_str();
    group
        .add_option("--batch-size", arguments.batchSize,
                    "Samples a pass; by default chosen for speed")
        ->check(CLI::Range(1, 1 << 24));
}

void addTokenizer(CLI::App& sub, DataOptions& options)
{
    sub.add_option("--tokenizer", options.tokenizer,
                   "A Hugging Face name or folder; by default the model's own")
        ->type_name("NAME");
}

void addTask(CLI::App& sub, DataOptions& options)
{
    Strings names;
    for (const Task* task : allTasks())
        names.emplace_back(task->name());
    sub.add_option("--task", options.task,
                   "What the labels are for, where the files leave that open")
        ->check(CLI::IsMember(names));
}

void addOptimiser(CLI::App& sub, Arguments& arguments)
{
    const auto choose = [&arguments](const std::string& name) {
        arguments.tuning.optimiser = optimiserNamed(name);
    };
    sub.add_option_function<std::string>("--optimiser,--optimizer", choose,
                                         "adamw (default) or sgd")
        ->type_name("NAME");
}

void addConstructorOptions(CLI::App& sub, Strings& arguments, Strings& inputShapes)
{
    sub.add_option("--arg", arguments, "An argument of the constructor; may be repeated")
        ->type_name("NAME=VALUE")
        ->allow_extra_args(false);
    sub.add_option("--input-shape", inputShapes,
                   "Such as 1,3,224,224 or 1,16:int64; one for each input")
        ->type_name("SHAPE")
        ->allow_extra_args(false);
}

CLI::App* addCommand(CLI::App& app, const char* name, Arguments::Command command,
                     const char* description, Arguments& arguments)
{
    CLI::App* sub = app.add_subcommand(name, description);
    sub->callback([&arguments, command] { arguments.command = command; });
    sub->add_option(
           "MODEL", arguments.model,
           "A .pt2, TorchScript, checkpoint or safetensors file, a folder of weights, or a project")
        ->required();
    sub->add_option("--key", arguments.key, keyHelp);
    sub->add_flag("--json", arguments.json, jsonHelp);
    CLI::Option_group& built = *sub->add_option_group("For a file of weights");
    built
        .add_option("--as", arguments.architecture.spec,
                    "Its architecture, if that is not recognised: timm:NAME, torchvision:NAME, "
                    "hf:REPO_OR_FOLDER or file.py:Class")
        ->type_name("SPEC");
    addConstructorOptions(built, arguments.architecture.arguments,
                          arguments.architecture.inputShapes);
    built
        .add_option("--base", arguments.architecture.base,
                    "An adapter's base, if it is not the one that the adapter names")
        ->type_name("MODEL");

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

void addSelect(CLI::App& sub, Arguments& arguments, const char* help)
{
    sub.add_option_function<std::string>(
           "--select", [&arguments](const std::string& text) { arguments.select = text; }, help)
        ->type_name("SEL");
}

void addLabelMap(CLI::App& sub, Arguments& arguments)
{
    const auto load = [&arguments](const std::string& path) {
        if (trimmed(path).starts_with('{')) {
            arguments.dataOptions.labelMap =
                inContext("--label-map", [&] { return LabelMap::parse(path); });
            return;
        }
        arguments.labelMap = path;
        arguments.dataOptions.labelMap = LabelMap::load(path);
    };
    sub.add_option_function<std::string>("--label-map", load,
                                         "Rename or merge the data's labels: a file of JSON or of "
                                         "two columns, or the JSON itself")
        ->type_name("FILE");
}

void addScoreKind(CLI::App& sub, Arguments& arguments)
{
    sub.add_option_function<std::string>(
           "--scores",
           [&arguments](const std::string& name) { arguments.scores.kind = scoreKindNamed(name); },
           "What the class scores are, where that is unclear")
        ->check(CLI::IsMember(scoreKindNames()));
}

void addExact(CLI::App& sub, Arguments& arguments)
{
    sub.add_flag("--exact", arguments.exact, "Run the model as it is, without optimisations");
}

void addCacheSize(CLI::App& sub, Arguments& arguments)
{
    sub.add_option("--cache-size", arguments.cacheSize,
                   "Memory for activations that later passes start from")
        ->type_name("MB")
        ->check(CLI::Range(0, 1 << 30))
        ->capture_default_str();
}

void addRunAndDataOptions(CLI::App& sub, Arguments& arguments)
{
    addRunOptions(sub, arguments);
    // In the commands that write one, --output is the file.
    const bool writesFile = sub.get_option_no_throw("--output") != nullptr;
    sub.add_option(writesFile ? "--scores-from" : "--scores-from,--output", arguments.scores.output,
                   "The model's output that holds the class scores, by name or number from 0")
        ->type_name("OUTPUT");
    addScoreKind(sub, arguments);
    addDataOptions(sub, arguments.dataOptions);
}

} // namespace moduscope::cli
