#include "widgets/dialogs/mapping_editor.h"

#include "model/base/atomic_file.h"
#include "model/document/convert.h"
#include "widgets/common/file_dialogs.h"
#include "widgets/common/plain_text.h"
#include "widgets/common/tables.h"
#include "widgets/dialogs/mapping_model.h"

#include <QBoxLayout>
#include <QCheckBox>
#include <QComboBox>
#include <QHeaderView>
#include <QPushButton>
#include <QTableView>

namespace moduscope {
namespace {

/// Offers the model's classes, and gives the choice to all selected rows.
class ClassDelegate : public QStyledItemDelegate {
public:
    ClassDelegate(const MappingModel& model, QTableView* view)
        : QStyledItemDelegate(view)
        , m_model(model)
        , m_view(*view)
    {
    }

    QWidget* createEditor(QWidget* parent, const QStyleOptionViewItem& /*option*/,
                          const QModelIndex& index) const override
    {
        auto* box = new QComboBox(parent);
        box->setObjectName("classChoice");
        box->setEditable(true);
        box->setInsertPolicy(QComboBox::NoInsert);
        box->addItems(m_model.choices());
        box->setCurrentIndex(-1);
        box->setEditText(index.data(Qt::EditRole).toString());
        auto* self = const_cast<ClassDelegate*>(this);
        connect(box, &QComboBox::activated, self, [self, box] { emit self->commitData(box); });
        return box;
    }

    /// Rows are refreshed in the background, which must not undo what is being typed.
    void setEditorData(QWidget* /*editor*/, const QModelIndex& /*index*/) const override { }

    void setModelData(QWidget* editor, QAbstractItemModel* model,
                      const QModelIndex& index) const override
    {
        const QString text = static_cast<QComboBox*>(editor)->currentText();
        if (text == index.data(Qt::EditRole).toString())
            return;
        const QModelIndexList selected = m_view.selectionModel()->selectedRows(index.column());
        for (const QModelIndex& row : selected.contains(index) ? selected : QModelIndexList{index})
            model->setData(row, text);
    }

private:
    const MappingModel& m_model;
    const QTableView& m_view;
};

} // namespace

MappingEditor::MappingEditor(MappingModel& model)
    : m_model(model)
    , m_byType(new QCheckBox(tr("By &entity type")))
{
    QTableView* view = createTable(model);
    view->setObjectName("classMapping");
    view->setAccessibleName(tr("Labels and their classes"));
    view->setItemDelegateForColumn(MappingModel::ClassColumn, new ClassDelegate(model, view));
    view->setEditTriggers(QAbstractItemView::DoubleClicked | QAbstractItemView::SelectedClicked
                          | QAbstractItemView::EditKeyPressed | QAbstractItemView::AnyKeyPressed);
    view->horizontalHeader()->setSectionResizeMode(MappingModel::ClassColumn, QHeaderView::Stretch);
    view->verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 8);
    m_byType->setObjectName("byType");
    m_byType->setChecked(true);
    m_byType->hide();
    connect(m_byType, &QCheckBox::toggled, &model, &MappingModel::setByType);

    auto* buttons = new QHBoxLayout;
    buttons->addWidget(m_byType);
    buttons->addStretch();
    const auto addButton = [&](const QString& text, const std::function<void()>& action) {
        auto* button = new QPushButton(text);
        button->setAutoDefault(false);
        connect(button, &QPushButton::clicked, this, action);
        buttons->addWidget(button);
    };
    addButton(tr("Load map…"), [this] {
        askForFile(this, tr("Load a label map"),
                   tr("Label maps (*.json *.csv *.tsv *.txt *.xlsx *.parquet)"),
                   [this](const QString& path) { load(path); });
    });
    addButton(tr("Save map…"), [this] {
        askForTarget(this, tr("Save the label map"), tr("Label maps (*.json)"), "label_map.json",
                     [this](const QString& path) { save(path); });
    });
    addButton(tr("Clear map"), [this] { m_model.setLabelMap({}); });

    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addWidget(headingLabel(tr("Label map")));
    layout->addWidget(
        plainLabel(tr("Double-click a class to change it. Labels may share a class, and "
                      "classes that are given one new name merge.")));
    layout->addWidget(view, 1);
    layout->addLayout(buttons);
}

void MappingEditor::showDataset(const std::shared_ptr<const Dataset>& dataset)
{
    m_model.setDataset(dataset);
    m_byType->setVisible(m_model.hasTags());
}

void MappingEditor::load(const QString& path)
{
    try {
        m_model.setLabelMap(LabelMap::load(toPath(path)));
    } catch (const Error& error) {
        emit failed(Problem::from(error));
    }
}

void MappingEditor::save(const QString& path)
{
    try {
        inContext(path.toStdString(), [&] {
            AtomicFile file(toPath(path));
            file.write([&](std::ostream& stream) { stream << m_model.labelMap().text(); });
            file.commit();
        });
    } catch (const Error& error) {
        emit failed(Problem::from(error));
    }
}

} // namespace moduscope
