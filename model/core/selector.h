#pragma once

#include "model/base/glob.h"
#include "model/core/network.h"

namespace moduscope {

/// What a selector picks in one network. The masks are indexed like the network's outline.
struct Selection {
    /// By node: the nodes named. Taps and the tree's filter use these.
    std::vector<bool> named;
    /// By node: what an edit reaches, where a path or a type stands for its whole subtree.
    std::vector<bool> covered;
    /// By tensor name: what an edit reaches.
    std::vector<bool> tensors;
    /// By tensor name: those among `tensors` that a `param:` term picked.
    std::vector<bool> namedTensors;
    /// One for each pattern with wildcards that matches nothing although the whole selector does.
    Strings warnings;
    /// By node: matched by an `op:` term, or by a path whose last component mentions a wrapper.
    std::vector<bool> askedFor;

    /// Whether a node is named and, if it is a hidden reshape, was asked for.
    bool isShown(const Network& network, size_t node) const;
};

/// For what a selector holds when it is read as a predicate.
struct Verdicts {
    /// By node.
    std::vector<bool> nodes;
    /// By tensor name.
    std::vector<bool> tensors;
    Strings warnings;
};

/// The selector language of docs/reference/selectors.md.
class Selector {
public:
    /// First those about nodes, then a tensor's name, then its properties.
    enum class Field { Path, Type, Op, Param, Dtype, Frozen, Trainable };
    struct Term {
        Field field = Field::Path;
        Glob pattern;
        bool negated = false;
        /// As typed, without the `!`.
        std::string text;
        /// The pattern as typed, if it has a slice such as `[2:5]`.
        std::string sliced;
    };
    /// Terms that must all hold.
    using Clause = std::vector<Term>;

    /// Throws Error for bad syntax.
    explicit Selector(std::string_view text);

    /// The selector text that names exactly this path, whatever characters it has.
    static std::string escape(std::string_view path);

    const std::string& text() const { return m_text; }
    const Term& firstTerm() const { return m_clauses.front().front(); }

    /// Throws Error, with near names, when the whole or a name without wildcards matches nothing.
    Selection select(const Network& network) const;
    /// A selector that picks what this one would if such names were no error.
    std::string withoutUnknownNames(const Network& network) const;
    /// A term about parameters, negated or not, holds for a module if it does for each of its own,
    /// and so for one that has none. Only a path that names no module is an error here.
    Verdicts test(const Network& network) const;

private:
    std::string m_text;
    std::vector<Clause> m_clauses;
};

} // namespace moduscope
