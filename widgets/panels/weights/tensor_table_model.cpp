#include "widgets/panels/weights/tensor_table_model.h"

#include "model/core/training_state.h"
#include "model/document/convert.h"
#include "model/document/tensor_inspector.h"
#include "model/transforms/presets.h"
#include "widgets/common/plain_text.h"

namespace moduscope {

TensorTableModel::TensorTableModel(const TensorInspector& inspector, QObject* parent)
    : QAbstractTableModel(parent)
    , m_inspector(inspector)
{
    connect(&inspector, &TensorInspector::statisticsChanged, this,
            [this] { announce(MinColumn, StdColumn); });
}

void TensorTableModel::setSubtree(const Snapshot& network, size_t node)
{
    if (m_network && &m_network->outline() == &network->outline() && m_node == node) {
        if (std::exchange(m_network, network)->computesSameAs(*network))
            announce(StateColumn, StateColumn);
        else
            announce(ShapeColumn, StdColumn);
        return;
    }
    beginResetModel();
    m_network = network;
    m_node = node;
    endResetModel();
}

void TensorTableModel::announce(Column first, Column last)
{
    if (rowCount({}) > 0)
        emit dataChanged(index(0, first), index(rowCount({}) - 1, last));
}

const Outline::TensorName& TensorTableModel::tensorAt(int row) const
{
    return m_network->outline().tensorNames()[subtree().tensorsBegin + row];
}

const std::string& TensorTableModel::nameAt(int row) const
{
    return tensorAt(row).name;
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
    const Outline::TensorName& name = tensorAt(row);
    const TensorEntry& entry = m_network->tensor(name.tensor);
    switch (column) {
    case NameColumn:
        return toQt(name.name.substr(m_node == 0 ? 0 : subtree().path.size() + 1));
    case ShapeColumn:
        return toQt(shapeText(entry.value.shape()));
    case DtypeColumn:
        return toQt(entry.value.dtype());
    case StateColumn:
        if (!entry.isParameter() && isStatistic(name.name))
            return entry.held ? tr("held") : tr("updating");
        return toQt(stateName(entry));
    case TiesColumn:
        return toQt(abridged(m_network->outline().aliasesOf(name.name), 1));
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

QString TensorTableModel::toolTip(int row, int column) const
{
    const Outline::TensorName& name = tensorAt(row);
    if (column == StateColumn && isTrained(*m_network, name)) {
        return m_network->tensor(name.tensor).isParameter()
            ? tr("Ticked means trainable; untick to freeze.")
            : tr(
                "Ticked means that training updates this layer's statistics; untick to hold them.");
    }
    if (column != NameColumn && column != TiesColumn)
        return {};
    const Strings aliases = m_network->outline().aliasesOf(name.name);
    return plainToolTip(aliases.empty()
                            ? toQt(name.name)
                            : tr("%1 is tied to %2").arg(toQt(name.name), toQt(abridged(aliases))));
}

QVariant TensorTableModel::data(const QModelIndex& index, int role) const
{
    const bool isNumber = index.column() >= MinColumn && index.column() <= StdColumn;
    if (!index.isValid())
        return {};
    if (role == Qt::DisplayRole)
        return text(index.row(), index.column());
    if (role == Qt::ToolTipRole)
        return toolTip(index.row(), index.column());
    if (role == Qt::CheckStateRole && index.column() == StateColumn) {
        const std::optional<bool> trained = isTrained(*m_network, tensorAt(index.row()));
        return trained ? QVariant(*trained ? Qt::Checked : Qt::Unchecked) : QVariant();
    }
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

Qt::ItemFlags TensorTableModel::flags(const QModelIndex& index) const
{
    const bool checkable = data(index, Qt::CheckStateRole).isValid();
    return QAbstractTableModel::flags(index).setFlag(Qt::ItemIsUserCheckable, checkable);
}

bool TensorTableModel::setData(const QModelIndex& index, const QVariant& value, int role)
{
    if (role != Qt::CheckStateRole || !flags(index).testFlag(Qt::ItemIsUserCheckable))
        return false;
    emit stepRequested(
        stepToTrain(*m_network, tensorAt(index.row()), value.toInt() == Qt::Checked));
    return true;
}

} // namespace moduscope
