#pragma once

#include "model/base/progress.h"
#include "model/core/selector.h"
#include "model/transforms/step.h"

#include <functional>

namespace moduscope {

struct OptionSpec {
    /// What a text stands for. A recipe has a list or an object where a step has the text of
    /// listText(), pairsText() or parseIndices(), and its paths start from the recipe's folder.
    /// `Data` is the path of a data set.
    enum class Form { Plain, Path, Data, List, Pairs, Indices };

    std::string name;
    std::string help;
    /// Fixes the option's type. It is the default, or for a required option what a dialog offers.
    OptionValue initial;
    bool required = false;
    /// If not empty, the only texts allowed.
    Strings choices;
    Form form = Form::Plain;
    /// For a path: saving a recipe puts a copy of the file beside it.
    bool travels = false;
    /// What a dialog calls each of `choices`. It leaves out those whose title is empty, which are
    /// other spellings.
    Strings choiceTitles;
    /// A dialog has it under Advanced.
    bool isRare = false;

    bool isPath() const { return form == Form::Path || form == Form::Data; }
};

/// What a transform works with. The network is a private copy, so throwing discards the step.
struct Edit {
    Network& network;
    /// As given, so a transform can tell a default from a choice.
    const Step& step;
    /// Indexed by the outline as it was when the step began.
    const Selection& selection;
    /// Checked, with defaults filled in.
    std::map<std::string, OptionValue> options;
    /// What was done, in one sentence.
    std::string summary;
    /// What the user may not expect.
    Strings warnings;
    /// Only its `stop` is of use: steps report no progress.
    Progress progress;
    /// Options that the step was not given, and that its replays must have.
    std::map<std::string, OptionValue> pinned;

    template <typename Type> const Type& option(const std::string& name) const
    {
        return std::get<Type>(options.at(name));
    }

    /// The selected tensors that `wanted` accepts under some name, each once. Adds a warning for
    /// tied names that change with them without being selected.
    std::vector<TensorId> tensors(const std::function<bool(size_t name)>& wanted);
};

/// A kind of step. Its dialog, its recipe keys and their checks all follow from this.
struct Transform {
    std::string name;
    /// For menus.
    std::string title;
    std::string help;
    std::vector<OptionSpec> options;
    std::function<void(Edit&)> apply;
    /// It changes the forward pass, so a file of weights cannot take it.
    bool needsProgram = false;
    /// It bears on how data is read for the model, as other weights or a new head do. Data is
    /// opened for the network as the last such step left it, so that no other edit changes its
    /// inputs.
    bool bearsOnData = false;
    /// It reads the values of weights, and so refuses those that are stored as int8.
    bool needsFloatWeights = false;
};

const std::vector<Transform>& allTransforms();
/// Throws Error, listing the names, for an unknown one.
const Transform& transformNamed(const std::string& name);

/// The step's options with defaults filled in. Throws Error for an unknown transform, a malformed
/// selector, or an option that is unknown, missing or of the wrong type.
std::map<std::string, OptionValue> checkedOptions(const Step& step);

struct StepResult {
    /// Shares every untouched tensor with the network before.
    Network network;
    std::string summary;
    Strings warnings;
    /// The step as a history should keep it. See Edit::pinned.
    Step step;
};

/// Applies a step wholly, or throws Error naming it and the cause.
StepResult applyStep(const Network& network, const Step& step, const Progress& progress = {});

} // namespace moduscope
