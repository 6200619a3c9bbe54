#include "app/cli/shared_arguments.h"

namespace moduscope::cli {
namespace {

using Command = Arguments::Command;

/// What both commands take. `result` says what `-o` writes.
void addShared(CLI::App& sub, Arguments& arguments, const std::string& result)
{
    TuningOptions& tuning = arguments.tuning;
    sub.add_option("--data", arguments.data, dataHelp)->required();
    addLabelMap(sub, arguments);
    sub.add_option("--held-out", tuning.split.heldOut,
                   "The share of each class that no fitting sees")
        ->capture_default_str();
    sub.add_option("--seed", tuning.split.seed, "For the split, the batches and dropout")
        ->capture_default_str();
    addOptimiser(sub, arguments);

    CLI::Option_group& saving = *sub.add_option_group("Saving");
    saving.add_option("-o,--output", arguments.output, "Export " + result);
    saving.add_option("--plan", arguments.plan, "Write a Python plan for it, as export does")
        ->type_name("PLAN.py");
    saving
        .add_option("--save-recipe", arguments.savedRecipe,
                    "Write the steps to that model, with its new tensors beside them")
        ->type_name("FILE");
    addRunAndDataOptions(sub, arguments);
}

void addProbe(CLI::App& app, Arguments& arguments)
{
    CLI::App* sub =
        addCommand(app, "probe", Command::Probe,
                   "Fit a linear classifier at each stage, and suggest where to freeze", arguments);
    sub->add_option("--tap", arguments.taps,
                    "The nodes to probe; may be repeated. By default the model's stages")
        ->type_name("SEL")
        ->allow_extra_args(false);
    sub->add_flag("--costs", arguments.costs,
                  "Measure the memory and time of training from each cut, at --batch-size or 32");
    addExact(*sub, arguments);
    addShared(*sub, arguments, "the model with a probe as its head");
}

void addTrial(CLI::App& app, Arguments& arguments)
{
    TuningOptions& tuning = arguments.tuning;
    CLI::App* sub =
        addCommand(app, "trial", Command::Trial,
                   "Fine-tune what is trainable, and evaluate on held-out samples", arguments);
    CLI::Option* epochs = sub->add_option("--epochs", tuning.epochs, "Passes over the samples")
                              ->check(CLI::Range(1, 100'000))
                              ->capture_default_str();
    sub->add_option("--steps", tuning.steps, "Batches to train on, instead")
        ->check(CLI::Range(1, 100'000'000))
        ->excludes(epochs);
    sub->add_option("--lr", tuning.learningRate,
                    "The learning rate; by default chosen by how much is trainable")
        ->check(CLI::PositiveNumber);
    sub->add_option("--weight-decay", tuning.weightDecay, "By default 0.01 for AdamW, 0 for SGD");
    sub->add_option("--momentum", tuning.momentum, "For SGD")->capture_default_str();
    sub->add_flag("!--no-dropout", tuning.dropout, "Keep dropout off");
    addCacheSize(*sub, arguments);
    addShared(*sub, arguments, "the tuned model");
    sub->get_option("--batch-size")->description("Samples a step; by default 32");
}

} // namespace

void addTuningCommands(CLI::App& app, Arguments& arguments)
{
    addProbe(app, arguments);
    addTrial(app, arguments);
}

} // namespace moduscope::cli
