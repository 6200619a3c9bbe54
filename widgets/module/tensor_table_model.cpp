#include "widgets/module/tensor_table_model.h"

#include "model/document/convert.h"
#include "model/document/tensor_inspector.h"
#include "widgets/common/plain_text.h"

namespace moduscope {

TensorTableModel::TensorTableModel(const TensorInspector& inspector, QObject* parent)
    : QAbstractTableModel(parent)
    , m_inspector(inspector)
{
    connect(&inspector, &TensorInspector::statisticsChanged, this, &TensorTableModel::announceAll);
}

void TensorTableModel::setSubtree(const Snapshot& network, size_t node)
{
    if (m_network && &m_network->outline() == &network->outline() && m_node == node) {
        m_network = network;
        announceAll();
        return;
    }
    beginResetModel();
    m_network = network;
    m_node = node;
    endResetModel();
}

void TensorTableModel::announceAll()
{
    if (rowCount({}) > 0)
        emit dataChanged(index(0, 0), index(rowCount({}) - 1, ColumnCount - 1));
}

const std::string& TensorTableModel::nameAt(int row) const
{
    return m_network->outline().tensorNames()[subtree().tensorsBegin + row].name;
}

QModelIndex TensorTableModel::indexOf(const std::string& name) const
{
    for (int row = 0; !name.empty() && row < rowCount({}); ++row) {
        if (nameAt(row) == name)
            return index(row, 0);
    }
    return {};
}

int TensorTableModel::rowCount(const QModelIndex& parent) const
{
    return parent.isValid() || !m_network ? 0 : int(subtree().tensorsEnd - subtree().tensorsBegin);
}

int TensorTableModel::columnCount(const QModelIndex& parent) const
{
    return parent.isValid() ? 0 : ColumnCount;
}

QString TensorTableModel::text(int row, int column) const
{
    const Outline::TensorName& name =
        m_network->outline().tensorNames()[subtree().tensorsBegin + row];
    const TensorEntry& entry = m_network->tensor(name.tensor);
    switch (column) {
    case NameColumn:
        return toQt(name.name.substr(m_node == 0 ? 0 : subtree().path.size() + 1));
    case ShapeColumn:
        return toQt(shapeText(entry.value.shape()));
    case DtypeColumn:
        return toQt(entry.value.dtype());
    case StateColumn:
        return toQt(stateName(entry));
    case TiesColumn: {
        Strings aliases = m_network->outline().namesOf(name.tensor);
        std::erase(aliases, name.name);
        return toQt(abridged(aliases, 1));
    }
    default:
        const Statistics* statistics = m_inspector.statistics(entry.value);
        if (statistics != nullptr && column == MeanColumn
            && statistics->nans + statistics->infinities > 0)
            return statistics->nans > 0 ? tr("%L1 NaN").arg(statistics->nans)
                                        : tr("%L1 inf").arg(statistics->infinities);
        if (statistics == nullptr || !statistics->finite)
            return {};
        const auto [min, max, mean, deviation] = *statistics->finite;
        return QString::number(std::array{min, max, mean, deviation}.at(column - MinColumn), 'g',
                               3);
    }
}

QVariant TensorTableModel::data(const QModelIndex& index, int role) const
{
    const bool isNumber = index.column() >= MinColumn && index.column() <= StdColumn;
    if (!index.isValid())
        return {};
    if (role == Qt::DisplayRole)
        return text(index.row(), index.column());
    if (role == Qt::ToolTipRole && index.column() == NameColumn)
        return plainToolTip(toQt(nameAt(index.row())));
    if (role == Qt::TextAlignmentRole)
        return (Qt::AlignVCenter | (isNumber ? Qt::AlignRight : Qt::AlignLeft)).toInt();
    return {};
}

QVariant TensorTableModel::headerData(int section, Qt::Orientation orientation, int role) const
{
    if (orientation != Qt::Horizontal || role != Qt::DisplayRole)
        return {};
    return QStringList{tr("Tensor"), tr("Shape"), tr("dtype"), tr("State"),  tr("Min"),
                       tr("Max"),    tr("Mean"),  tr("Std"),   tr("Tied to")}
        .value(section);
}

} // namespace moduscope
