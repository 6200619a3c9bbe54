#pragma once

#include "model/core/network.h"
#include "model/inspect/portrait.h"

#include <QAbstractTableModel>

namespace moduscope {

/// The exact values of a tensor, as the matrix that its portrait draws. They are read as they come
/// into view.
class ValuesModel : public QAbstractTableModel {
    Q_OBJECT

public:
    /// A header keeps a record for each of its sections.
    static constexpr int64_t longestSide = 1'000'000;

    using QAbstractTableModel::QAbstractTableModel;

    /// `portrait` may be null.
    void setTensor(Snapshot network, std::shared_ptr<const Portrait> portrait);

    int rowCount(const QModelIndex& parent) const override;
    int columnCount(const QModelIndex& parent) const override;
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

private:
    Snapshot m_network;
    std::shared_ptr<const Portrait> m_portrait;
};

} // namespace moduscope
