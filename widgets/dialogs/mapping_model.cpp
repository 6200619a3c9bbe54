#include "widgets/dialogs/mapping_model.h"

#include "model/document/convert.h"
#include "model/document/data_preview.h"
#include "widgets/common/plain_text.h"

#include <QFont>

#include <algorithm>

namespace moduscope {
namespace {

QString leftOutText()
{
    return MappingModel::tr("(left out)");
}

} // namespace

MappingModel::MappingModel(LabelMap map, QObject* parent)
    : QAbstractTableModel(parent)
    , m_map(std::move(map))
{
}

void MappingModel::setDataset(std::shared_ptr<const Dataset> dataset)
{
    m_dataset = std::move(dataset);
    rebuild();
}

bool MappingModel::hasTags() const
{
    return m_dataset && m_dataset->batchesHaveLabels()
        && std::ranges::all_of(m_dataset->mapping(), [](const MappedLabel& entry) {
               return Tag::from(entry.label).has_value();
           });
}

void MappingModel::setByType(bool byType)
{
    m_wantsTypes = byType;
    rebuild();
}

void MappingModel::setLabelMap(LabelMap map)
{
    m_map = std::move(map);
    emit labelMapChanged();
}

std::string MappingModel::keyOf(const std::string& label) const
{
    const std::optional<Tag> tag = m_showsTypes ? Tag::from(label) : std::nullopt;
    return tag && !tag->type.empty() ? tag->type : label;
}

void MappingModel::rebuild()
{
    m_showsTypes = m_wantsTypes && hasTags();
    std::vector<Row> rows;
    std::map<std::string, size_t> rowOfKey;
    for (size_t i = 0; m_dataset && i < m_dataset->mapping().size(); ++i) {
        const MappedLabel& entry = m_dataset->mapping()[i];
        const auto [found, isNew] = rowOfKey.emplace(keyOf(entry.label), rows.size());
        if (isNew)
            rows.push_back({found->first, {}});
        rows[found->second].members.push_back(entry);
    }
    // A reset would close the editor of someone who has gone on to the next row.
    if (!rows.empty() && std::ranges::equal(rows, m_rows, {}, &Row::key, &Row::key)) {
        m_rows = std::move(rows);
        emit dataChanged(index(0, 0), index(int(m_rows.size()) - 1, ClassColumn),
                         {Qt::DisplayRole, Qt::FontRole, Qt::ToolTipRole});
        return;
    }
    beginResetModel();
    m_rows = std::move(rows);
    endResetModel();
}

QStringList MappingModel::choices() const
{
    QStringList names = {leftOutText()};
    for (size_t id = 0; m_dataset && id < m_dataset->classNames().size(); ++id)
        names.append(toQt(keyOf(m_dataset->classNames()[id])));
    names.removeDuplicates();
    return names;
}

QString MappingModel::classText(const Row& row) const
{
    QStringList texts;
    for (const MappedLabel& member : row.members) {
        if (!member.id) {
            texts.append(tr("⚠ no class"));
        } else if (member.id == ignoredLabel) {
            texts.append(leftOutText());
        } else {
            const std::string title = keyOf(classTitle(*m_dataset, *member.id));
            const bool needsId = !m_showsTypes && title != std::to_string(*member.id);
            texts.append(toQt(needsId ? concat(title, " (", *member.id, ')') : title));
        }
    }
    texts.removeDuplicates();
    return texts.join(", ");
}

int MappingModel::rowCount(const QModelIndex& parent) const
{
    return parent.isValid() ? 0 : int(m_rows.size());
}

int MappingModel::columnCount(const QModelIndex& parent) const
{
    return parent.isValid() ? 0 : ColumnCount;
}

QVariant MappingModel::data(const QModelIndex& index, int role) const
{
    if (!index.isValid())
        return {};
    const Row& row = m_rows[index.row()];
    const auto entry = m_map.targets.find(row.key);
    if (role == Qt::TextAlignmentRole && index.column() == CountColumn)
        return int(Qt::AlignRight | Qt::AlignVCenter);
    if (role == Qt::FontRole && index.column() == ClassColumn && entry != m_map.targets.end()) {
        QFont font;
        font.setBold(true);
        return font;
    }
    if (role == Qt::EditRole && index.column() == ClassColumn) {
        if (entry == m_map.targets.end())
            return QString();
        return entry->second == std::to_string(ignoredLabel) ? leftOutText() : toQt(entry->second);
    }
    if (role == Qt::ToolTipRole)
        return plainToolTip(toQt(row.key) + " → " + classText(row));
    if (role != Qt::DisplayRole)
        return {};
    if (index.column() != CountColumn)
        return index.column() == LabelColumn ? toQt(row.key) : classText(row);
    int64_t count = 0;
    for (const MappedLabel& member : row.members)
        count += member.count;
    return toQt(groupedDigits(count));
}

QVariant MappingModel::headerData(int section, Qt::Orientation orientation, int role) const
{
    if (orientation != Qt::Horizontal || role != Qt::DisplayRole)
        return {};
    return QStringList{tr("Label in the data"), tr("Count"), tr("Class of the model")}.value(
        section);
}

Qt::ItemFlags MappingModel::flags(const QModelIndex& index) const
{
    return QAbstractTableModel::flags(index).setFlag(Qt::ItemIsEditable,
                                                     index.column() == ClassColumn);
}

bool MappingModel::setData(const QModelIndex& index, const QVariant& value, int role)
{
    if (role != Qt::EditRole || index.column() != ClassColumn)
        return false;
    const Row& row = m_rows[index.row()];
    const QString text = value.toString().trimmed();
    if (text == data(index, role).toString())
        return true;
    // An entry for a single tag would take precedence over its type's.
    for (const MappedLabel& member : row.members)
        m_map.targets.erase(member.label);
    m_map.targets.erase(row.key);
    if (!text.isEmpty())
        m_map.targets[row.key] =
            text == leftOutText() ? std::to_string(ignoredLabel) : text.toStdString();
    emit dataChanged(index, index);
    emit labelMapChanged();
    return true;
}

} // namespace moduscope
