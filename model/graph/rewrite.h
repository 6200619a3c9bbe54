#pragma once

#include "model/core/tensor.h"
#include "model/graph/graph_edit.h"

#include <map>
#include <optional>
#include <set>

namespace moduscope {

class Network;

/// All that one step changes in a program.
struct Rewrite {
    /// A tensor that came, left, or has another shape or dtype.
    struct TensorChange {
        /// Undefined for a new tensor.
        Tensor before;
        /// Undefined for one that left. Whatever still reads it gets zeros, and the operators
        /// that are then needless go.
        Tensor after;
        bool isBuffer = false;

        bool isNew() const { return !before.defined(); }
        bool hasLeft() const { return !after.defined(); }
        bool isResized() const { return !isNew() && !hasLeft() && before.shape() != after.shape(); }
        bool isCast() const { return !isNew() && !hasLeft() && !before.hasDtypeOf(after); }
    };

    /// Modules that compute in another dtype from now on. Values are converted as they enter and
    /// leave them, and so is a cast tensor that another module reads.
    struct Cast {
        std::string dtype;
        std::set<std::string> modules;
        /// The names and dtypes of the floating-point parameters of other modules, in order.
        std::vector<std::pair<std::string, std::string>> others;
    };

    /// A new value for a size that the model's code has baked into an operator, such as `groups`.
    struct Size {
        std::string argument;
        int64_t value = 0;
        /// If the argument is a list: its length, and the place in it.
        size_t length = 0;
        size_t element = 0;
        /// What it counted and what it counts now, also where `value` is -1. The first is -1 if the
        /// code leaves the size to be inferred.
        std::pair<int64_t, int64_t> counts;
    };

    /// A later edit of a site takes the place of an earlier one.
    std::vector<GraphEdit> edits;
    /// By tensor name: what its readers get instead of it. The snippet's input is the tensor.
    std::map<std::string, Snippet> adapted;
    /// By operator and the place among its tensors: what it gets instead of that one.
    std::map<std::pair<SiteId, size_t>, Snippet> operands;
    /// By operator. If there are any, they are all that resized tensors call for.
    std::multimap<SiteId, Size> sizes;
    /// By operator: the tensor that becomes its argument `bias`.
    std::map<SiteId, std::string> biases;
    /// By module path: whether it is in train mode from now on.
    std::map<std::string, bool> modes;
    std::optional<Cast> cast;

    // These follow from the two trees; see noteChanges().
    std::map<std::string, TensorChange> tensors;
    /// By path, with their classes.
    std::map<std::string, std::string> addedModules;
    std::set<std::string> removedModules;

    void noteChanges(const Network& before, const Network& after);
    bool casts(const std::string& path) const { return cast && cast->modules.contains(path); }
    /// A model that is cast to float32 takes and gives float32. One cast to 16 bits takes and
    /// gives what it did.
    bool widensInputs() const { return casts({}) && cast->dtype == "float32"; }
};

/// Gives the network its program as the rewrite changes it. Throws Error if that does not fit.
void rewriteProgram(Network& network, const Rewrite& rewrite);

} // namespace moduscope
