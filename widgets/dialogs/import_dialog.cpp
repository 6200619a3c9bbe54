#include "widgets/dialogs/import_dialog.h"

#include "model/document/convert.h"
#include "widgets/common/banner.h"
#include "widgets/common/plain_text.h"
#include "widgets/dialogs/import_form.h"

#include <QDialogButtonBox>
#include <QFileInfo>
#include <QLabel>
#include <QMessageBox>
#include <QProgressBar>
#include <QPushButton>
#include <QVBoxLayout>

namespace moduscope {

ImportDialog::ImportDialog(Jobs& jobs, const QString& weights, const QString& key, QWidget* parent)
    : QDialog(parent)
    , m_jobs(jobs)
    , m_form(new ImportForm(weights, key))
    , m_problem(new Banner)
    , m_stage(plainLabel())
    , m_progress(new QProgressBar)
{
    setAttribute(Qt::WA_DeleteOnClose);
    setWindowTitle(tr("Import a model"));
    setMinimumWidth(100 * fontMetrics().averageCharWidth());
    m_stage->setObjectName("stage");
    m_progress->setTextVisible(false);
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
    m_import = buttons->button(QDialogButtonBox::Ok);
    m_import->setText(tr("Import"));

    auto* layout = new QVBoxLayout(this);
    layout->addWidget(plainLabel(tr("Builds the model in Python, which runs its code, and saves it "
                                    "as a file that runs here.")));
    for (QWidget* widget : std::initializer_list<QWidget*>{m_form, m_problem, m_stage, m_progress})
        layout->addWidget(widget);
    layout->addStretch();
    layout->addWidget(buttons);

    connect(buttons, &QDialogButtonBox::accepted, this, &ImportDialog::accept);
    connect(buttons, &QDialogButtonBox::rejected, this, &ImportDialog::reject);
    connect(&jobs, &Jobs::activityChanged, this, &ImportDialog::showActivity);
    connect(m_form, &ImportForm::changed, this, &ImportDialog::showActivity);
    showActivity();
    m_form->setFocus();
}

void ImportDialog::setName(const QString& name)
{
    m_form->setName(name);
}

void ImportDialog::accept()
{
    if (!m_import->isEnabled())
        return;
    const QString output = fromPath(m_form->request().output);
    if (!QFileInfo::exists(output)) {
        start();
        return;
    }
    auto* box =
        new QMessageBox(QMessageBox::Question, windowTitle(), {}, QMessageBox::Cancel, this);
    box->setAttribute(Qt::WA_DeleteOnClose);
    box->setTextFormat(Qt::PlainText);
    box->setText(tr("%1 already exists.").arg(output));
    connect(box->addButton(tr("&Replace it"), QMessageBox::AcceptRole), &QPushButton::clicked, this,
            &ImportDialog::start);
    box->open();
}

void ImportDialog::start()
{
    m_problem->hide();
    m_form->rememberPython();
    const ImportRequest request = m_form->request();
    m_job.start(
        m_jobs, Jobs::Lane::Long, tr("Importing"),
        [request](const Progress& progress) { return importModel(request, progress); },
        [this, request](const Outcome<ImportResult>& outcome) {
            m_stage->clear();
            showActivity();
            if (outcome.problem) {
                m_problem->showProblem(*outcome.problem);
                resize(width(), std::max(height(), heightForWidth(width())));
            } else if (outcome.value) {
                QDialog::accept();
                emit imported(fromPath(request.output), *outcome.value);
            }
        });
    showActivity();
}

void ImportDialog::reject()
{
    if (!m_job.isRunning()) {
        QDialog::reject();
        return;
    }
    m_job.drop();
    m_stage->setText(tr("The import was cancelled."));
    showActivity();
}

void ImportDialog::showActivity()
{
    const bool isRunning = m_job.isRunning();
    m_form->setEnabled(!isRunning);
    m_import->setEnabled(!isRunning && m_form->isComplete());
    m_progress->setVisible(isRunning);
    // That of an evaluation, if the import has to wait for one.
    if (const auto activity = m_jobs.activity(); activity && isRunning) {
        m_stage->setText(activity->title + "…");
        m_progress->setMaximum(activity->total > 0 ? 100 : 0);
        m_progress->setValue(int(100 * activity->done / std::max<int64_t>(1, activity->total)));
    }
}

} // namespace moduscope
