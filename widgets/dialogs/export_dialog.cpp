#include "widgets/dialogs/export_dialog.h"

#include "model/core/adapters.h"
#include "model/document/convert.h"
#include "model/document/document.h"
#include "model/formats/export.h"
#include "model/formats/export_notes.h"
#include "model/handoff/hub_source.h"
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
#include <QVBoxLayout>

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

QString planText(const std::string& obstacle)
{
    return obstacle.empty() ? ExportDialog::tr(
               "Its apply(model) makes these edits on your own model in Python: requires_grad, "
               "held statistics, a new head, adapters and changed weights.")
                            : ExportDialog::tr("There can be none: %1.").arg(toQt(obstacle));
}

QString withExtension(const QLineEdit& field, const QString& extension)
{
    const QString typed = pathIn(field);
    return QFileInfo(typed).suffix().isEmpty() ? typed + extension : typed;
}

QStringList filesOf(const ExportTargets& targets)
{
    QStringList files = {fromPath(targets.model), fromPath(targets.plan),
                         targets.plan.empty() ? QString() : fromPath(planWeightsPath(targets.plan)),
                         fromPath(targets.trainable)};
    files.removeAll(QString());
    return files;
}

} // namespace

ExportDialog::ExportDialog(const Document& document, const QString& stem, QWidget* parent)
    : QDialog(parent)
    , m_network(document.network())
    , m_choices(choicesFor(*m_network))
    , m_choice(new QButtonGroup(this))
    , m_path(newField("target"))
    , m_notice(new Banner)
{
    setAttribute(Qt::WA_DeleteOnClose);
    setWindowTitle(tr("Export"));
    m_path->setText(stem + "-edited" + m_choices.front().extension);
    QWidget* pathRow = withBrowseButton(m_path, [this](const PathCallback& fill) {
        if (choice().folder)
            askForFolder(this, tr("Export"), fill);
        else
            askForTarget(this, tr("Export"), QString("*%1").arg(choice().extension), path(), fill,
                         /*confirms=*/false);
    });
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
    m_export = buttons->addButton(tr("Export"), QDialogButtonBox::AcceptRole);

    // A name that Python can import.
    const QFileInfo named(stem);
    const QString module =
        named.dir().filePath(named.fileName().replace(QRegularExpression(R"(\W)"), "_"));
    auto* form = new QFormLayout(this);
    form->addRow(createChoices());
    form->addRow(tr("&Model"), pathRow);
    m_plan = addExtra(*form, "Plan", tr("&Plan for the training script"), module + "_plan.py");
    const std::string obstacle = obstacleToPlan(*document.original(), *document.network());
    m_plan.isWanted->setEnabled(obstacle.empty());
    form->addRow(noteUnder(*m_plan.isWanted, "planNote", planText(obstacle)));
    m_trainable = addExtra(*form, "Trainable", tr("&Regular expressions of what trains"),
                           module + "_trainable.txt");
    form->addRow(m_notice);
    form->addRow(buttons);
    const int width = 115 * fontMetrics().averageCharWidth();
    resize(width, heightForWidth(width));
    m_export->setDefault(true);
    m_path->setFocus();

    connect(m_choice, &QButtonGroup::idClicked, this, &ExportDialog::followChoice);
    connect(m_choice, &QButtonGroup::idToggled, pathRow,
            [this, pathRow] { pathRow->setEnabled(choice().writesModel()); });
    connect(m_path, &QLineEdit::textChanged, this, &ExportDialog::followPath);
    connect(buttons, &QDialogButtonBox::accepted, this, &ExportDialog::accept);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
}

std::vector<ExportDialog::Choice> ExportDialog::choicesFor(const Network& network)
{
    std::vector<Choice> choices;
    for (const Format format : exportFormats(network)) {
        const ExportNotes notes = exportNotes(network, format);
        const QString extension = toQt(exportExtension(format));
        choices.push_back(
            {toQt(formatName(format)), QString("%1 (%2)").arg(titleOf(format), extension),
             tr("Keeps %1.").arg(toQt(join(notes.keeps, "; ")))
                 + (notes.loses.empty() ? QString()
                                        : tr("\nLoses %1.").arg(toQt(join(notes.loses, "; ")))),
             extension});
    }
    if (network.isRunnable())
        choices.push_back(
            {"onnx", tr("ONNX (.onnx)"),
             tr("For other runtimes, and checked in ONNX Runtime. Moduscope cannot open it again."),
             ".onnx"});
    if (HubSource::of(network))
        choices.push_back({"hf",
                           tr("Hugging Face folder"),
                           tr("For from_pretrained: weights with any adapters merged, "
                              "configuration, tokenizer, and a plan of what is frozen."),
                           {},
                           FolderFormat::HuggingFace});
    if (!findAdapters(network).empty())
        choices.push_back(
            {"peft",
             tr("PEFT adapter folder"),
             tr("For PeftModel.from_pretrained: the adapters, and the modules that train in full."),
             {},
             FolderFormat::Peft});
    choices.push_back({"noModel", tr("No copy of the model, only the files below")});
    return choices;
}

QWidget* ExportDialog::createChoices()
{
    auto* box = new QWidget;
    auto* layout = new QVBoxLayout(box);
    layout->setContentsMargins(0, 0, 0, fontMetrics().height() / 2);
    layout->setSpacing(3);
    for (const Choice& each : m_choices) {
        auto* button = new QRadioButton(each.title);
        button->setObjectName(each.name);
        m_choice->addButton(button, int(m_choice->buttons().size()));
        layout->addWidget(button);
        if (each.writesModel())
            layout->addWidget(noteUnder(*button, each.name + "Notes", each.notes));
    }
    m_choice->button(0)->setChecked(true);
    return box;
}

ExportDialog::Extra ExportDialog::addExtra(QFormLayout& form, const char* name, const QString& text,
                                           const QString& path)
{
    const Extra extra{new QCheckBox(text), newField(QByteArray(name).toLower()),
                      '.' + QFileInfo(path).suffix()};
    extra.isWanted->setObjectName(QString("wants") + name);
    extra.field->setText(path);
    extra.field->setAccessibleName(QString(text).remove('&'));
    QWidget* row = withBrowseButton(extra.field, [this, extra](const PathCallback& fill) {
        askForTarget(this, extra.field->accessibleName(), '*' + extra.extension,
                     fromPath(extra.path()), fill, /*confirms=*/false);
    });
    row->setEnabled(false);
    form.addRow(extra.isWanted, row);
    connect(extra.field, &QLineEdit::textChanged, this, &ExportDialog::forgetQuestion);
    connect(extra.isWanted, &QCheckBox::toggled, this, &ExportDialog::forgetQuestion);
    connect(extra.isWanted, &QCheckBox::toggled, row, &QWidget::setEnabled);
    return extra;
}

std::filesystem::path ExportDialog::Extra::path() const
{
    return toPath(isWanted->isChecked() ? withExtension(*field, extension) : QString());
}

const ExportDialog::Choice& ExportDialog::choice() const
{
    return m_choices.at(m_choice->checkedId());
}

QString ExportDialog::path() const
{
    return choice().folder ? QDir::cleanPath(pathIn(*m_path))
                           : withExtension(*m_path, choice().extension);
}

ExportTargets ExportDialog::targets() const
{
    return {toPath(choice().writesModel() ? path() : QString()), m_plan.path(), m_trainable.path(),
            choice().folder};
}

void ExportDialog::offer(const ExportTargets& targets)
{
    const auto earlier = std::ranges::find_if(m_choices, [&](const Choice& each) {
        return each.folder == targets.folder && each.writesModel() != targets.model.empty();
    });
    if (earlier != m_choices.end())
        m_choice->button(int(earlier - m_choices.begin()))->setChecked(true);
    if (!targets.model.empty())
        m_path->setText(fromPath(targets.model));
    for (const auto& [extra, file] :
         {std::pair(m_plan, targets.plan), {m_trainable, targets.trainable}}) {
        extra.isWanted->setChecked(!file.empty() && extra.isWanted->isEnabled());
        if (!file.empty())
            extra.field->setText(fromPath(file));
    }
}

void ExportDialog::followChoice()
{
    forgetQuestion();
    if (!choice().writesModel()) {
        if (m_plan.isWanted->isEnabled() && !m_trainable.isWanted->isChecked())
            m_plan.isWanted->setChecked(true);
        return;
    }
    QString stem = pathIn(*m_path);
    for (const Choice& each : m_choices) {
        if (stem.endsWith(each.extension, Qt::CaseInsensitive))
            stem.chop(each.extension.size());
    }
    m_path->setText(stem + choice().extension);
}

void ExportDialog::followPath()
{
    for (int index = 0; index < std::ssize(m_choices); ++index) {
        if (const QString& extension = m_choices[index].extension;
            !extension.isEmpty() && pathIn(*m_path).endsWith(extension, Qt::CaseInsensitive))
            m_choice->button(index)->setChecked(true);
    }
    forgetQuestion();
}

void ExportDialog::forgetQuestion()
{
    m_mayReplace = false;
    m_export->setText(tr("Export"));
    m_notice->hide();
}

QString ExportDialog::mistakeIn(const ExportTargets& wanted) const
{
    try {
        if (choice().writesModel())
            inContext(wanted.model.filename().string(),
                      [&] { requireNoSource(m_network->origin(), wanted.model); });
    } catch (const Error& error) {
        return Problem::from(error).message;
    }
    if (!path().endsWith(choice().extension, Qt::CaseInsensitive))
        return tr("The name must end in %1 for this format.").arg(choice().extension);
    if (!wanted.plan.empty() && wanted.plan.extension() != ".py")
        return tr("The plan's name must end in .py.");
    if (choice().folder && wanted.model.empty())
        return tr("Give the folder a name.");
    for (const QString& file : filesOf(wanted)) {
        const QFileInfo info(file);
        if (info.baseName().isEmpty())
            return tr("Give the file a name.");
        if (!info.dir().exists())
            return tr("There is no folder %1.").arg(info.path());
    }
    return filesOf(wanted).isEmpty() ? tr("Choose a format, the plan or the expressions.")
                                     : QString();
}

void ExportDialog::accept()
{
    const ExportTargets wanted = targets();
    QStringList existing;
    for (const QString& file : filesOf(wanted)) {
        if (const QFileInfo info(file); info.isDir() ? !QDir(file).isEmpty() : info.exists())
            existing << (info.isDir() ? tr("the model in %1").arg(info.fileName())
                                      : info.fileName());
    }
    if (const QString mistake = mistakeIn(wanted); !mistake.isEmpty()) {
        m_notice->showProblem({mistake, {}});
    } else if (!existing.isEmpty() && !std::exchange(m_mayReplace, true)) {
        m_notice->showWarnings({tr("This would replace %1.").arg(existing.join(", "))});
        m_export->setText(tr("Replace"));
    } else {
        QDialog::accept();
        emit chosen(wanted);
    }
    resize(width(), std::max(height(), heightForWidth(width())));
}

} // namespace moduscope
