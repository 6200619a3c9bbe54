#include "model/core/selector.h"

#include "model/base/error.h"
#include "model/base/limits.h"
#include "model/core/binding.h"
#include "model/core/slices.h"

#include <algorithm>
#include <regex>
#include <span>

namespace moduscope {
namespace {

using Field = Selector::Field;
using Term = Selector::Term;
using Mask = std::vector<bool>;

bool any(const Mask& mask)
{
    return std::find(mask.begin(), mask.end(), true) != mask.end();
}

bool holdsForEntry(const TensorEntry& entry, const Term& term)
{
    if (term.field == Field::Dtype)
        return term.pattern.matches(entry.value.dtype());
    return entry.requiresGrad == (term.field == Field::Trainable);
}

bool holdsForOwnParameters(const Network& network, const Module& module, const Term& term)
{
    return network.ownsParameters(module)
        && std::ranges::all_of(module.tensors, [&](const Module::Slot& slot) {
               const TensorEntry& entry = network.tensor(slot.tensor);
               return !entry.isParameter() || holdsForEntry(entry, term);
           });
}

bool matchesNode(const Network& network, const Outline::Node& node, const Term& term)
{
    const Module& module = *node.module;
    switch (term.field) {
    case Field::Path:
        // '*' means a child of the root, although it could match the root's empty path.
        if (node.path.empty())
            return term.pattern.text().empty() || term.pattern.text() == "**";
        return term.pattern.matches(node.path);
    case Field::Type:
        return !module.isWrapper()
            && (term.pattern.matches(module.type()) || term.pattern.text() == module.qualifiedType);
    case Field::Op:
        return module.isWrapper() && term.pattern.matches(module.op);
    case Field::Param:
        return false;
    default:
        return holdsForOwnParameters(network, module, term);
    }
}

/// What one term matches, before any negation.
struct Match {
    /// By node: matched itself.
    Mask direct;
    /// By node: matched, or below a matched path or type.
    Mask within;
    /// By tensor name.
    Mask tensors;

    Match(const Network& network, const Term& term)
    {
        const bool spreads = term.field == Field::Path || term.field == Field::Type;
        for (const Outline::Node& node : network.outline().nodes()) {
            direct.push_back(matchesNode(network, node, term));
            within.push_back(direct.back() || (spreads && !within.empty() && within[node.parent]));
        }
        for (const Outline::TensorName& name : network.outline().tensorNames()) {
            tensors.push_back(term.field == Field::Param ? term.pattern.matches(name.name)
                                                         : within[name.owner]);
        }
        if (!term.sliced.empty() && !hasAny())
            matchSlices(network, term);
        if (const auto& binding = network.origin().binding;
            binding && !hasAny() && (term.field == Field::Path || term.field == Field::Param))
            matchNamesInFile(network.outline(), *binding, term);
    }

    void matchSlices(const Network& network, const Term& term)
    {
        const auto add = [](Mask& mask, const Mask& more) {
            std::transform(mask.begin(), mask.end(), more.begin(), mask.begin(), std::logical_or());
        };
        for (Glob& pattern : expandSlices(term.sliced, network.outline())) {
            const Match one(network, {term.field, std::move(pattern)});
            add(direct, one.direct);
            add(within, one.within);
            add(tensors, one.tensors);
        }
    }

    /// A selector that was written for a file's own names holds once those have become the model's.
    void matchNamesInFile(const Outline& outline, const Binding& binding, const Term& term)
    {
        const bool isPath = term.field == Field::Path;
        for (size_t index = 0; isPath && index < direct.size(); ++index) {
            const Outline::Node& node = outline.nodes()[index];
            direct[index] = term.pattern.matches(binding.nameInFile(node.path));
            within[index] = direct[index] || within[node.parent];
        }
        const auto matches = [&](std::string_view key) {
            while (isPath && !(key = parentPath(key)).empty() && !term.pattern.matches(key)) { }
            return !key.empty() && term.pattern.matches(key);
        };
        for (size_t index = 0; index < tensors.size(); ++index) {
            const Outline::TensorName& name = outline.tensorNames()[index];
            const auto place = binding.places.find(name.name);
            tensors[index] = within[name.owner]
                || (place != binding.places.end()
                    && std::ranges::any_of(place->second.keys, matches));
        }
    }

    bool hasAny() const { return any(direct) || any(tensors); }
};

/// Whether the term is a mistake if it matches nothing. A usual class of layer is none, so that
/// `type:Linear,type:Conv2d` suits any model.
bool isLiteralName(const Term& term)
{
    static const std::regex usualType(
        "type:((Conv|ConvTranspose|BatchNorm|InstanceNorm|(Adaptive)?(Max|Avg)Pool)[123]d|Conv1D"
        "|Linear|Embedding|MultiheadAttention|LSTM|GRU|RNN|(Layer|Group|RMS|SyncBatch)Norm"
        "|Dropout([123]d)?|Identity|(Leaky|P)?ReLU|ReLU6|GELU|SiLU|ELU|Mish|Hardswish|Sigmoid|"
        "Tanh)");
    return term.field <= Field::Param && !term.pattern.hasWildcards()
        && !std::regex_match(term.text, usualType);
}

std::string nearNames(const Network& network, const Term& term)
{
    if (term.field == Field::Path && network.outline().findTensor(term.text))
        return concat(" It is a tensor: write ", inQuotes("param:" + term.text), '.');
    if (term.field == Field::Path || term.field == Field::Param) {
        static const std::regex range(R"(\.(\d{1,9})(?:-|\.\.)(\d{1,9})(?=\.|$))");
        const size_t start = term.field == Field::Param ? std::string_view("param:").size() : 0;
        std::string meant = std::string(term.text).insert(start, "**.");
        if (std::smatch match; std::regex_search(term.text, match, range))
            meant = concat(match.prefix(), '[', match[1], ':', std::stoll(match[2]) + 1, ']',
                           match.suffix());
        if (meant.size() < limit::termBytes && Match(network, Selector(meant).firstTerm()).hasAny())
            return concat(" Did you mean ", inQuotes(meant), '?');
    }
    // The filter box asks at every key, and large models repeat themselves.
    const auto start = [](const auto& all) {
        return std::span(all).first(std::min<size_t>(all.size(), 3000));
    };
    Strings candidates;
    for (const Outline::Node& node : start(network.outline().nodes())) {
        if (term.field == Field::Path)
            candidates.push_back(node.path);
        std::string type =
            std::string(node.module->isWrapper() ? "op:" : "type:").append(node.module->type());
        if (candidates.empty() || candidates.back() != type)
            candidates.push_back(std::move(type));
    }
    for (const Outline::TensorName& name : start(network.outline().tensorNames())) {
        if (term.field == Field::Param)
            candidates.push_back("param:" + name.name);
        if (term.field == Field::Dtype)
            candidates.push_back("dtype:" + network.tensor(name.tensor).value.dtype());
    }
    if (std::string near = suggestion(term.text, candidates); !near.empty())
        return near;
    if (term.field != Field::Path)
        return {};
    Strings children;
    for (const Module::Child& child : network.root()->children)
        children.push_back(child.name);
    return children.empty() ? "" : concat(" The top-level names are ", abridged(children, 8), '.');
}

/// Evaluates terms that must all hold, and adds what they pick to a selection.
class ClauseMatch {
public:
    ClauseMatch(const Network& network, const Selector::Clause& clause)
        : m_network(network)
        , m_clause(clause)
    {
        for (const Term& term : clause)
            m_matches.emplace_back(network, term);
    }

    void addTo(Selection& selection) const
    {
        for (size_t i = 0; i < m_clause.size(); ++i) {
            const Term& term = m_clause[i];
            if (term.field > Field::Dtype || m_matches[i].hasAny())
                continue;
            std::string complaint =
                concat(inQuotes(term.text), " matches nothing.", nearNames(m_network, term));
            if (isLiteralName(term))
                fail("selector ", complaint);
            selection.warnings.push_back(std::move(complaint));
        }
        const bool asksForWrappers = std::ranges::any_of(m_clause, [](const Term& term) {
            return !term.negated
                && (term.field == Field::Op || lastComponent(term.text).starts_with("wrap_fn_"));
        });
        for (size_t node = 0; node < selection.named.size(); ++node) {
            if (names(node)) {
                selection.named[node] = true;
                selection.askedFor[node] = selection.askedFor[node] || asksForWrappers;
            }
            selection.covered[node] = selection.covered[node] || covers(node);
        }
        addTensorsTo(selection);
    }

    void addTo(Verdicts& verdicts) const
    {
        const Outline& outline = m_network.outline();
        Mask nodes(verdicts.nodes.size(), true);
        for (size_t name = 0; name < verdicts.tensors.size(); ++name) {
            const Outline::TensorName& tensor = outline.tensorNames()[name];
            bool holds = true;
            for (size_t i = 0; i < m_clause.size(); ++i)
                holds = holds && holdsForTensor(i, name);
            verdicts.tensors[name] = verdicts.tensors[name] || holds;
            nodes[tensor.owner] =
                nodes[tensor.owner] && (holds || !m_network.tensor(tensor.tensor).isParameter());
        }
        for (size_t i = 0; i < m_clause.size(); ++i) {
            const Term& term = m_clause[i];
            if (term.field > Field::Op)
                continue;
            if (!any(m_matches[i].direct)) {
                std::string complaint =
                    concat(inQuotes(term.text), " matches nothing.", nearNames(m_network, term));
                // That a model has no module of some type is a fair thing to check.
                if (term.field == Field::Path && isLiteralName(term))
                    fail("selector ", complaint);
                verdicts.warnings.push_back(std::move(complaint));
            }
            for (size_t node = 0; node < nodes.size(); ++node)
                nodes[node] = nodes[node] && m_matches[i].within[node] != term.negated;
        }
        for (size_t node = 0; node < nodes.size(); ++node)
            verdicts.nodes[node] = verdicts.nodes[node] || nodes[node];
    }

private:
    bool holdsForTensor(size_t index, size_t name) const
    {
        const Term& term = m_clause[index];
        const TensorEntry& entry = m_network.tensor(m_network.outline().tensorNames()[name].tensor);
        return (term.field > Field::Param ? holdsForEntry(entry, term)
                                          : m_matches[index].tensors[name])
            != term.negated;
    }

    bool requests(Field field) const
    {
        return std::ranges::any_of(
            m_clause, [&](const Term& term) { return term.field == field && !term.negated; });
    }

    bool covers(size_t node) const
    {
        for (size_t i = 0; i < m_clause.size(); ++i) {
            if (m_matches[i].within[node] == m_clause[i].negated)
                return false;
        }
        return true;
    }

    /// Beside another term a path is a scope: "layer3 type:Conv2d" names the convolutions in it.
    bool names(size_t node) const
    {
        bool hasPositive = false;
        bool matchedItself = false;
        for (size_t i = 0; i < m_clause.size(); ++i) {
            const Term& term = m_clause[i];
            const bool isScope = term.field == Field::Path || requests(Field::Op);
            if ((isScope ? m_matches[i].within : m_matches[i].direct)[node] == term.negated)
                return false;
            hasPositive = hasPositive || !term.negated;
            matchedItself = matchedItself || (!term.negated && m_matches[i].direct[node]);
        }
        return matchedItself || !hasPositive;
    }

    void addTensorsTo(Selection& selection) const
    {
        const auto& names = m_network.outline().tensorNames();
        // Leaving out one name of a tied tensor leaves the tensor out.
        Mask excluded(m_network.tensorCount());
        Mask wanted(names.size(), true);
        for (size_t i = 0; i < m_clause.size(); ++i) {
            for (size_t name = 0; name < names.size(); ++name) {
                if (!m_clause[i].negated)
                    wanted[name] = wanted[name] && m_matches[i].tensors[name];
                else if (m_matches[i].tensors[name])
                    excluded[names[name].tensor] = true;
            }
        }
        for (size_t name = 0; name < names.size(); ++name) {
            if (wanted[name] && !excluded[names[name].tensor]) {
                selection.tensors[name] = true;
                selection.namedTensors[name] =
                    selection.namedTensors[name] || requests(Field::Param);
            }
        }
    }

    const Network& m_network;
    const Selector::Clause& m_clause;
    std::vector<Match> m_matches;
};

} // namespace

bool Selection::isShown(const Network& network, size_t node) const
{
    return named[node]
        && (askedFor[node] || network.outline().nodes()[node].module->kind != ModuleKind::Reshape);
}

Verdicts Selector::test(const Network& network) const
{
    Verdicts verdicts{Mask(network.outline().nodes().size()),
                      Mask(network.outline().tensorNames().size())};
    for (const Clause& clause : m_clauses)
        ClauseMatch(network, clause).addTo(verdicts);
    return verdicts;
}

Selection Selector::select(const Network& network) const
{
    const Mask nodes(network.outline().nodes().size());
    const Mask tensors(network.outline().tensorNames().size());
    Selection selection{nodes, nodes, tensors, tensors, {}, nodes};
    for (const Clause& clause : m_clauses)
        ClauseMatch(network, clause).addTo(selection);

    if (any(selection.named) || any(selection.covered) || any(selection.tensors))
        return selection;
    if (m_clauses.size() == 1 && m_clauses[0].size() == 1 && !selection.warnings.empty())
        fail("selector ", selection.warnings.front());
    fail(trimmed(concat("selector ", inQuotes(m_text), " matches nothing. ",
                        join(selection.warnings, " "))));
}

std::string Selector::withoutUnknownNames(const Network& network) const
{
    const auto isUnknown = [&](const Term& term) {
        return isLiteralName(term) && !Match(network, term).hasAny();
    };
    Strings clauses;
    bool hasChanged = false;
    for (const Clause& clause : m_clauses) {
        Strings terms;
        bool canHold = true;
        for (const Term& term : clause) {
            if (isUnknown(term))
                canHold = canHold && term.negated;
            else
                terms.push_back(concat(term.negated ? "!" : "", term.text));
        }
        hasChanged = hasChanged || terms.size() < clause.size();
        if (canHold)
            clauses.push_back(terms.empty() ? "**" : join(terms, " "));
    }
    return hasChanged && !clauses.empty() ? join(clauses, ",") : m_text;
}

} // namespace moduscope
