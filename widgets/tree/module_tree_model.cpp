#include "widgets/tree/module_tree_model.h"

#include "model/document/convert.h"
#include "widgets/common/plain_text.h"

#include <algorithm>

namespace moduscope {

ModuleTreeModel::Summary ModuleTreeModel::summarise(const Network& network, size_t node)
{
    const Outline::Node& subtree = network.outline().nodes()[node];
    const ParameterCount count = network.countParameters(node);
    Summary summary{toQt(subtree.module->type()), {}, count.total, count.trainable, {}};
    for (size_t i = subtree.tensorsBegin; i < subtree.tensorsEnd; ++i) {
        const TensorEntry& entry = network.tensor(network.outline().tensorNames()[i].tensor);
        if (!entry.isParameter())
            continue;
        const QString dtype = toQt(entry.value.dtype());
        summary.dtype = summary.dtype.isEmpty() || summary.dtype == dtype ? dtype : tr("mixed");
        if (entry.value.isDifferentiable()) {
            const Qt::CheckState own = entry.requiresGrad ? Qt::Checked : Qt::Unchecked;
            summary.state = summary.state.value_or(own) == own ? own : Qt::PartiallyChecked;
        }
    }
    return summary;
}

void ModuleTreeModel::setNetwork(const Snapshot& network)
{
    const auto& nodes = network->outline().nodes();
    if (!m_network
        || !std::ranges::equal(nodes, m_network->outline().nodes(), {}, &Outline::Node::path,
                               &Outline::Node::path)) {
        rebuild(network);
        return;
    }
    m_network = network;
    for (size_t node = 0; node < nodes.size(); ++node) {
        if (Summary summary = summarise(*network, node); summary != m_rows[node].summary) {
            m_rows[node].summary = std::move(summary);
            emit dataChanged(indexAt(node, NameColumn), indexAt(node, DtypeColumn));
        }
    }
}

void ModuleTreeModel::rebuild(const Snapshot& network)
{
    beginResetModel();
    m_network = network;
    const auto& nodes = network->outline().nodes();
    m_rows.assign(nodes.size(), {});
    for (size_t node = 0; node < nodes.size(); ++node) {
        m_rows[node].path = toQt(nodes[node].path);
        m_rows[node].summary = summarise(*network, node);
        if (node != 0) {
            std::vector<size_t>& siblings = m_rows[nodes[node].parent].children;
            m_rows[node].position = int(siblings.size());
            siblings.push_back(node);
        }
    }
    endResetModel();
}

void ModuleTreeModel::setShapes(const QHash<QString, QString>& shapes)
{
    for (size_t node = 0; node < m_rows.size(); ++node) {
        const QString shape = shapes.value(m_rows[node].path);
        if (std::exchange(m_rows[node].shape, shape) != shape)
            emit dataChanged(indexAt(node, ShapeColumn), indexAt(node, ShapeColumn));
    }
}

QModelIndex ModuleTreeModel::indexAt(size_t node, int column) const
{
    return createIndex(m_rows[node].position, column, quintptr(node));
}

QModelIndex ModuleTreeModel::indexOf(const QString& path) const
{
    const auto node = m_network ? m_network->outline().findNode(path.toStdString()) : std::nullopt;
    return node ? indexAt(*node, NameColumn) : QModelIndex();
}

QModelIndex ModuleTreeModel::index(int row, int column, const QModelIndex& parent) const
{
    if (!hasIndex(row, column, parent))
        return {};
    return indexAt(parent.isValid() ? m_rows[parent.internalId()].children[row] : 0, column);
}

QModelIndex ModuleTreeModel::parent(const QModelIndex& child) const
{
    if (!child.isValid() || child.internalId() == 0)
        return {};
    return indexAt(m_network->outline().nodes()[child.internalId()].parent, NameColumn);
}

int ModuleTreeModel::rowCount(const QModelIndex& parent) const
{
    if (!parent.isValid())
        return m_rows.empty() ? 0 : 1;
    return parent.column() == NameColumn ? int(m_rows[parent.internalId()].children.size()) : 0;
}

int ModuleTreeModel::columnCount(const QModelIndex& /*parent*/) const
{
    return ColumnCount;
}

QVariant ModuleTreeModel::text(size_t node, int column) const
{
    const Row& row = m_rows[node];
    switch (column) {
    case NameColumn:
        if (node == 0)
            return fromPath(m_network->origin().path.stem());
        return (m_network->outline().nodes()[node].module->isWrapper() ? "ƒ " : "")
            + row.path.section('.', -1);
    case TypeColumn:
        return row.summary.type;
    case ParametersColumn:
        return row.summary.parameters == 0 ? QString() : shortCount(row.summary.parameters);
    case DtypeColumn:
        return row.summary.dtype;
    default:
        return row.shape;
    }
}

QString ModuleTreeModel::toolTip(size_t node) const
{
    const Row& row = m_rows[node];
    QStringList lines = {node == 0 ? fromPath(m_network->origin().path) : row.path,
                         toQt(m_network->outline().nodes()[node].module->qualifiedType), row.shape};
    if (row.summary.parameters > 0)
        lines << tr("%L1 parameters, %L2 trainable")
                     .arg(row.summary.parameters)
                     .arg(row.summary.trainable);
    if (row.summary.state)
        lines << tr("Ticked means trainable; untick to freeze.");
    lines.removeAll(QString());
    return plainToolTip(lines.join('\n'));
}

QVariant ModuleTreeModel::data(const QModelIndex& index, int role) const
{
    if (!index.isValid())
        return {};
    const size_t node = index.internalId();
    const auto& state = m_rows[node].summary.state;
    switch (role) {
    case Qt::DisplayRole:
        return text(node, index.column());
    case Qt::CheckStateRole:
        return index.column() == NameColumn && state ? QVariant(*state) : QVariant();
    case Qt::ToolTipRole:
        return toolTip(node);
    case Qt::TextAlignmentRole:
        return (Qt::AlignVCenter
                | (index.column() == ParametersColumn ? Qt::AlignRight : Qt::AlignLeft))
            .toInt();
    case Qt::FontRole: {
        QFont italic;
        italic.setItalic(true);
        return m_network->outline().nodes()[node].module->isWrapper() ? italic : QVariant();
    }
    case PathRole:
        return m_rows[node].path;
    default:
        return {};
    }
}

QVariant ModuleTreeModel::headerData(int section, Qt::Orientation orientation, int role) const
{
    if (orientation != Qt::Horizontal || role != Qt::DisplayRole)
        return {};
    return QStringList{tr("Module (✓ trainable)"), tr("Type"), tr("Params"), tr("dtype"),
                       tr("Output shape")}
        .value(section);
}

Qt::ItemFlags ModuleTreeModel::flags(const QModelIndex& index) const
{
    const bool checkable = data(index, Qt::CheckStateRole).isValid();
    return QAbstractItemModel::flags(index).setFlag(Qt::ItemIsUserCheckable, checkable);
}

bool ModuleTreeModel::setData(const QModelIndex& index, const QVariant& value, int role)
{
    if (role != Qt::CheckStateRole || !flags(index).testFlag(Qt::ItemIsUserCheckable))
        return false;
    emit trainableRequested(m_rows[index.internalId()].path, value.toInt() == Qt::Checked);
    return true;
}

} // namespace moduscope
