#include "widgets/dialogs/architecture_dialog.h"

#include "model/document/convert.h"
#include "widgets/common/banner.h"
#include "widgets/common/fields.h"
#include "widgets/common/icons.h"
#include "widgets/common/plain_text.h"
#include "widgets/dialogs/constructor_fields.h"

#include <QComboBox>
#include <QDialogButtonBox>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QTreeWidget>

namespace moduscope {

ArchitectureDialog::ArchitectureDialog(const Document& document, ModelBuilder& builder, Jobs& jobs,
                                       QWidget* parent)
    : QDialog(parent)
    , m_network(document.original())
    , m_builder(builder)
    , m_jobs(jobs)
    , m_spec(new QComboBox(this))
    , m_base(newField("base", toQt(builder.recognition().base.value_or(""))))
    , m_arguments(newArgumentsField())
    , m_shapes(newShapesField())
    , m_models(new QTreeWidget)
    , m_problem(new Banner)
{
    setAttribute(Qt::WA_DeleteOnClose);
    setWindowTitle(tr("Choose the architecture"));
    setMinimumWidth(100 * fontMetrics().averageCharWidth());
    const Architecture& last = builder.architecture();
    m_spec->setObjectName("spec");
    m_spec->setEditable(true);
    m_spec->addItems(toQt(builder.recognition().candidates));
    m_spec->lineEdit()->setPlaceholderText(tr("timm:NAME, torchvision:NAME or hf:REPOSITORY"));
    if (!last.spec.empty())
        m_spec->setCurrentText(toQt(last.spec));
    m_base->setText(toQt(last.base));
    m_arguments->setText(toQt(join(last.arguments)));
    m_shapes->setText(toQt(join(last.inputShapes, "; ")));
    m_models->setObjectName("modelsInCode");
    m_models->setAccessibleName(tr("Models in the file"));
    m_models->setHeaderLabels({tr("Model"), tr("The weights")});
    m_models->setRootIsDecorated(false);
    m_models->hide();

    auto* form = new QFormLayout(this);
    QPushButton* ownCode = newButton("ownCode", tr("Choose your &Python file…"),
                                     tr("It is run, to list the models that it defines"));
    ownCode->setAutoDefault(false);
    form->addRow(tr("&Model"), m_spec);
    form->addRow(QString(), ownCode);
    form->addRow(tr("&Base"), withBrowseButton(m_base, [this](const PathCallback& chosen) {
                     askForFolder(this, tr("The base's Hugging Face folder"), chosen);
                 }));
    const bool isAdapter = builder.recognition().base.has_value();
    for (const int row : {0, 1, 2})
        form->setRowVisible(row, isAdapter == (row == 2));
    form->addRow(m_models);
    form->addRow(tr("&Arguments"), m_arguments);
    form->addRow(tr("&Input shapes"), m_shapes);
    form->addRow(m_problem);
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
    buttons->button(QDialogButtonBox::Ok)->setText(tr("Build"));
    form->addRow(buttons);

    connect(buttons, &QDialogButtonBox::accepted, this, &ArchitectureDialog::accept);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    connect(ownCode, &QPushButton::clicked, this, [this] {
        askForFile(this, tr("The file that defines the model"), tr("Python (*.py)"),
                   [this](const QString& file) { survey(file); });
    });
    connect(m_models, &QTreeWidget::currentItemChanged, this, [this](const QTreeWidgetItem* item) {
        if (const QStringList choice =
                item ? item->data(0, Qt::UserRole).toStringList() : QStringList();
            !choice.isEmpty()) {
            m_spec->setCurrentText(choice.front());
            m_arguments->setText(choice.back());
        }
    });
}

void ArchitectureDialog::survey(const QString& file)
{
    m_problem->clear();
    m_models->clear();
    new QTreeWidgetItem(m_models, {tr("Running the file…")});
    m_models->show();
    const auto work = [network = m_network, path = toPath(file),
                       arguments = argumentsIn(m_arguments->text())](const Progress& progress) {
        return surveyCode(unbound(*network), path, arguments, progress);
    };
    m_job.start(m_jobs, Jobs::Lane::Long, tr("Running the Python file"), work,
                [this, file](const Outcome<std::vector<ModelInCode>>& outcome) {
                    list(file, outcome.value.value_or(std::vector<ModelInCode>()));
                    if (outcome.problem)
                        m_problem->showProblem(*outcome.problem);
                    else if (outcome.value && outcome.value->empty())
                        m_problem->showProblem({tr("The file defines no torch.nn.Module.")});
                });
}

void ArchitectureDialog::list(const QString& file, const std::vector<ModelInCode>& models)
{
    m_models->clear();
    m_models->setVisible(!models.empty());
    for (const auto& [name, arguments, fault] : models) {
        const QString settings = toQt(join(arguments));
        const QString verdict = !fault.empty() ? tr("do not fit: %1").arg(toQt(fault))
            : arguments.empty()                ? tr("fit")
                                               : tr("fit with %1").arg(settings);
        auto* item = new QTreeWidgetItem(m_models, {toQt(name), verdict});
        item->setIcon(0, icon(fault.empty() ? "check-circle-fill" : "x-lg"));
        item->setToolTip(1, plainToolTip(verdict));
        item->setData(0, Qt::UserRole, QStringList{file + ':' + toQt(name), settings});
        if (fault.empty())
            m_models->setCurrentItem(item); // the last, since parts are defined before the whole
    }
    m_models->resizeColumnToContents(0);
}

void ArchitectureDialog::accept()
{
    const QString spec = m_spec->isVisible() ? pathIn(*m_spec->lineEdit()) : QString();
    if (m_spec->isVisible() && spec.isEmpty()) {
        m_problem->showProblem({tr("Name a model, or choose the Python file that defines it.")});
        return;
    }
    m_job.drop();
    m_builder.build({toPath(spec), argumentsIn(m_arguments->text()), shapesIn(m_shapes->text()),
                     toPath(pathIn(*m_base))});
    QDialog::accept();
}

} // namespace moduscope
