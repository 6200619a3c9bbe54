#pragma once

#include "model/core/network.h"

#include <QSortFilterProxyModel>

namespace moduscope {

/// Shows the part of a ModuleTreeModel that a selector reaches, with its ancestors.
class ModuleFilter : public QSortFilterProxyModel {
    Q_OBJECT
public:
    struct Matches {
        /// The selector that was used: the text, or a search for it if it names nothing.
        QString selector;
        QStringList paths;
        /// Why nothing matches.
        QString problem;
    };

    using QSortFilterProxyModel::QSortFilterProxyModel;

    /// An empty text shows everything.
    void apply(const Network& network, const QString& text, bool showReshapes);
    const Matches& matches() const { return m_matches; }

protected:
    bool filterAcceptsRow(int row, const QModelIndex& parent) const override;

private:
    Matches m_matches;
    /// By outline node.
    std::vector<bool> m_visible;
};

} // namespace moduscope
