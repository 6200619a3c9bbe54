#include "widgets/panels/modules/module_tree_model.h"

#include "model/core/training_state.h"
#include "model/document/convert.h"
#include "widgets/common/part_text.h"
#include "widgets/common/plain_text.h"

#include <algorithm>

#include <QGuiApplication>
#include <QPalette>

namespace moduscope {

namespace {

/// Starts the key of a group. No path starts with a dot.
constexpr QChar groupMark = u'.';

bool haveSameNodes(const Outline& left, const Outline& right)
{
    return &left == &right
        || std::ranges::equal(left.nodes(), right.nodes(), {}, &Outline::Node::path,
                              &Outline::Node::path);
}

auto countsAndState(const Totals& totals)
{
    return std::tuple(totals.parameters, totals.trainable, totals.mixesDtypes, totals.hasTrainable,
                      totals.hasFrozen, totals.hasUnrecorded);
}

/// By node, whether its own statistics or the sizes of its own tensors differ.
std::vector<bool> ownersOfChanges(const Network& before, const Network& after)
{
    std::vector<bool> owners(after.outline().nodes().size());
    for (const Outline::TensorName& name : after.outline().tensorNames()) {
        const TensorEntry& was = before.tensor(name.tensor);
        const TensorEntry& is = after.tensor(name.tensor);
        if (was.held != is.held || was.value.elementCount() != is.value.elementCount())
            owners[name.owner] = true;
    }
    return owners;
}

} // namespace

void ModuleTreeModel::setNetwork(const Snapshot& network)
{
    if (!haveSameNodes(network->outline(), m_network->outline())) {
        reset(network);
        return;
    }
    const Snapshot before = std::exchange(m_network, network);
    const std::vector<Totals> totals = std::exchange(m_totals, totalsOf(*network));
    const bool keepsOutline = &before->outline() == &network->outline();
    const std::vector<bool> owners =
        keepsOutline ? ownersOfChanges(*before, *network) : std::vector<bool>();
    const auto hasChanged = [&](size_t node) {
        const auto& was = totals[node].example;
        const auto& is = m_totals[node].example;
        return !keepsOutline || owners[node]
            || countsAndState(totals[node]) != countsAndState(m_totals[node])
            || (was && is && !before->tensor(*was).value.hasDtypeOf(network->tensor(*is).value));
    };
    announce(hasChanged, NameColumn, ShapeColumn);
}

void ModuleTreeModel::announce(const std::function<bool(size_t)>& hasNodeChanged, int firstColumn,
                               int lastColumn)
{
    const auto hasChanged = [&](size_t row) { return !isGroup(row) && hasNodeChanged(row); };
    constexpr size_t mostRuns = 200;
    std::vector<std::pair<size_t, size_t>> runs;
    if (hasChanged(0))
        runs.emplace_back(0, 0);
    for (auto row = m_rows.begin(); row != m_rows.end() && runs.size() <= mostRuns; ++row) {
        const auto last = row->children.end();
        for (auto at = std::find_if(row->children.begin(), last, hasChanged); at != last;
             at = std::find_if(at, last, hasChanged)) {
            const size_t first = *at;
            at = std::find_if_not(at + 1, last, hasChanged);
            runs.emplace_back(first, *(at - 1));
        }
    }
    // A view searches its rows for every signal. One new layout is quicker, and keeps its state
    // too.
    if (runs.size() > mostRuns) {
        emit layoutAboutToBeChanged();
        emit layoutChanged();
        return;
    }
    for (const auto& [first, last] : runs)
        emit dataChanged(indexAt(first, firstColumn), indexAt(last, lastColumn));
}

void ModuleTreeModel::reset(const Snapshot& network)
{
    beginResetModel();
    m_network = network;
    const auto& nodes = network->outline().nodes();
    m_rows.assign(nodes.size(), {});
    m_totals = totalsOf(*network);
    const auto add = [this](size_t row, size_t parent) {
        m_rows[row].parent = parent;
        m_rows[row].position = int(m_rows[parent].children.size());
        m_rows[parent].children.push_back(row);
    };
    for (size_t node = 0; node < nodes.size(); ++node) {
        const auto& children = nodes[node].module->children;
        const auto calls = std::ranges::count_if(
            children, [](const Module::Child& child) { return child.module->isWrapper(); });
        const bool hasGroup = calls > 1 && calls < std::ssize(children);
        const size_t group = m_rows.size();
        if (hasGroup)
            m_rows.emplace_back();
        for (size_t child = node + 1; child < nodes[node].end; child = nodes[child].end)
            add(child, hasGroup && nodes[child].module->isWrapper() ? group : node);
        if (hasGroup)
            add(group, node);
    }
    endResetModel();
}

bool ModuleTreeModel::setShapes(const QHash<QString, QString>& shapes)
{
    const QHash<QString, QString> before = std::exchange(m_shapes, shapes);
    if (before == shapes)
        return false;

    announce([&](size_t node) { return before.value(pathOf(node)) != shapes.value(pathOf(node)); },
             ShapeColumn, ShapeColumn);
    return true;
}

void ModuleTreeModel::setTimes(std::map<std::string, double> shares)
{
    if (std::exchange(m_times, std::move(shares)) != m_times && m_network)
        announce([](size_t) { return true; }, TimeColumn, TimeColumn);
}

QString ModuleTreeModel::pathOf(size_t node) const
{
    return toQt(m_network->outline().nodes()[node].path);
}

QString ModuleTreeModel::statisticsNote(size_t node) const
{
    const Outline::Node& layer = m_network->outline().nodes()[node];
    const StatisticsState state = statisticsState(
        *m_network, layer.tensorsBegin, layer.tensorsBegin + layer.module->tensors.size());
    const StatisticsState usual =
        stateOf(node) == Qt::Unchecked ? StatisticsState::Held : StatisticsState::Updating;
    return state == StatisticsState::None || state == usual
        ? QString()
        : tr(" (statistics %1)").arg(toQt(stateName(state)));
}

QString ModuleTreeModel::shapeOf(size_t node) const
{
    if (m_network->hasProgram())
        return m_shapes.value(pathOf(node));
    const std::vector<Module::Slot>& own = m_network->outline().nodes()[node].module->tensors;
    const auto largest = std::ranges::max_element(own, {}, [&](const Module::Slot& slot) {
        return m_network->tensor(slot.tensor).value.elementCount();
    });
    return own.empty() || node == 0
        ? QString()
        : toQt(shapeText(m_network->tensor(largest->tensor).value.shape()));
}

std::optional<Qt::CheckState> ModuleTreeModel::stateOf(size_t node) const
{
    const Totals& totals = m_totals[node];
    if (totals.hasTrainable)
        return totals.hasFrozen ? Qt::PartiallyChecked : Qt::Checked;
    return totals.hasFrozen ? std::optional(Qt::Unchecked) : std::nullopt;
}

QModelIndex ModuleTreeModel::indexAt(size_t node, int column) const
{
    return createIndex(m_rows[node].position, column, quintptr(node));
}

QModelIndex ModuleTreeModel::indexOf(const QString& key) const
{
    const bool isOfGroup = key.startsWith(groupMark);
    const auto node = m_network
        ? m_network->outline().findNode(key.mid(isOfGroup ? 1 : 0).toStdString())
        : std::nullopt;
    if (!node || !isOfGroup)
        return node ? indexAt(*node) : QModelIndex();
    const std::vector<size_t>& children = m_rows[*node].children;
    return !children.empty() && isGroup(children.back()) ? indexAt(children.back()) : QModelIndex();
}

QModelIndexList ModuleTreeModel::groups() const
{
    QModelIndexList all;
    for (size_t group = m_totals.size(); group < m_rows.size(); ++group)
        all.append(indexAt(group));
    return all;
}

QVariant ModuleTreeModel::groupData(size_t group, int column, int role) const
{
    if (role == KeyRole)
        return QString(groupMark + pathOf(m_rows[group].parent));
    if (role == Qt::ForegroundRole)
        return QGuiApplication::palette().placeholderText();
    if (role == Qt::DisplayRole && column == NameColumn)
        return tr("ƒ functional calls");
    if (role != Qt::ToolTipRole && (role != Qt::DisplayRole || column != TypeColumn))
        return {};
    constexpr size_t mostNamed = 8;
    Strings ops;
    for (const size_t call : m_rows[group].children) {
        const Module& module = *m_network->outline().nodes()[call].module;
        if (module.kind == ModuleKind::Function && ops.size() < mostNamed
            && std::ranges::count(ops, module.op) == 0)
            ops.push_back(module.op);
    }
    return role == Qt::DisplayRole
        ? toQt(join(ops))
        : plainToolTip(tr("What this module's forward calls directly: %1").arg(toQt(join(ops))));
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
    return indexAt(m_rows[child.internalId()].parent, NameColumn);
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
    const Outline::Node& row = m_network->outline().nodes()[node];
    const Totals& totals = m_totals[node];
    switch (column) {
    case NameColumn:
        return (row.module->isWrapper() ? "ƒ " : "") + labelOf(*m_network, {node})
            + statisticsNote(node);
    case TypeColumn:
        return toQt(row.module->type());
    case ParametersColumn:
        return totals.parameters == 0 ? QString() : shortCount(totals.parameters);
    case DtypeColumn:
        return totals.mixesDtypes ? tr("mixed")
            : totals.example      ? toQt(m_network->tensor(*totals.example).value.dtype())
                                  : QString();
    case TimeColumn:
        return m_times.contains(row.path)
            ? QString::number(100 * m_times.at(row.path), 'f', 1) + '%'
            : QString();
    default:
        return shapeOf(node);
    }
}

QString ModuleTreeModel::toolTip(size_t node) const
{
    const Totals& totals = m_totals[node];
    QStringList lines = {node == 0 ? fromPath(m_network->origin().path) : pathOf(node),
                         toQt(m_network->outline().nodes()[node].module->qualifiedType),
                         shapeOf(node)};
    if (totals.parameters > 0)
        lines << tr("%L1 parameters, %L2 trainable").arg(totals.parameters).arg(totals.trainable);
    lines << statisticsAndTies(*m_network, node);
    if (totals.hasUnrecorded)
        lines << tr("The file does not record requires_grad, so it is taken to be on.");
    if (stateOf(node))
        lines << tr("Ticked means trainable; untick to freeze.");
    lines.removeAll(QString());
    return plainToolTip(lines.join('\n'));
}

QVariant ModuleTreeModel::data(const QModelIndex& index, int role) const
{
    if (!index.isValid())
        return {};
    const size_t node = index.internalId();
    if (role == IsGroupRole)
        return isGroup(node);
    if (isGroup(node))
        return groupData(node, index.column(), role);
    const std::optional<Qt::CheckState> state = stateOf(node);
    switch (role) {
    case Qt::DisplayRole:
        return text(node, index.column());
    case Qt::CheckStateRole:
        return index.column() == NameColumn && state ? QVariant(*state) : QVariant();
    case Qt::ToolTipRole:
        return toolTip(node);
    case Qt::TextAlignmentRole:
        return (Qt::AlignVCenter
                | (index.column() == ParametersColumn || index.column() == TimeColumn
                       ? Qt::AlignRight
                       : Qt::AlignLeft))
            .toInt();
    case Qt::FontRole: {
        QFont italic;
        italic.setItalic(true);
        return m_network->outline().nodes()[node].module->isWrapper() ? italic : QVariant();
    }
    case PathRole:
    case KeyRole:
        return pathOf(node);
    default:
        return {};
    }
}

QVariant ModuleTreeModel::headerData(int section, Qt::Orientation orientation, int role) const
{
    if (orientation != Qt::Horizontal || role != Qt::DisplayRole)
        return {};
    return QStringList{tr("Module (✓ trainable)"),
                       tr("Type"),
                       tr("Params"),
                       tr("dtype"),
                       !m_network || m_network->hasProgram() ? tr("Output shape")
                                                             : tr("Weight shape"),
                       tr("Time")}
        .value(section);
}

Qt::ItemFlags ModuleTreeModel::flags(const QModelIndex& index) const
{
    const bool checkable = data(index, Qt::CheckStateRole).isValid();
    return QAbstractItemModel::flags(index)
        .setFlag(Qt::ItemIsUserCheckable, checkable)
        .setFlag(Qt::ItemIsSelectable, index.isValid() && !isGroup(index.internalId()));
}

bool ModuleTreeModel::setData(const QModelIndex& index, const QVariant& value, int role)
{
    if (role != Qt::CheckStateRole || !flags(index).testFlag(Qt::ItemIsUserCheckable))
        return false;
    emit trainableRequested(pathOf(index.internalId()), value.toInt() == Qt::Checked);
    return true;
}

} // namespace moduscope
