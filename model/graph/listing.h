#pragma once

#include "model/base/text.h"
#include "model/core/module.h"
#include "model/core/tensor.h"

#include <map>
#include <optional>
#include <set>

namespace moduscope {

/// A place in a program whose output can be observed: a module call or a tensor operator.
struct Site {
    /// The module that is called, or whose `forward` runs the operator.
    std::string path;
    /// The enclosing call. Site 0, the call of the root, is its own.
    SiteId caller = 0;
    /// For a call, where the file records it: the module's class.
    std::string qualifiedType;
    /// For an operator: its name, without the underscore of an in-place form.
    std::string op;
    bool inPlace = false;
    /// For an operator: the operators that read its result. Site 0 stands for any other reader.
    std::vector<SiteId> readers;
    /// For an operator: those whose results it reads, in its arguments' order, through containers,
    /// branches and subgraphs. Site 0 stands for the model's inputs, and has those of its outputs.
    std::vector<SiteId> sources;
    /// For an operator: the parameters and buffers among its arguments. A tied tensor goes by its
    /// name in the module that runs the operator.
    Strings weights;
    /// For an operator: its constant arguments.
    std::vector<Setting> settings;
    /// Where the file records it, the line of the model's code that makes this call: "net.py:12".
    std::string source;

    bool isCall() const { return op.empty(); }
};

/// What a program expects for one input. TorchScript files say little, so most is optional.
struct InputSpec {
    struct Dimension {
        /// Negative where any size within min..max will do.
        int64_t size = -1;
        int64_t min = 0;
        int64_t max = INT64_MAX;
        /// Dimensions with the same symbol must have the same size.
        std::string symbol;
    };

    std::string name;
    /// Empty when unknown.
    std::string dtype;
    /// What the file guarantees.
    std::optional<std::vector<Dimension>> dimensions;
    /// The shape that the program was recorded with.
    std::optional<Shape> recordedShape;
    /// The value that it was recorded with, if the file has kept it.
    Tensor example;
    /// The program has a default for it.
    bool optional = false;
    /// A plain number, given as a tensor of one element.
    bool isNumber = false;

    /// Whether it is a colour image without an axis for the batch, as detectors take in a list.
    bool isOneImage() const
    {
        constexpr int64_t smallestSide = 32;
        return recordedShape && recordedShape->size() == 3 && recordedShape->front() == 3
            && (!dimensions || dimensions->front().size == 3) && dtype.starts_with("float")
            && std::min((*recordedShape)[1], (*recordedShape)[2]) >= smallestSide;
    }
};

/// One tensor that a program returns.
struct OutputSpec {
    /// Its keys, where it sits in a dict.
    std::string name;
    /// See Site::sources.
    std::vector<SiteId> sources;
    /// False where the file says that it holds integers.
    bool mayBeFloating = true;
};

/// What a program consists of. Edits leave its sites as they were loaded, so that site ids and
/// wrapper names stay fixed.
struct Listing {
    struct Resize {
        /// Of the list. 0 for a number.
        size_t length = 0;
        /// What the file has, and what there is now.
        int64_t was = 0;
        int64_t is = 0;
    };

    /// In execution order; a call comes before the sites inside it.
    std::vector<Site> sites;
    std::vector<InputSpec> inputs;
    /// In the order of a run's results. A script that builds its result in a loop has just one
    /// entry for it.
    std::vector<OutputSpec> outputs;
    /// By each site that an edit has replaced, the last operator of what runs instead.
    std::map<SiteId, std::string> replacements;
    /// An edit rounds an operand to 8 bits, which no site shows until the model is saved.
    bool hasRoundingEdits = false;
    /// By operator, argument and place in its list: the sizes in the code that steps have changed.
    std::map<std::tuple<SiteId, std::string, size_t>, Resize> resized;
    /// Why the program cannot run; empty if it can.
    std::string obstacle;
    /// Dropout or batch statistics are switched on in the file. Runs switch them off.
    bool recordedInTraining = false;
    /// Where the first parameter has 16 bits, that is by a `cast`, and the model still takes
    /// float32.
    bool convertsInputs = false;
    /// The modules that a `mode` step has put in train mode. See RunOptions::followsModeSteps.
    std::set<std::string> trainingModules;
    /// Those that one has put in eval mode.
    std::set<std::string> evalModules;

    SiteId addCall(std::string path, SiteId caller, std::string qualifiedType = {});
    /// `name` is the operator's own, such as "relu_" or "__and__".
    SiteId addOperator(std::string_view name, SiteId caller);

    /// Whether `site` is `call` or lies inside it.
    bool isWithin(SiteId site, SiteId call) const;
    /// What an operator's site runs after all edits. It is "alias" where one has bypassed it.
    const std::string& currentOperator(SiteId site) const;
    /// The operators inside a call, at any depth.
    std::vector<SiteId> operatorsOf(SiteId call) const;
    /// What every run should tell the user about the way that the program was recorded.
    Strings runWarnings(bool followsModeSteps = false) const;
};

/// A recorded call's results are listed in the order of computing. This says whether two of them
/// are known to be returned the other way round, given the operator that computed the second.
bool returnsSwapped(const Site& call, std::string_view lastOperator);

} // namespace moduscope
