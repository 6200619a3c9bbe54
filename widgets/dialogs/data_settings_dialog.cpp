#include "widgets/dialogs/data_settings_dialog.h"

#include "model/document/convert.h"
#include "widgets/common/banner.h"
#include "widgets/common/file_dialogs.h"
#include "widgets/common/plain_text.h"

#include <QDialogButtonBox>
#include <QFormLayout>
#include <QLineEdit>
#include <QPointer>
#include <QPushButton>
#include <QSpinBox>

namespace moduscope {
namespace {

QSpinBox* sizeField(const char* name, std::optional<int> size)
{
    auto* box = new QSpinBox;
    box->setObjectName(name);
    box->setRange(0, PreprocessingRequest::largestSide);
    box->setSpecialValueText(DataSettingsDialog::tr("not set"));
    box->setValue(size.value_or(0));
    return box;
}

QLineEdit* listField(const char* name, const std::vector<double>& values, const QString& example)
{
    auto* line = new QLineEdit(toQt(numbersText(values)));
    line->setObjectName(name);
    line->setPlaceholderText(DataSettingsDialog::tr("not set; ImageNet's is %1").arg(example));
    return line;
}

std::optional<int> sizeIn(const QSpinBox& box)
{
    return box.value() == 0 ? std::nullopt : std::optional(box.value());
}

std::vector<double> listIn(const QLineEdit& line)
{
    return line.text().trimmed().isEmpty() ? std::vector<double>()
                                           : parseNumbers(line.text().toStdString());
}

} // namespace

DataSettingsDialog::DataSettingsDialog(DataSource& source, QWidget* parent)
    : QDialog(parent)
    , m_source(source)
    , m_labels(new QLineEdit(fromPath(source.options().labels)))
    , m_resize(sizeField("resize", source.options().preprocessing.resize))
    , m_crop(sizeField("crop", source.options().preprocessing.crop))
    , m_mean(listField("mean", source.options().preprocessing.mean, "0.485,0.456,0.406"))
    , m_deviation(listField("std", source.options().preprocessing.deviation, "0.229,0.224,0.225"))
    , m_problem(new Banner)
{
    setAttribute(Qt::WA_DeleteOnClose);
    setWindowTitle(tr("Data settings"));
    setMinimumWidth(75 * fontMetrics().averageCharWidth());
    m_labels->setObjectName("labels");
    m_labels->setPlaceholderText(tr("those of the model, or the folder names"));
    auto* browse = new QPushButton(tr("Browse…"));
    browse->setAutoDefault(false);
    connect(browse, &QPushButton::clicked, this, [this] {
        askForFile(this, tr("Class names"), tr("Class names (*.txt *.json)"),
                   [this](const QString& path) { m_labels->setText(path); });
    });
    auto* labelsRow = new QHBoxLayout;
    labelsRow->addWidget(m_labels);
    labelsRow->addWidget(browse);

    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
    connect(buttons, &QDialogButtonBox::accepted, this, &DataSettingsDialog::accept);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);

    auto* form = new QFormLayout(this);
    form->addRow(tr("Class names file"), labelsRow);
    form->addRow(
        plainLabel(tr("Images are scaled to 0..1. With nothing set below, the rest is chosen from "
                      "the model; once anything is set, what is not set is skipped.")));
    form->addRow(tr("&Resize shorter side"), m_resize);
    form->addRow(tr("Centre &crop"), m_crop);
    form->addRow(tr("&Mean"), m_mean);
    form->addRow(tr("&Std"), m_deviation);
    form->addRow(m_problem);
    form->addRow(buttons);
}

void DataSettingsDialog::accept()
{
    try {
        const DataOptions options{
            {sizeIn(*m_resize), sizeIn(*m_crop), listIn(*m_mean), listIn(*m_deviation)},
            toPath(m_labels->text())};
        m_source.setOptions(options,
                            [self = QPointer(this)](const std::optional<Problem>& problem) {
                                if (self && problem)
                                    self->m_problem->showProblem(*problem);
                                else if (self)
                                    self->done(Accepted);
                            });
    } catch (const Error& error) {
        m_problem->showProblem(Problem::from(error));
    }
}

} // namespace moduscope
