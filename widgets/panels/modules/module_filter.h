#pragma once

#include "model/document/module_matches.h"

#include <QSortFilterProxyModel>

namespace moduscope {

/// Shows the part of a ModuleTreeModel that a filter reaches. The rows that are only context are
/// dimmed, and can be neither selected nor ticked.
class ModuleFilter : public QSortFilterProxyModel {
    Q_OBJECT
public:
    explicit ModuleFilter(QObject* parent = nullptr);

    /// They must be of the source's network.
    void setMatches(const ModuleMatches& matches);

    Qt::ItemFlags flags(const QModelIndex& index) const override;
    QVariant data(const QModelIndex& index, int role) const override;

protected:
    bool filterAcceptsRow(int row, const QModelIndex& parent) const override;

private:
    bool isContext(const QModelIndex& index) const;

    /// By outline node.
    std::vector<bool> m_visible;
    std::vector<bool> m_context;
};

} // namespace moduscope
