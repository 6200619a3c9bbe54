#pragma once

#include "model/core/network.h"
#include "model/transforms/step.h"

#include <QAbstractTableModel>

namespace moduscope {

class TensorInspector;

/// The tensors at and below one node. Rows are read from the snapshot as they are shown, since a
/// subtree can have a hundred thousand.
class TensorTableModel : public QAbstractTableModel {
    Q_OBJECT

public:
    enum Column {
        NameColumn,
        ShapeColumn,
        DtypeColumn,
        StateColumn,
        MinColumn,
        MaxColumn,
        MeanColumn,
        StdColumn,
        TiesColumn,
        ColumnCount
    };

    TensorTableModel(const TensorInspector& inspector, QObject* parent);

    /// Resets only for another subtree, so the view keeps its place through an edit.
    void setSubtree(const Snapshot& network, size_t node);
    const std::string& nameAt(int row) const;
    /// Invalid for a tensor outside the subtree.
    QModelIndex indexOf(const std::string& name) const;

    int rowCount(const QModelIndex& parent) const override;
    int columnCount(const QModelIndex& parent) const override;
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;
    Qt::ItemFlags flags(const QModelIndex& index) const override;
    /// A box changes nothing here. It asks for an edit, whose snapshot then comes back.
    bool setData(const QModelIndex& index, const QVariant& value, int role) override;

signals:
    void stepRequested(const moduscope::Step& step);

private:
    const Outline::Node& subtree() const { return m_network->outline().nodes()[m_node]; }
    const Outline::TensorName& tensorAt(int row) const;
    QString text(int row, int column) const;
    QString toolTip(int row, int column) const;
    void announce(Column first, Column last);

    const TensorInspector& m_inspector;
    Snapshot m_network;
    size_t m_node = 0;
};

} // namespace moduscope
