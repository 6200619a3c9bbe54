#pragma once

#include "model/document/history.h"

#include <QAbstractListModel>

namespace moduscope {

/// Row 0 is the model as opened, and row n the nth step. Its box says whether it is switched on.
class HistoryModel : public QAbstractListModel {
    Q_OBJECT
public:
    using QAbstractListModel::QAbstractListModel;

    /// Announces just the rows that come and go, so the selection survives.
    void setHistory(History history);
    /// The row whose network is on the screen.
    int presentRow() const { return int(m_history.applied); }
    /// 0 for row 0.
    uint64_t idAt(int row) const;

    int rowCount(const QModelIndex& parent) const override;
    QVariant data(const QModelIndex& index, int role) const override;
    Qt::ItemFlags flags(const QModelIndex& index) const override;
    /// A box changes nothing here. It asks for an edit, whose history then comes back.
    bool setData(const QModelIndex& index, const QVariant& value, int role) override;

signals:
    void enabledRequested(uint64_t id, bool enabled);

private:
    QVariant stepData(int row, int role) const;

    History m_history;
};

} // namespace moduscope
