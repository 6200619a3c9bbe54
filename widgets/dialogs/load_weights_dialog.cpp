#include "widgets/dialogs/load_weights_dialog.h"

#include "model/document/convert.h"
#include "model/transforms/steps/load_weights.h"
#include "widgets/common/banner.h"
#include "widgets/common/fields.h"
#include "widgets/common/plain_text.h"
#include "widgets/common/text_table_model.h"

#include <QComboBox>
#include <QDialogButtonBox>
#include <QFileInfo>
#include <QFormLayout>
#include <QHeaderView>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QTableView>

namespace moduscope {
namespace {

QString withShape(const Network& network, const std::string& name)
{
    const auto id = network.outline().findTensor(name);
    return id ? toQt(concat(name, "  ", shapeText(network.tensor(*id).value.shape()))) : QString();
}

/// The keys that need attention come first.
std::vector<TextTableModel::Row> rowsOf(const Network& model, const LoadPreview& preview)
{
    using Dialog = LoadWeightsDialog;
    std::vector<TextTableModel::Row> rows;
    const auto add = [&](const QString& status, const std::string& ours,
                         const std::string& theirs) {
        rows.push_back({{withShape(model, ours)}, {withShape(preview.file, theirs)}, {status}});
    };
    for (const auto& [ours, theirs] : preview.match.misshapen)
        add(Dialog::tr("misshapen"), ours, theirs);
    for (const std::string& name : preview.match.missing)
        add(Dialog::tr("missing"), name, {});
    for (const std::string& name : preview.match.unexpected)
        add(Dialog::tr("unexpected"), {}, name);
    for (const std::string& name : preview.match.skipped)
        add(Dialog::tr("skipped"), name, name);
    for (const auto& [ours, theirs] : preview.match.matched)
        add(Dialog::tr("matched"), ours, theirs);
    return rows;
}

} // namespace

LoadWeightsDialog::LoadWeightsDialog(Jobs& jobs, Snapshot network, const QString& path,
                                     QWidget* parent)
    : QDialog(parent)
    , m_jobs(jobs)
    , m_network(std::move(network))
    , m_path(newField("path"))
    , m_key(new QComboBox)
    , m_selector(newField("select", tr("The whole model; or a selector, such as layer1")))
    , m_rename(newField("rename",
                        tr("In the file=in the model, such as backbone=features, gamma=weight")))
    , m_skip(newField("skip", tr("Tensors or modules on either side, such as fc, **.position_ids")))
    , m_summary(plainLabel())
    , m_keys(new TextTableModel({tr("In the model"), tr("In the file"), tr("Status")}, this))
    , m_problem(new Banner)
    , m_skipRest(new QPushButton(tr("Skip what does not &match")))
{
    setAttribute(Qt::WA_DeleteOnClose);
    setWindowTitle(tr("Load weights"));
    resize(120 * fontMetrics().averageCharWidth(), 36 * fontMetrics().height());
    m_path->setText(path);
    m_key->setObjectName("key");
    m_key->setEditable(true);
    m_summary->setObjectName("keySummary");
    QTableView* table = m_keys->createView();
    table->setObjectName("keys");
    table->setAccessibleName(tr("Keys"));
    table->horizontalHeader()->setSectionResizeMode(1, QHeaderView::Stretch);

    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
    buttons->addButton(m_skipRest, QDialogButtonBox::ResetRole);
    m_skipRest->setAutoDefault(false);
    m_load = buttons->button(QDialogButtonBox::Ok);
    m_load->setText(tr("Load"));
    auto* form = new QFormLayout(this);
    form->addRow(tr("&File"), withBrowseButton(m_path, [this](const PathCallback& picked) {
                     askForFile(this, tr("Load weights"), modelFileFilter(), picked);
                 }));
    form->addRow(tr("&Key in it"), m_key);
    form->addRow(tr("Load &into"), m_selector);
    form->addRow(tr("&Rename"), m_rename);
    form->addRow(tr("&Skip"), m_skip);
    form->addRow(m_summary);
    form->addRow(m_problem);
    form->addRow(table);
    form->addRow(buttons);

    constexpr int pauseMs = 200;
    m_previewSoon.setSingleShot(true);
    m_previewSoon.setInterval(pauseMs);
    connect(&m_previewSoon, &QTimer::timeout, this, &LoadWeightsDialog::startPreview);
    connect(m_path, &QLineEdit::textChanged, m_key, &QComboBox::clear);
    for (QLineEdit* field : {m_path, m_key->lineEdit(), m_selector, m_rename, m_skip})
        connect(field, &QLineEdit::textChanged, this, &LoadWeightsDialog::invalidate);
    connect(m_skipRest, &QPushButton::clicked, this, [this] {
        Strings skipped = parseList(m_skip->text().toStdString());
        skipped.insert(skipped.end(), m_offenders.begin(), m_offenders.end());
        m_skip->setText(toQt(listText(skipped)));
    });
    connect(buttons, &QDialogButtonBox::accepted, this, &LoadWeightsDialog::accept);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    invalidate();
    startPreview();
}

Step LoadWeightsDialog::step() const
{
    const QString path = pathIn(*m_path);
    const QString selector = m_selector->text().trimmed();
    Step step{"load_weights", selector.isEmpty() ? "." : selector.toStdString()};
    step.options["path"] =
        path.isEmpty() ? "" : toPath(QFileInfo(path).absoluteFilePath()).string();
    for (const auto& [name, text] : {std::pair("key", m_key->currentText()),
                                     {"rename", m_rename->text()},
                                     {"skip", m_skip->text()}}) {
        if (!text.trimmed().isEmpty())
            step.options[name] = text.trimmed().toStdString();
    }
    return step;
}

void LoadWeightsDialog::invalidate()
{
    m_job.drop();
    m_load->setEnabled(false);
    m_skipRest->setEnabled(false);
    m_previewSoon.start();
}

void LoadWeightsDialog::startPreview()
{
    m_previewSoon.stop();
    m_summary->setText(tr("Reading the file…"));
    m_job.start(
        m_jobs, Jobs::Lane::Quick, {},
        [network = m_network, asked = step()](const Progress& progress) {
            return previewLoad(*network, asked, progress);
        },
        [this](const Outcome<LoadPreview>& outcome) {
            m_problem->hide();
            if (outcome.value) {
                showPreview(*outcome.value);
            } else if (outcome.problem) {
                m_summary->clear();
                m_keys->setRows({});
                m_problem->showProblem(*outcome.problem);
            }
        });
}

void LoadWeightsDialog::showPreview(const LoadPreview& preview)
{
    const KeyMatch& match = preview.match;
    const Origin& origin = preview.file.origin();
    if (m_key->count() == 0) {
        const QSignalBlocker blocker(m_key->lineEdit());
        const QString typed = m_key->currentText();
        m_key->addItems(toQt(origin.networkKeys()));
        m_key->setCurrentIndex(-1);
        m_key->setEditText(typed);
    }
    m_key->lineEdit()->setPlaceholderText(origin.key.empty() ? tr("The top level")
                                                             : toQt(origin.key));
    m_summary->setText(tr("%L1 matched, %L2 missing, %L3 unexpected, %L4 misshapen, %L5 skipped. ")
                           .arg(match.matched.size())
                           .arg(match.missing.size())
                           .arg(match.unexpected.size())
                           .arg(match.misshapen.size())
                           .arg(match.skipped.size())
                       + toQt(join(match.notes, " ")));
    m_keys->setRows(rowsOf(*m_network, preview));

    m_offenders = match.missing;
    m_offenders.insert(m_offenders.end(), match.unexpected.begin(), match.unexpected.end());
    for (const KeyMatch::Pair& pair : match.misshapen)
        m_offenders.push_back(pair.ours);
    m_skipRest->setEnabled(!m_offenders.empty() && !match.matched.empty());
    m_load->setEnabled(preview.obstacle(*m_network).empty());
}

void LoadWeightsDialog::accept()
{
    if (m_load->isEnabled()) {
        QDialog::accept();
        emit chosen(step());
    }
}

} // namespace moduscope
