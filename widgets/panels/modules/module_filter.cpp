#include "widgets/panels/modules/module_filter.h"
#include "widgets/panels/modules/module_tree_model.h"

#include <QGuiApplication>
#include <QPalette>

namespace moduscope {
ModuleFilter::ModuleFilter(QObject* parent)
    : QSortFilterProxyModel(parent)
{
    setDynamicSortFilter(false); // only setMatches() changes what is shown
}

void ModuleFilter::setMatches(const ModuleMatches& matches)
{
    m_context = matches.isContext;
    // Laying all rows out again is far quicker than removing thousands of runs one by one.
    if (std::exchange(m_visible, matches.isVisible) != matches.isVisible)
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
    const QModelIndex index = sourceModel()->index(row, 0, parent);
    if (!index.data(ModuleTreeModel::IsGroupRole).toBool())
        return index.internalId() < m_visible.size() && m_visible[index.internalId()];
    for (int call = 0; call < sourceModel()->rowCount(index); ++call) {
        if (filterAcceptsRow(call, index))
            return true;
    }
    return false;
}

} // namespace moduscope
