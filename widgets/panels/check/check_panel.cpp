#include "widgets/panels/check/check_panel.h"

#include "model/document/convert.h"
#include "model/document/document.h"
#include "model/document/module_selection.h"
#include "model/document/rule_check.h"
#include "widgets/common/banner.h"
#include "widgets/common/fields.h"
#include "widgets/common/next_step.h"
#include "widgets/common/plain_text.h"
#include "widgets/common/tables.h"
#include "widgets/common/text_table_model.h"

#include <QAction>
#include <QFormLayout>
#include <QHeaderView>
#include <QLineEdit>
#include <QTableView>

namespace moduscope {
namespace {

constexpr size_t mostListed = 5000;

std::string aboutTensor(const TensorEntry& entry)
{
    return concat(entry.value.dtype(), ", ", stateName(entry));
}

/// With all that a predicate can ask about, so that the row shows why it is here.
TextTableModel::Row rowFor(const Network& network, const std::string& name)
{
    if (!network.outline().findNode(name))
        return {
            {toQt(name)}, {CheckPanel::tr("tensor")}, {toQt(aboutTensor(network.tensor(name)))}};
    const Module& module = *network.module(name);
    Strings own;
    for (const Module::Slot& slot : module.tensors) {
        if (const TensorEntry& entry = network.tensor(slot.tensor); entry.isParameter())
            own.push_back(concat(slot.name, ": ", aboutTensor(entry)));
    }
    return {{toQt(describePath(name))}, {toQt(module.type())}, {toQt(join(own, "; "))}};
}

} // namespace

CheckPanel::CheckPanel(Document& document, ModuleSelection& selection, RuleCheck& rule)
    : m_document(document)
    , m_selection(selection)
    , m_rule(rule)
    , m_scope(newField("checkScope", tr("The whole model; or a selector, such as !fc")))
    , m_predicate(newField("checkPredicate", tr("frozen, dtype:bfloat16, !type:Dropout")))
    , m_verdict(plainLabel())
    , m_banner(new Banner)
    , m_rows(new TextTableModel({tr("Offender"), tr("Type"), tr("Own parameters")}, this))
    , m_table(m_rows->createView())
    , m_hint(new NextStep("checkHint", "check2-square"))
    , m_example(new QAction(tr("List what is not frozen"), this))
{
    m_verdict->setObjectName("verdict");
    m_banner->setObjectName("checkProblem");
    m_table->setObjectName("offenders");
    m_table->horizontalHeader()->setSectionResizeMode(QHeaderView::ResizeToContents);
    m_table->horizontalHeader()->setStretchLastSection(true);
    auto* form = new QFormLayout;
    form->addRow(tr("Every module &in"), m_scope);
    form->addRow(tr("&must be"), m_predicate);
    auto* layout = new QVBoxLayout(this);
    layout->addLayout(form);
    layout->addWidget(m_banner);
    layout->addWidget(m_verdict);
    layout->addWidget(m_table, 1);
    layout->addWidget(m_hint, 1);
    setFocusProxy(m_predicate);

    m_scope->setText(rule.asked().scope);
    m_predicate->setText(rule.asked().predicate);
    for (const QLineEdit* field : {m_scope, m_predicate})
        connect(field, &QLineEdit::textChanged, this,
                [this] { m_rule.setRule(m_scope->text(), m_predicate->text()); });
    connect(m_example, &QAction::triggered, this, [this] { m_predicate->setText("frozen"); });
    connect(&rule, &RuleCheck::resultChanged, this, &CheckPanel::showResult);
    onRowChosen(*m_table, [this](int row) { jumpTo(row); });
    showResult();
}

void CheckPanel::showResult()
{
    const RuleCheck& outcome = m_rule;
    const CheckResult result = outcome.result() ? *outcome.result() : CheckResult();
    m_offenders = result.offenders;
    m_offenders.resize(std::min(m_offenders.size(), mostListed));
    std::vector<TextTableModel::Row> rows;
    for (const std::string& name : m_offenders)
        rows.push_back(rowFor(*outcome.basis().network, name));
    m_table->setVisible(!rows.empty());
    m_hint->setVisible(rows.empty());
    m_rows->setRows(std::move(rows));
    if (outcome.result())
        m_hint->offer({});
    else
        m_hint->offer(tr("Say what must hold, as a selector. With !fc and frozen, it checks that "
                         "all but fc is frozen."),
                      {m_example});
    QString verdict;
    if (outcome.result() && result.offenders.empty())
        verdict = tr("✓ It holds for all %L1 checked.").arg(result.checked);
    else if (outcome.result())
        verdict = tr("✗ It fails for %L1 of %L2 checked.")
                      .arg(result.offenders.size())
                      .arg(result.checked);
    if (result.offenders.size() > mostListed)
        verdict += tr(" The first %L1 are listed.").arg(mostListed);
    m_verdict->setText(verdict);
    if (outcome.problem())
        m_banner->showProblem(*outcome.problem());
    else
        m_banner->showWarnings(toQt(result.warnings));
}

void CheckPanel::jumpTo(int row)
{
    // A tensor's name leads to its module.
    const std::string name = m_offenders.at(row);
    if (m_document.network()->outline().findTensor(name))
        m_selection.chooseTensor(name);
    else
        m_selection.choose(toQt(name));
}

} // namespace moduscope
