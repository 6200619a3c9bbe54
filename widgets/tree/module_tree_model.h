#pragma once

#include "model/core/network.h"

#include <QAbstractItemModel>

namespace moduscope {

/// A snapshot's module tree. An index's internal id is its node in the outline.
class ModuleTreeModel : public QAbstractItemModel {
    Q_OBJECT
public:
    enum Column { NameColumn, TypeColumn, ParametersColumn, DtypeColumn, ShapeColumn, ColumnCount };
    enum Role { PathRole = Qt::UserRole };

    using QAbstractItemModel::QAbstractItemModel;

    /// Resets only if the nodes differ. Otherwise just the rows that changed are announced, so
    /// selection and expansion survive.
    void setNetwork(const Snapshot& network);
    const Snapshot& network() const { return m_network; }
    /// Output shapes, by path.
    void setShapes(const QHash<QString, QString>& shapes);

    QModelIndex indexOf(const QString& path) const;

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
    /// What a row shows that edits can change.
    struct Summary {
        QString type;
        QString dtype;
        int64_t parameters = 0;
        int64_t trainable = 0;
        /// Absent where no parameter could be trained.
        std::optional<Qt::CheckState> state;

        bool operator==(const Summary&) const = default;
    };
    struct Row {
        QString path;
        int position = 0;
        std::vector<size_t> children;
        Summary summary;
        QString shape;
    };

    static Summary summarise(const Network& network, size_t node);
    void rebuild(const Snapshot& network);
    QModelIndex indexAt(size_t node, int column) const;
    QVariant text(size_t node, int column) const;
    QString toolTip(size_t node) const;

    Snapshot m_network;
    std::vector<Row> m_rows;
};

} // namespace moduscope
