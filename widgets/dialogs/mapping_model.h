#pragma once

#include "model/data/dataset.h"

#include <QAbstractTableModel>

namespace moduscope {

/// The data's labels and the class of each. Editing a class changes the label map, and the rows
/// follow once the data has been read with that.
class MappingModel : public QAbstractTableModel {
    Q_OBJECT
public:
    enum Column { LabelColumn, CountColumn, ClassColumn, ColumnCount };

    MappingModel(LabelMap map, QObject* parent);

    void setDataset(std::shared_ptr<const Dataset> dataset);
    /// Whether the labels are tags such as B-PER, which can be shown by their type.
    bool hasTags() const;
    void setByType(bool byType);
    const LabelMap& labelMap() const { return m_map; }
    void setLabelMap(LabelMap map);
    /// What a row can be given.
    QStringList choices() const;

    int rowCount(const QModelIndex& parent) const override;
    int columnCount(const QModelIndex& parent) const override;
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;
    Qt::ItemFlags flags(const QModelIndex& index) const override;
    /// Empty text takes the row's entry out of the map.
    bool setData(const QModelIndex& index, const QVariant& value, int role) override;

signals:
    void labelMapChanged();

private:
    struct Row {
        /// A label, or an entity type.
        std::string key;
        std::vector<MappedLabel> members;
    };

    /// The label's type where rows are by type, and otherwise the label.
    std::string keyOf(const std::string& label) const;
    QString classText(const Row& row) const;
    void rebuild();

    LabelMap m_map;
    std::shared_ptr<const Dataset> m_dataset;
    std::vector<Row> m_rows;
    bool m_wantsTypes = true;
    bool m_showsTypes = false;
};

} // namespace moduscope
