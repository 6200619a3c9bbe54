#include "widgets/panels/module_panel.h"

#include "model/document/convert.h"
#include "model/document/workspace.h"
#include "widgets/common/plain_text.h"
#include "widgets/panels/text_table_model.h"

#include <QTableView>
#include <QVBoxLayout>

namespace moduscope {

ModulePanel::ModulePanel(Workspace& workspace, QWidget* parent)
    : QWidget(parent)
    , m_workspace(workspace)
    , m_title(plainLabel())
    , m_facts(plainLabel())
    , m_tensors(new TextTableModel(
          {tr("Tensor"), tr("Shape"), tr("dtype"), tr("Elements"), tr("State"), tr("Tied to")},
          this))
    , m_table(m_tensors->createView())
    , m_hint(hintLabel(
          tr("No parameters or buffers here. The Activations tab shows what it outputs.")))
{
    QFont bold = font();
    bold.setBold(true);
    m_title->setFont(bold);
    m_table->setObjectName("tensors");

    auto* layout = new QVBoxLayout(this);
    layout->addWidget(m_title);
    layout->addWidget(m_facts);
    layout->addWidget(m_table, 1);
    layout->addWidget(m_hint, 1);

    connect(&workspace.preview, &Preview::focusChanged, this, &ModulePanel::refresh);
    connect(&workspace.document, &Document::edited, this, &ModulePanel::refresh);
}

void ModulePanel::refresh()
{
    const Network& network = *m_workspace.document.network();
    const Outline& outline = network.outline();
    const size_t index = outline.findNode(m_workspace.preview.focus().toStdString()).value_or(0);
    const Outline::Node& node = outline.nodes()[index];
    const Module& module = *node.module;

    m_title->setText(index == 0 ? fromPath(network.origin().path.filename()) : toQt(node.path));
    QStringList facts;
    if (module.isWrapper())
        facts << tr("A functional call of %1").arg(toQt(module.op));
    else
        facts << (module.qualifiedType.empty() ? tr("The file does not record its class")
                                               : toQt(module.qualifiedType));
    if (const ParameterCount count = network.countParameters(index); count.total > 0)
        facts << toQt(concat(counted(count.total, "parameter"), ", ",
                             groupedDigits(count.trainable), " trainable"));
    if (index == 0)
        facts << toQt(formatTitle(network.origin().format));
    m_facts->setText(facts.join(" · "));

    std::vector<TextTableModel::Row> rows;
    for (size_t i = node.tensorsBegin; i < node.tensorsEnd; ++i) {
        const Outline::TensorName& name = outline.tensorNames()[i];
        const TensorEntry& entry = network.tensor(name.tensor);
        Strings aliases = outline.namesOf(name.tensor);
        std::erase(aliases, name.name);
        rows.push_back({{toQt(name.name.substr(index == 0 ? 0 : node.path.size() + 1))},
                        {toQt(shapeText(entry.value.shape()))},
                        {toQt(entry.value.dtype())},
                        {toQt(groupedDigits(entry.value.elementCount())), true},
                        {toQt(stateName(entry))},
                        {toQt(abridged(aliases, 1))}});
    }
    m_table->setVisible(!rows.empty());
    m_hint->setVisible(rows.empty());
    m_tensors->setRows(std::move(rows));
}

} // namespace moduscope
