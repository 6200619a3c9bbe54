#include "widgets/dialogs/export_dialog.h"

#include "model/document/convert.h"
#include "model/document/document.h"
#include "model/formats/export.h"
#include "model/formats/export_notes.h"
#include "model/handoff/plan_files.h"
#include "widgets/common/banner.h"
#include "widgets/common/fields.h"
#include "widgets/common/plain_text.h"

#include <QButtonGroup>
#include <QCheckBox>
#include <QDialogButtonBox>
#include <QDir>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QRadioButton>
#include <QRegularExpression>
#include <QStyle>

namespace moduscope {
namespace {

QString titleOf(Format format)
{
    return format == Format::Checkpoint ? ExportDialog::tr("State dict")
                                        : toQt(formatTitle(format));
}

/// Text under a radio button or a check box, in line with its label.
QLabel* noteUnder(const QWidget& button, const QString& name, const QString& text)
{
    QLabel* label = plainLabel(text);
    label->setObjectName(name);
    label->setIndent(button.style()->pixelMetric(QStyle::PM_IndicatorWidth)
                     + button.style()->pixelMetric(QStyle::PM_CheckBoxLabelSpacing));
    return label;
}

QString planText(const Document& document)
{
    const std::string obstacle = obstacleToPlan(*document.original(), *document.network());
    return obstacle.empty() ? ExportDialog::tr(
               "Its apply(model) makes these edits on your own model in Python: requires_grad, "
               "held statistics, a new head, adapters and changed weights.")
                            : ExportDialog::tr("There can be none: %1.").arg(toQt(obstacle));
}

} // namespace

ExportDialog::ExportDialog(const Document& document, const QString& stem, QWidget* parent)
    : QDialog(parent)
    , m_network(document.network())
    , m_formats(exportFormats(*m_network))
    , m_choice(new QButtonGroup(this))
    , m_path(newField("target"))
    , m_wantsPlan(new QCheckBox(tr("Also write a &plan for the training script")))
    , m_plan(newField("plan"))
    , m_notice(new Banner)
{
    setAttribute(Qt::WA_DeleteOnClose);
    setWindowTitle(tr("Export"));
    m_path->setText(stem + "-edited" + toQt(exportExtension(m_formats.front())));
    // A name that Python can import.
    const QFileInfo named(stem);
    m_plan->setText(named.dir().filePath(named.fileName().replace(QRegularExpression(R"(\W)"), "_")
                                         + "_plan.py"));
    m_wantsPlan->setObjectName("wantsPlan");

    QWidget* pathRow = withBrowseButton(m_path, [this](const PathCallback& fill) {
        askForTarget(this, tr("Export"),
                     QString("%1 (*%2)").arg(titleOf(format()), toQt(exportExtension(format()))),
                     path(), fill, /*confirms=*/false);
    });
    QWidget* planRow = withBrowseButton(m_plan, [this](const PathCallback& fill) {
        askForTarget(this, tr("Write the plan"), tr("Python (*.py)"), planPath(), fill,
                     /*confirms=*/false);
    });
    planRow->setEnabled(false);
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
    m_export = buttons->addButton(tr("Export"), QDialogButtonBox::AcceptRole);

    auto* form = new QFormLayout(this);
    form->addRow(createFormats(*document.network()));
    form->addRow(tr("&File"), pathRow);
    form->addItem(new QSpacerItem(0, fontMetrics().height() / 2));
    form->addRow(m_wantsPlan);
    form->addRow(noteUnder(*m_wantsPlan, "planNote", planText(document)));
    form->addRow(tr("Pla&n"), planRow);
    form->addRow(m_notice);
    form->addRow(buttons);
    const int width = 95 * fontMetrics().averageCharWidth();
    resize(width, heightForWidth(width));
    m_export->setDefault(true);
    m_path->setFocus();

    connect(m_choice, &QButtonGroup::idClicked, this, &ExportDialog::followFormat);
    connect(m_path, &QLineEdit::textChanged, this, &ExportDialog::followPath);
    connect(m_plan, &QLineEdit::textChanged, this, &ExportDialog::forgetQuestion);
    connect(m_wantsPlan, &QCheckBox::toggled, this, &ExportDialog::forgetQuestion);
    connect(m_wantsPlan, &QCheckBox::toggled, planRow, &QWidget::setEnabled);
    connect(buttons, &QDialogButtonBox::accepted, this, &ExportDialog::accept);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
}

QWidget* ExportDialog::createFormats(const Network& network)
{
    auto* box = new QWidget;
    auto* layout = new QVBoxLayout(box);
    layout->setContentsMargins(0, 0, 0, fontMetrics().height() / 2);
    for (const Format format : m_formats) {
        auto* button = new QRadioButton(
            QString("%1 (%2)").arg(titleOf(format), toQt(exportExtension(format))));
        button->setObjectName(toQt(formatName(format)));
        m_choice->addButton(button, int(format));
        const ExportNotes notes = exportNotes(network, format);
        const QString loses =
            notes.loses.empty() ? QString() : tr("\nLoses %1.").arg(toQt(join(notes.loses, "; ")));
        layout->addWidget(button);
        layout->addWidget(noteUnder(*button, button->objectName() + "Notes",
                                    tr("Keeps %1.").arg(toQt(join(notes.keeps, "; "))) + loses));
    }
    m_choice->button(int(m_formats.front()))->setChecked(true);
    return box;
}

Format ExportDialog::format() const
{
    return Format(m_choice->checkedId());
}

QString ExportDialog::path() const
{
    const QString typed = pathIn(*m_path);
    return QFileInfo(typed).suffix().isEmpty() ? typed + toQt(exportExtension(format())) : typed;
}

QString ExportDialog::planPath() const
{
    const QString typed = pathIn(*m_plan);
    return QFileInfo(typed).suffix().isEmpty() ? typed + ".py" : typed;
}

void ExportDialog::offer(const QString& path, const QString& plan)
{
    m_path->setText(path);
    m_wantsPlan->setChecked(!plan.isEmpty());
    if (!plan.isEmpty())
        m_plan->setText(plan);
}

void ExportDialog::followFormat()
{
    const QString now = path();
    m_path->setText(now.chopped(QFileInfo(now).suffix().size() + 1)
                    + toQt(exportExtension(format())));
}

void ExportDialog::followPath()
{
    for (const Format format : m_formats) {
        if (pathIn(*m_path).endsWith(toQt(exportExtension(format)), Qt::CaseInsensitive))
            m_choice->button(int(format))->setChecked(true);
    }
    forgetQuestion();
}

void ExportDialog::forgetQuestion()
{
    m_mayReplace = false;
    m_export->setText(tr("Export"));
    m_notice->hide();
}

void ExportDialog::accept()
{
    const QString plan = m_wantsPlan->isChecked() ? planPath() : QString();
    QStringList files = {path()};
    if (!plan.isEmpty())
        files << plan << fromPath(planWeightsPath(toPath(plan)));

    QString mistake;
    QStringList existing;
    for (const QString& file : files) {
        const QFileInfo info(file);
        if (info.baseName().isEmpty())
            mistake = tr("Give the file a name.");
        else if (!info.dir().exists())
            mistake = tr("There is no folder %1.").arg(info.path());
        else if (info.exists())
            existing << info.fileName();
    }
    if (!path().endsWith(toQt(exportExtension(format())), Qt::CaseInsensitive))
        mistake =
            tr("The name must end in %1 for this format.").arg(toQt(exportExtension(format())));
    else if (!plan.isEmpty() && !plan.endsWith(".py"))
        mistake = tr("The plan's name must end in .py.");
    try {
        inContext(QFileInfo(path()).fileName().toStdString(),
                  [this] { requireNoSource(m_network->origin(), toPath(path())); });
    } catch (const Error& error) {
        mistake = Problem::from(error).message;
    }

    if (!mistake.isEmpty()) {
        m_notice->showProblem({mistake, {}});
    } else if (!existing.isEmpty() && !std::exchange(m_mayReplace, true)) {
        m_notice->showWarnings({tr("This would replace %1.").arg(existing.join(", "))});
        m_export->setText(tr("Replace"));
    } else {
        QDialog::accept();
        emit chosen(path(), plan);
    }
    resize(width(), std::max(height(), heightForWidth(width())));
}

} // namespace moduscope
