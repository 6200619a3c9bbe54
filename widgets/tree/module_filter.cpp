#include "widgets/tree/module_filter.h"

#include "model/base/error.h"
#include "model/core/selector.h"
#include "model/document/convert.h"

#include <QGuiApplication>
#include <QPalette>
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

ModuleFilter::ModuleFilter(QObject* parent)
    : QSortFilterProxyModel(parent)
{
    setDynamicSortFilter(false); // only apply() changes what is shown
}

void ModuleFilter::apply(const Network& network, const QString& text, bool showReshapes)
{
    const Outline& outline = network.outline();
    const auto& nodes = outline.nodes();
    std::vector<bool> visible(nodes.size());
    m_context.assign(nodes.size(), false);
    m_matches = {.selector = text.trimmed()};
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
            m_context[node] = !visible[node];
            if (isMatch && isFiltering)
                m_matches.nodes.push_back(node);
        }
        for (size_t node = nodes.size(); node-- > 1;) {
            const size_t parent = nodes[node].parent;
            visible[parent] = visible[parent] || visible[node];
            m_context[parent] =
                m_context[parent] || (m_context[node] && !nodes[node].module->isWrapper());
        }
        for (size_t node = 0; isFiltering && node < nodes.size(); ++node) {
            if (!m_context[node] && (node == 0 || m_context[nodes[node].parent]))
                m_matches.roots.push_back(node);
        }
    } catch (const Error& error) {
        m_matches.problem = toQt(error.what());
    }
    // Laying all rows out again is far quicker than removing thousands of runs one by one.
    if (std::exchange(m_visible, visible) != visible)
        invalidate();
}

bool ModuleFilter::isContext(const QModelIndex& index) const
{
    const size_t node = mapToSource(index).internalId();
    return index.isValid() && node < m_context.size() && m_context[node];
}

Qt::ItemFlags ModuleFilter::flags(const QModelIndex& index) const
{
    const Qt::ItemFlags all = QSortFilterProxyModel::flags(index);
    return isContext(index) ? all & ~(Qt::ItemIsSelectable | Qt::ItemIsUserCheckable) : all;
}

QVariant ModuleFilter::data(const QModelIndex& index, int role) const
{
    if (role == Qt::ForegroundRole && isContext(index))
        return QGuiApplication::palette().placeholderText();
    return QSortFilterProxyModel::data(index, role);
}

bool ModuleFilter::filterAcceptsRow(int row, const QModelIndex& parent) const
{
    const size_t node = sourceModel()->index(row, 0, parent).internalId();
    return node < m_visible.size() && m_visible[node];
}

} // namespace moduscope
