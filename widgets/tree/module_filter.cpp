#include "widgets/tree/module_filter.h"

#include "model/core/error.h"
#include "model/core/selector.h"
#include "model/document/convert.h"

#include <QRegularExpression>

namespace moduscope {
namespace {

/// Half-typed names should already narrow the tree, so a plain word that names nothing is
/// searched for in paths and types.
Selection selectOrSearch(const Network& network, QString& text)
{
    try {
        return Selector(text.toStdString()).select(network);
    } catch (const Error& error) {
        static const QRegularExpression plainWord(R"(^[\w.]+$)");
        const QString search = QString("**%1*,type:*%1*").arg(text);
        try {
            if (plainWord.match(text).hasMatch()) {
                Selection selection = Selector(search.toStdString()).select(network);
                text = search;
                return selection;
            }
        } catch (const Error&) {
            throw error; // the first one suggests near names
        }
        throw;
    }
}

} // namespace

void ModuleFilter::apply(const Network& network, const QString& text, bool showReshapes)
{
    const Outline& outline = network.outline();
    const auto& nodes = outline.nodes();
    std::vector<bool> visible(nodes.size());
    m_matches = {text.trimmed(), {}, {}};
    try {
        const bool isFiltering = !m_matches.selector.isEmpty();
        const Selection selection = isFiltering ? selectOrSearch(network, m_matches.selector)
                                                : Selector(".").select(network);
        std::vector<bool> ownsNamedTensor(nodes.size());
        for (size_t name = 0; name < outline.tensorNames().size(); ++name) {
            if (selection.namedTensors[name])
                ownsNamedTensor[outline.tensorNames()[name].owner] = true;
        }
        for (size_t node = 0; node < nodes.size(); ++node) {
            const bool isMatch = selection.isShown(network, node) || ownsNamedTensor[node];
            const bool isHidden = !showReshapes && nodes[node].module->kind == ModuleKind::Reshape;
            visible[node] = isMatch || (selection.covered[node] && !isHidden);
            if (isMatch && isFiltering)
                m_matches.paths.append(toQt(nodes[node].path));
        }
        for (size_t node = nodes.size(); node-- > 1;)
            visible[nodes[node].parent] = visible[nodes[node].parent] || visible[node];
    } catch (const Error& error) {
        m_matches.problem = toQt(error.what());
    }
    if (std::exchange(m_visible, visible) != visible)
        invalidateRowsFilter();
}

bool ModuleFilter::filterAcceptsRow(int row, const QModelIndex& parent) const
{
    const size_t node = sourceModel()->index(row, 0, parent).internalId();
    return node < m_visible.size() && m_visible[node];
}

} // namespace moduscope
