#include "widgets/panels/activations/pins_view.h"

#include "model/capture/capture.h"
#include "model/core/selector.h"
#include "model/document/convert.h"
#include "model/document/document.h"
#include "model/document/jobs.h"
#include "model/document/module_selection.h"
#include "model/document/reporter.h"
#include "widgets/common/banner.h"
#include "widgets/common/fields.h"
#include "widgets/common/plain_text.h"
#include "widgets/common/tables.h"
#include "widgets/common/text_table_model.h"
#include "widgets/panels/activations/saving.h"

#include <QBoxLayout>
#include <QCheckBox>
#include <QLineEdit>
#include <QPushButton>
#include <QSpinBox>
#include <QTableView>

#include <algorithm>

namespace moduscope {
namespace {

constexpr int64_t megabyte = 1'000'000;

QPushButton* addButton(QBoxLayout& row, const char* name, const QString& text)
{
    auto* button = new QPushButton(text);
    button->setObjectName(name);
    row.addWidget(button);
    return button;
}

} // namespace

PinsView::PinsView(Document& document, ModuleSelection& selection, HookRunner& pins, Jobs& jobs,
                   Reporter& reporter)
    : m_document(document)
    , m_selection(selection)
    , m_jobs(jobs)
    , m_reporter(reporter)
    , m_hooks(pins)
    , m_selector(newField("pinSelector", tr("This node, or a selector")))
    , m_notice(new Banner)
    , m_list(new QWidget)
    , m_records(new TextTableModel({tr("Record"), tr("Tensor"), tr("Size")}, this))
    , m_table(m_records->createView())
    , m_kept(plainLabel())
    , m_budget(new QSpinBox)
{
    m_notice->setObjectName("pinsNotice");
    m_table->setObjectName("pinned");
    m_table->setAccessibleName(tr("Pinned records"));
    m_table->setMaximumHeight(8 * fontMetrics().height());
    auto* list = new QVBoxLayout(m_list);
    list->setContentsMargins({});
    list->addWidget(m_table);
    list->addLayout(createFooter());
    m_list->hide();
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addLayout(createPinRow());
    layout->addWidget(m_notice);
    layout->addWidget(m_list);

    onRowChosen(*m_table, [this](int row) {
        const QString& name = m_hooks.recording().records.at(row).name;
        if (std::exchange(m_chosen, name) != name)
            emit changed();
    });
    connect(&m_hooks, &HookRunner::resultChanged, this, &PinsView::showRecords);
    showRecords();
}

QLayout* PinsView::createPinRow()
{
    auto* row = new QHBoxLayout;
    m_selector->setAccessibleName(tr("Nodes to pin"));
    row->addWidget(m_selector, 1);
    for (const auto& [name, text] : {std::pair{"pinOutputs", tr("Outputs")},
                                     {"pinInputs", tr("Inputs")},
                                     {"pinGradients", tr("Gradients")}}) {
        m_roles.push_back(new QCheckBox(text));
        m_roles.back()->setObjectName(name);
        row->addWidget(m_roles.back());
    }
    m_roles.front()->setChecked(true);
    connect(addButton(*row, "pin", tr("Pin")), &QPushButton::clicked, this, &PinsView::pin);
    connect(m_selector, &QLineEdit::returnPressed, this, &PinsView::pin);
    return row;
}

QLayout* PinsView::createFooter()
{
    m_kept->setObjectName("kept");
    m_budget->setObjectName("budget");
    m_budget->setAccessibleName(tr("Memory for pinned records"));
    m_budget->setPrefix(tr("Budget "));
    m_budget->setSuffix(tr(" MB"));
    m_budget->setRange(1, 1'000'000);
    m_budget->setStepType(QSpinBox::AdaptiveDecimalStepType);
    m_budget->setValue(int(m_hooks.request().budget / megabyte));
    m_budget->setKeyboardTracking(false);
    connect(m_budget, &QSpinBox::valueChanged, this, [this] { setHooks(m_hooks.request().hooks); });

    auto* row = new QHBoxLayout;
    row->addWidget(m_kept, 1);
    row->addWidget(m_budget);
    connect(addButton(*row, "savePinned", tr("Save all…")), &QPushButton::clicked, this,
            &PinsView::saveAll);
    QPushButton* unpin = addButton(*row, "unpin", tr("Unpin"));
    connect(unpin, &QPushButton::clicked, this, &PinsView::unpin);
    connect(this, &PinsView::changed, unpin, [this, unpin] { unpin->setEnabled(chosen()); });
    connect(addButton(*row, "unpinAll", tr("Unpin all")), &QPushButton::clicked, this,
            [this] { setHooks({}); });
    return row;
}

const Record* PinsView::chosen() const
{
    const std::vector<Record>& records = m_hooks.recording().records;
    const auto found = std::ranges::find(records, m_chosen, &Record::name);
    return found != records.end() ? &*found : nullptr;
}

void PinsView::clearChoice()
{
    m_table->clearSelection();
    if (!std::exchange(m_chosen, {}).isEmpty())
        emit changed();
}

Strings PinsView::pathsToPin() const
{
    const QString typed = m_selector->text().trimmed();
    const std::string focus = m_selection.current().toStdString();
    if (typed.isEmpty() && focus.empty())
        return {focus}; // no selector names the root
    Strings warnings;
    Strings paths =
        resolveTaps(*m_document.network(),
                    {typed.isEmpty() ? Selector::escape(focus) : typed.toStdString()}, warnings);
    if (!warnings.empty())
        emit m_reporter.done(tr("Pinned %1.").arg(toQt(counted(std::ssize(paths), "node"))),
                             toQt(warnings));
    return paths;
}

void PinsView::pin()
{
    if (std::ranges::none_of(m_roles, &QCheckBox::isChecked)) {
        m_notice->showWarnings({tr("Tick what to keep: outputs, inputs or gradients.")});
        return;
    }
    std::vector<Hook> hooks = m_hooks.request().hooks;
    const auto known = std::ssize(hooks);
    try {
        for (const std::string& path : pathsToPin()) {
            for (size_t role = 0; role < m_roles.size(); ++role) {
                const Hook hook{toQt(path), Hook::Role(role)};
                if (m_roles[role]->isChecked()
                    && std::count(hooks.begin(), hooks.begin() + known, hook) == 0)
                    hooks.push_back(hook);
            }
        }
    } catch (const Error& error) {
        m_notice->showProblem(Problem::from(error));
        return;
    }
    setHooks(std::move(hooks));
}

void PinsView::unpin()
{
    std::vector<Hook> hooks = m_hooks.request().hooks;
    if (const Record* record = chosen())
        std::erase(hooks, record->hook);
    setHooks(std::move(hooks));
}

void PinsView::setHooks(std::vector<Hook> hooks)
{
    m_hooks.setRequest({std::move(hooks), m_hooks.request().target, m_budget->value() * megabyte});
}

void PinsView::showRecords()
{
    const Recording& recording = m_hooks.recording();
    const HookRequest& request = m_hooks.request();
    if (const auto& problem = m_hooks.problem())
        m_notice->showProblem(*problem);
    else
        m_notice->showWarnings(recording.warnings);
    if (request.hooks.empty())
        m_chosen.clear();
    if (!m_budget->hasFocus()) { // a project brings its own
        const QSignalBlocker blocker(m_budget);
        m_budget->setValue(int(request.budget / megabyte));
    }

    std::vector<TextTableModel::Row> rows;
    rows.reserve(recording.records.size());
    for (const auto& [hook, name, tensor] : recording.records) {
        rows.push_back({{name},
                        {toQt(tensor.dtype() + shapeText(tensor.shape()))},
                        {toQt(bytesText(tensor.byteCount())), /*isNumber=*/true}});
    }
    m_kept->setText(tr("%1 in %2 of %3")
                        .arg(toQt(counted(std::ssize(rows), "record")),
                             toQt(bytesText(recording.keptBytes)),
                             toQt(bytesText(request.budget))));
    m_records->setRows(std::move(rows));
    if (const Record* record = chosen())
        m_table->selectRow(int(record - recording.records.data()));
    m_list->setVisible(!request.hooks.empty());
    emit changed();
}

void PinsView::saveAll()
{
    NamedTensors tensors;
    for (const Record& record : m_hooks.recording().records)
        tensors.push_back({record.name.toStdString(), record.tensor});
    askToSave(this, m_jobs, m_reporter, tensors, "activations", "safetensors");
}

} // namespace moduscope
