#include "widgets/panels/weights/contents_view.h"

#include "model/document/convert.h"
#include "model/document/document.h"
#include "widgets/common/commands.h"
#include "widgets/common/plain_text.h"
#include "widgets/common/text_table_model.h"

#include <QComboBox>
#include <QFormLayout>
#include <QHeaderView>
#include <QLabel>
#include <QTableView>

namespace moduscope {

ContentsView::ContentsView(Document& document, const Commands& commands)
    : m_document(document)
    , m_commands(commands)
    , m_chooser(new QWidget)
    , m_key(new QComboBox)
    , m_contents(new TextTableModel({tr("Key"), tr("Value")}, this))
    , m_table(m_contents->createView())
    , m_hint(hintLabel(tr("The file holds nothing beside the network.")))
{
    m_table->setObjectName("contents");
    m_table->setAccessibleName(tr("What else the file holds"));
    m_table->horizontalHeader()->setSectionResizeMode(QHeaderView::Stretch);
    m_key->setObjectName("networkKey");
    m_key->setToolTip(tr("A dot is everything in the file."));
    auto* form = new QFormLayout(m_chooser);
    form->setContentsMargins(0, 4, 0, 0);
    form->addRow(tr("Show the tensors &under"), m_key);

    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addWidget(m_chooser);
    layout->addWidget(m_table, 1);
    layout->addWidget(m_hint, 1);

    connect(&document, &Document::opened, this, &ContentsView::refresh);
    connect(m_key, &QComboBox::activated, this, [this](int index) {
        // The first is the open one, and stays so unless the other opens.
        m_key->setCurrentIndex(0);
        if (index != 0)
            m_commands.openKey(m_key->itemText(index));
    });
    refresh();
}

void ContentsView::refresh()
{
    const Origin& origin = m_document.network()->origin();
    m_key->clear();
    m_key->addItems(toQt(origin.networkKeys()));
    m_chooser->setVisible(m_key->count() > 1);

    std::vector<TextTableModel::Row> rows;
    rows.reserve(origin.contents.size());
    for (const Content& content : origin.contents)
        rows.push_back({{toQt(content.key)}, {toQt(content.value)}});
    m_table->setVisible(!rows.empty());
    m_hint->setVisible(rows.empty());
    m_contents->setRows(std::move(rows));
}

} // namespace moduscope
