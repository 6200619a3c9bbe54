#include "widgets/panels/weights/values_model.h"

#include "model/document/convert.h"
#include "widgets/common/plain_text.h"

namespace moduscope {

void ValuesModel::setTensor(Snapshot network, std::shared_ptr<const Portrait> portrait)
{
    beginResetModel();
    m_network = std::move(network);
    m_portrait = std::move(portrait);
    endResetModel();
}

int ValuesModel::rowCount(const QModelIndex& parent) const
{
    return parent.isValid() || !m_portrait ? 0
                                           : int(std::min(m_portrait->matrix.rows, longestSide));
}

int ValuesModel::columnCount(const QModelIndex& parent) const
{
    return parent.isValid() || !m_portrait ? 0
                                           : int(std::min(m_portrait->matrix.columns, longestSide));
}

QVariant ValuesModel::data(const QModelIndex& index, int role) const
{
    if (role == Qt::TextAlignmentRole)
        return (Qt::AlignVCenter | Qt::AlignRight).toInt();
    if (!index.isValid() || (role != Qt::DisplayRole && role != Qt::ToolTipRole))
        return {};
    const int64_t element = index.row() * m_portrait->matrix.columns + index.column();
    try {
        const std::string value =
            m_network->origin().reading([&] { return m_portrait->tensor.valueText(element); });
        return toQt(
            role == Qt::DisplayRole
                ? value
                : concat(shapeText(positionIn(m_portrait->tensor.shape(), element)), " = ", value));
    } catch (const std::exception& exception) {
        return role == Qt::DisplayRole ? tr("unreadable") : plainToolTip(toError(exception).what());
    }
}

QVariant ValuesModel::headerData(int section, Qt::Orientation orientation, int role) const
{
    if (role != Qt::DisplayRole || !m_portrait || m_portrait->tensor.elementCount() == 0)
        return {};
    if (orientation == Qt::Vertical)
        return section;
    const Shape shape = m_portrait->tensor.shape();
    if (shape.size() < 2)
        return tr("Value");
    return "[:, " + toQt(shapeText(positionIn({shape.begin() + 1, shape.end()}, section))).mid(1);
}

} // namespace moduscope
