#include "model/document/module_matches.h"

#include "model/base/error.h"
#include "model/core/selector.h"
#include "model/document/convert.h"

#include <QRegularExpression>

namespace moduscope {

namespace {

/// Half-typed names should already narrow the tree, so a plain word that names nothing is
/// searched for in paths and types.
Selection selectOrSearch(const Network& network, QString& text)
{
    static const QRegularExpression plainWord(R"(^(?!(\.|frozen|trainable)$)[\w.]+$)");
    if (plainWord.match(text).hasMatch() && !network.outline().findNode(text.toStdString())) {
        try {
            const QString search = QString("**%1*,type:*%1*").arg(text);
            Selection selection = Selector(search.toStdString()).select(network);
            text = search;
            return selection;
        } catch (const Error&) { // NOLINT(bugprone-empty-catch)
            // The word itself fails too, and its message suggests near names.
        }
    }
    return Selector(text.toStdString()).select(network);
}

} // namespace

ModuleMatches ModuleMatches::of(const Network& network, const QString& text, bool showsReshapes)
{
    const Outline& outline = network.outline();
    const auto& nodes = outline.nodes();
    ModuleMatches matches{.selector = text.trimmed(),
                          .isVisible = std::vector<bool>(nodes.size()),
                          .isContext = std::vector<bool>(nodes.size())};
    std::vector<bool>& visible = matches.isVisible;
    std::vector<bool>& context = matches.isContext;
    try {
        const bool isFiltering = !matches.selector.isEmpty();
        const Selection selection =
            isFiltering ? selectOrSearch(network, matches.selector) : Selector(".").select(network);
        std::vector<bool> ownsNamedTensor(nodes.size());
        for (size_t name = 0; name < outline.tensorNames().size(); ++name) {
            if (selection.namedTensors[name])
                ownsNamedTensor[outline.tensorNames()[name].owner] = true;
        }
        for (size_t node = 0; node < nodes.size(); ++node) {
            const bool isMatch = selection.isShown(network, node) || ownsNamedTensor[node];
            const bool isHidden = !showsReshapes && nodes[node].module->kind == ModuleKind::Reshape;
            visible[node] = isMatch || (selection.covered[node] && !isHidden);
            context[node] = !visible[node];
            if (isMatch && isFiltering)
                matches.nodes.push_back(node);
        }
        for (size_t node = nodes.size(); node-- > 1;) {
            const size_t parent = nodes[node].parent;
            visible[parent] = visible[parent] || visible[node];
            context[parent] =
                context[parent] || (context[node] && !nodes[node].module->isWrapper());
        }
        for (size_t node = 0; isFiltering && node < nodes.size(); ++node) {
            if (!context[node] && (node == 0 || context[nodes[node].parent]))
                matches.roots.push_back(node);
        }
    } catch (const Error& error) {
        matches.problem = toQt(error.what());
    }
    return matches;
}

} // namespace moduscope
