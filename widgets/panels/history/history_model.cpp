#include "widgets/panels/history/history_model.h"

#include "model/document/convert.h"
#include "widgets/common/plain_text.h"

#include <QFont>
#include <QGuiApplication>
#include <QPalette>

namespace moduscope {

void HistoryModel::setHistory(History history)
{
    std::vector<AppliedStepPtr>& shown = m_history.steps;
    const std::vector<AppliedStepPtr>& steps = history.steps;
    const auto isSame = [](const auto& left, const auto& right) { return left->id == right->id; };
    const int head =
        int(std::mismatch(shown.begin(), shown.end(), steps.begin(), steps.end(), isSame).first
            - shown.begin());
    const int tail = int(std::mismatch(shown.rbegin(), shown.rend() - head, steps.rbegin(),
                                       steps.rend() - head, isSame)
                             .first
                         - shown.rbegin());
    if (const int last = int(shown.size()) - tail; last > head) {
        beginRemoveRows({}, head + 1, last);
        shown.erase(shown.begin() + head, shown.begin() + last);
        m_history.applied -= std::clamp(presentRow(), head, last) - head;
        endRemoveRows();
    }
    if (const int last = int(steps.size()) - tail; last > head) {
        beginInsertRows({}, head + 1, last);
        shown.insert(shown.begin() + head, steps.begin() + head, steps.begin() + last);
        m_history.applied += presentRow() > head ? last - head : 0;
        endInsertRows();
    }
    m_history = std::move(history);
    emit dataChanged(index(0), index(rowCount({}) - 1));
}

uint64_t HistoryModel::idAt(int row) const
{
    return row == 0 ? 0 : m_history.steps.at(row - 1)->id;
}

int HistoryModel::rowCount(const QModelIndex& parent) const
{
    return parent.isValid() ? 0 : int(m_history.steps.size()) + 1;
}

QVariant HistoryModel::stepData(int row, int role) const
{
    constexpr size_t longestTip = 300;
    const AppliedStep& applied = *m_history.steps[row - 1];
    switch (role) {
    case Qt::DisplayRole:
        return toQt(caption(applied.step))
            + (row > presentRow()         ? tr(" (undone)")
                   : applied.step.enabled ? QString()
                                          : tr(" (off)"));
    case Qt::CheckStateRole:
        return applied.step.enabled ? Qt::Checked : Qt::Unchecked;
    case Qt::ToolTipRole:
        return plainToolTip(
            (toQt(Strings{shortened(describe(applied.step), longestTip), applied.summary})
             + toQt(applied.warnings))
                .join('\n'));
    default:
        return {};
    }
}

QVariant HistoryModel::data(const QModelIndex& index, int role) const
{
    if (!index.isValid())
        return {};
    if (role == Qt::FontRole && index.row() == presentRow()) {
        QFont bold;
        bold.setBold(true);
        return bold;
    }
    if (role == Qt::ForegroundRole && index.row() > presentRow())
        return QGuiApplication::palette().placeholderText();
    if (index.row() > 0)
        return stepData(index.row(), role);
    return role == Qt::DisplayRole ? tr("The model as opened") : QVariant();
}

Qt::ItemFlags HistoryModel::flags(const QModelIndex& index) const
{
    return QAbstractListModel::flags(index).setFlag(Qt::ItemIsUserCheckable,
                                                    index.row() > 0 && index.row() <= presentRow());
}

bool HistoryModel::setData(const QModelIndex& index, const QVariant& value, int role)
{
    if (role != Qt::CheckStateRole || !flags(index).testFlag(Qt::ItemIsUserCheckable))
        return false;
    emit enabledRequested(idAt(index.row()), value.toInt() == Qt::Checked);
    return true;
}

} // namespace moduscope
