#pragma once

#include "model/core/network.h"

#include <QSortFilterProxyModel>

namespace moduscope {

/// Shows the part of a ModuleTreeModel that a selector reaches, with its ancestors.
///
/// A row stands for its whole subtree, so one with modules hidden below it is only context: it is
/// dimmed, and can be neither selected nor ticked.
class ModuleFilter : public QSortFilterProxyModel {
    Q_OBJECT
public:
    struct Matches {
        /// The selector that was used: the text, or a search for it if it names nothing.
        QString selector;
        /// Nodes of the outline.
        std::vector<size_t> nodes;
        /// The outermost rows that are more than context.
        std::vector<size_t> roots;
        /// Why nothing matches.
        QString problem;
    };

    explicit ModuleFilter(QObject* parent = nullptr);

    /// An empty text shows everything.
    void apply(const Network& network, const QString& text, bool showReshapes);
    const Matches& matches() const { return m_matches; }

    Qt::ItemFlags flags(const QModelIndex& index) const override;
    QVariant data(const QModelIndex& index, int role) const override;

protected:
    bool filterAcceptsRow(int row, const QModelIndex& parent) const override;

private:
    bool isContext(const QModelIndex& index) const;

    Matches m_matches;
    /// By outline node.
    std::vector<bool> m_visible;
    std::vector<bool> m_context;
};

} // namespace moduscope
