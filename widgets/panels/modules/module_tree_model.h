#pragma once

#include "model/core/totals.h"

#include <QAbstractItemModel>

namespace moduscope {

/// A snapshot's module tree. Where a module has children and makes several functional calls, one
/// last row groups the calls. An index's internal id is its node in the outline, or for such a
/// group a number beyond those.
class ModuleTreeModel : public QAbstractItemModel {
    Q_OBJECT
public:
    enum Column {
        NameColumn,
        TypeColumn,
        ParametersColumn,
        DtypeColumn,
        ShapeColumn,
        TimeColumn,
        ColumnCount
    };
    /// A group has no path. Its key, unlike any path, tells it apart.
    enum Role { PathRole = Qt::UserRole, KeyRole, IsGroupRole };

    using QAbstractItemModel::QAbstractItemModel;

    /// For another file.
    void reset(const Snapshot& network);
    /// Resets only if the nodes differ. Otherwise just the rows that changed are announced, so
    /// selection and expansion survive.
    void setNetwork(const Snapshot& network);
    const Snapshot& network() const { return m_network; }
    bool mixesDtypes() const { return m_totals.front().mixesDtypes; }
    /// Output shapes, by path. Returns whether any has changed.
    bool setShapes(const QHash<QString, QString>& shapes);
    /// Shares of the time, from 0 to 1, by path.
    void setTimes(std::map<std::string, double> shares);

    /// Takes a path, or the key of a group.
    QModelIndex indexOf(const QString& key) const;
    QModelIndexList groups() const;
    QModelIndex indexAt(size_t node, int column = NameColumn) const;

    QModelIndex index(int row, int column, const QModelIndex& parent) const override;
    QModelIndex parent(const QModelIndex& child) const override;
    int rowCount(const QModelIndex& parent) const override;
    int columnCount(const QModelIndex& parent) const override;
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;
    Qt::ItemFlags flags(const QModelIndex& index) const override;
    /// A checkbox changes nothing here. It asks for an edit, whose snapshot then comes back.
    bool setData(const QModelIndex& index, const QVariant& value, int role) override;

signals:
    void trainableRequested(const QString& path, bool trainable);

private:
    struct Row {
        size_t parent = 0;
        int position = 0;
        std::vector<size_t> children;
    };

    bool isGroup(size_t row) const { return row >= m_totals.size(); }
    QVariant groupData(size_t group, int column, int role) const;
    QVariant text(size_t node, int column) const;
    QString toolTip(size_t node) const;
    /// For a layer whose statistics do not do as its weights do.
    QString statisticsNote(size_t node) const;
    QString pathOf(size_t node) const;
    QString shapeOf(size_t node) const;
    /// Absent where no parameter could be trained.
    std::optional<Qt::CheckState> stateOf(size_t node) const;
    /// Announces the rows that `hasNodeChanged` accepts, neighbours together.
    void announce(const std::function<bool(size_t node)>& hasNodeChanged, int firstColumn,
                  int lastColumn);

    Snapshot m_network;
    /// By internal id.
    std::vector<Row> m_rows;
    /// By outline node.
    std::vector<Totals> m_totals;
    QHash<QString, QString> m_shapes;
    std::map<std::string, double> m_times;
};

} // namespace moduscope
