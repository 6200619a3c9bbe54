#include "widgets/panels/check_panel.h"

#include "model/document/convert.h"
#include "model/document/workspace.h"
#include "widgets/common/banner.h"
#include "widgets/common/fields.h"
#include "widgets/common/plain_text.h"
#include "widgets/common/tables.h"
#include "widgets/panels/text_table_model.h"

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

CheckPanel::CheckPanel(Workspace& workspace, QWidget* parent)
    : QWidget(parent)
    , m_workspace(workspace)
    , m_scope(newField("checkScope", tr("The whole model; or a selector, such as !fc")))
    , m_predicate(newField("checkPredicate", tr("frozen, dtype:bfloat16, !type:Dropout")))
    , m_verdict(plainLabel())
    , m_banner(new Banner)
    , m_rows(new TextTableModel({tr("Offender"), tr("Type"), tr("Own parameters")}, this))
    , m_table(m_rows->createView())
    , m_hint(hintLabel())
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

    connect(m_scope, &QLineEdit::textChanged, this, &CheckPanel::start);
    connect(m_predicate, &QLineEdit::textChanged, this, &CheckPanel::start);
    connect(&workspace.document, &Document::opened, this, &CheckPanel::start);
    connect(&workspace.document, &Document::edited, this, &CheckPanel::start);
    onRowChosen(*m_table, [this](int row) { jumpTo(row); });
}

void CheckPanel::showEvent(QShowEvent* /*event*/)
{
    start();
}

void CheckPanel::start()
{
    m_job.drop();
    const Snapshot network = m_workspace.document.network();
    if (!isVisible() || !network)
        return;
    const std::string scope = m_scope->text().trimmed().toStdString();
    const std::string predicate = m_predicate->text().trimmed().toStdString();
    if (predicate.empty()) {
        present(*network, {});
        return;
    }
    const auto work = [network, scope, predicate](const Progress&) {
        return check(*network, Selector(scope.empty() ? "." : scope), Selector(predicate));
    };
    m_job.start(
        m_workspace.jobs, Jobs::Lane::Quick, {}, work,
        [this, network](const Outcome<CheckResult>& outcome) { present(*network, outcome); });
}

void CheckPanel::present(const Network& network, const Outcome<CheckResult>& outcome)
{
    const CheckResult result = outcome.value.value_or(CheckResult());
    m_offenders = result.offenders;
    m_offenders.resize(std::min(m_offenders.size(), mostListed));
    std::vector<TextTableModel::Row> rows;
    for (const std::string& name : m_offenders)
        rows.push_back(rowFor(network, name));
    m_table->setVisible(!rows.empty());
    m_hint->setVisible(rows.empty());
    m_rows->setRows(std::move(rows));
    m_hint->setText(outcome.value ? QString()
                                  : tr("Say what must hold, as a selector. With !fc and frozen, it "
                                       "checks that all but fc is frozen."));

    QString verdict;
    if (outcome.value && result.offenders.empty())
        verdict = tr("✓ It holds for all %L1 checked.").arg(result.checked);
    else if (outcome.value)
        verdict = tr("✗ It fails for %L1 of %L2 checked.")
                      .arg(result.offenders.size())
                      .arg(result.checked);
    if (result.offenders.size() > mostListed)
        verdict += tr(" The first %L1 are listed.").arg(mostListed);
    m_verdict->setText(verdict);
    if (outcome.problem)
        m_banner->showProblem(*outcome.problem);
    else
        m_banner->showWarnings(toQt(result.warnings));
}

void CheckPanel::jumpTo(int row)
{
    // A tensor's name leads to its module.
    const std::string name = m_offenders.at(row);
    m_workspace.preview.setFocus(toQt(name));
    if (m_workspace.document.network()->outline().findTensor(name))
        m_workspace.tensors.setCurrent(name);
}

} // namespace moduscope
