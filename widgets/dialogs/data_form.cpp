#include "widgets/dialogs/data_form.h"

#include "model/data/sound/sound.h"
#include "model/document/convert.h"
#include "model/eval/tasks/task.h"
#include "widgets/common/fields.h"

#include <QCheckBox>
#include <QComboBox>
#include <QFileInfo>
#include <QFormLayout>
#include <QGroupBox>
#include <QLineEdit>
#include <QPushButton>
#include <QSpinBox>

namespace moduscope {
namespace {

QSpinBox* numberField(const char* name, int64_t value, int largest, const QString& unset)
{
    auto* box = new QSpinBox;
    box->setObjectName(name);
    box->setRange(0, largest);
    box->setSpecialValueText(unset);
    box->setValue(int(value));
    return box;
}

/// 0 skips the step, and below that it is left to the model.
QSpinBox* sizeField(const char* name, std::optional<int> size)
{
    QSpinBox* box =
        numberField(name, 0, PreprocessingRequest::largestSide, DataForm::tr("automatic"));
    box->setMinimum(-1);
    box->setValue(size.value_or(-1));
    box->setToolTip(DataForm::tr("0 skips this step"));
    return box;
}

/// Its first entry leaves the choice open, and each other has its name as its data.
QComboBox* choiceField(const char* name,
                       const std::vector<std::pair<QString, std::string>>& choices,
                       std::string_view chosen)
{
    auto* box = new QComboBox;
    box->setObjectName(name);
    box->addItem(DataForm::tr("automatic"), QString());
    for (const auto& [title, value] : choices)
        box->addItem(title, toQt(value));
    box->setCurrentIndex(std::max(0, box->findData(toQt(chosen))));
    return box;
}

QComboBox* normalisationField(const std::string& chosen)
{
    std::vector<std::pair<QString, std::string>> choices;
    for (const Normalisation& usual : usualNormalisations(1))
        choices.emplace_back(toQt(usual.title), usual.name);
    choices.emplace_back(DataForm::tr("measure it, whatever the file says"), "auto");
    return choiceField("normalisation", choices, chosen);
}

QComboBox* filterField(std::optional<Filter> chosen)
{
    std::vector<std::pair<QString, std::string>> choices;
    for (const Filter filter :
         {Filter::Bilinear, Filter::Bicubic, Filter::Lanczos, Filter::Nearest})
        choices.emplace_back(toQt(filterName(filter)), filterName(filter));
    return choiceField("interpolation", choices, chosen ? filterName(*chosen) : "");
}

QComboBox* taskField(const std::string& chosen)
{
    std::vector<std::pair<QString, std::string>> choices;
    for (const Task* task : allTasks())
        choices.emplace_back(toQt(task->name()), task->name());
    return choiceField("task", choices, chosen);
}

QString sizeText(const std::optional<Preprocessing::Size>& size)
{
    return size ? QString("%1 × %2").arg(size->width).arg(size->height) : DataForm::tr("none");
}

QLineEdit* textField(const char* name, const std::string& text, const QString& placeholder)
{
    QLineEdit* field = newField(name, placeholder);
    field->setText(toQt(text));
    return field;
}

std::optional<int> sizeIn(const QSpinBox& box)
{
    return box.value() < 0 ? std::nullopt : std::optional(box.value());
}

std::vector<double> listIn(const QLineEdit& line)
{
    return line.text().trimmed().isEmpty() ? std::vector<double>()
                                           : parseNumbers(line.text().toStdString());
}

} // namespace

DataForm::DataForm(const std::filesystem::path& path, const DataOptions& options)
    : m_path(textField("dataPath", path, tr("a file or a folder")))
    , m_labels(textField("labels", options.labels, tr("those of the model or the data")))
    , m_task(taskField(options.task))
    , m_resize(sizeField("resize", options.preprocessing.resize))
    , m_crop(sizeField("crop", options.preprocessing.crop))
    , m_filter(filterField(options.preprocessing.filter))
    , m_normalisation(normalisationField(options.preprocessing.normalisation))
    , m_mean(textField("mean", numbersText(options.preprocessing.mean), {}))
    , m_deviation(textField("std", numbersText(options.preprocessing.deviation), {}))
    , m_imageFolder(textField("imageFolder", options.images, tr("beside the list")))
    , m_exif(new QCheckBox(tr("Turn images as their E&XIF data says")))
    , m_labelColumn(textField("labelColumn", options.labelColumn, tr("a name, or a number from 1")))
    , m_inputColumns(textField("inputColumns", join(options.inputColumns),
                               tr("names or numbers, with commas")))
    , m_tokenizer(textField("tokenizer", options.tokenizer, tr("the model's own")))
    , m_maxLength(
          numberField("maxLength", options.maxLength, 1 << 24, tr("as many as the model takes")))
    , m_sampleRate(
          numberField("sampleRate", options.sampleRate, highestSampleRate, tr("automatic")))
    , m_images(new QGroupBox(tr("Images")))
    , m_columns(new QGroupBox(tr("Columns, if not found by themselves")))
    , m_text(new QGroupBox(tr("Text")))
    , m_sound(new QGroupBox(tr("Sound")))
{
    m_exif->setObjectName("exif");
    m_exif->setChecked(options.preprocessing.followsExif);

    auto* files = new QFormLayout;
    files->addRow(tr("Data"), pathRow());
    files->addRow(tr("Class &names"),
                  withBrowseButton(m_labels, [this](const PathCallback& chosen) {
                      askForFile(this, tr("Class names"),
                                 tr("Class names (*.txt *.json);;All files (*)"), chosen);
                  }));
    files->addRow(tr("Tas&k"), m_task);
    auto* images = new QFormLayout(m_images);

    images->addRow(tr("&Resize shorter side"), m_resize);
    images->addRow(tr("Centre &crop"), m_crop);

    images->addRow(tr("Norm&alisation"), m_normalisation);
    images->addRow(tr("&Mean"), m_mean);
    images->addRow(tr("&Std"), m_deviation);
    QFormLayout* rare =
        addAdvanced(*images, options.preprocessing.filter || options.preprocessing.followsExif);
    rare->addRow(tr("Inter&polation"), m_filter);
    rare->addRow(m_exif);
    auto* columns = new QFormLayout(m_columns);
    columns->addRow(tr("&Label column"), m_labelColumn);
    columns->addRow(tr("&Input columns"), m_inputColumns);
    columns->addRow(tr("Ima&ges in"),
                    withBrowseButton(m_imageFolder, [this](const PathCallback& chosen) {
                        askForFolder(this, tr("The folder of the listed images"), chosen);
                    }));
    auto* text = new QFormLayout(m_text);
    text->addRow(tr("&Tokenizer"),
                 withBrowseButton(m_tokenizer, [this](const PathCallback& chosen) {
                     askForFolder(this, tr("A tokenizer's folder"), chosen);
                 }));
    text->addRow(tr("Most t&okens"), m_maxLength);
    m_sampleRate->setSuffix(tr(" Hz"));
    (new QFormLayout(m_sound))->addRow(tr("Sampl&e rate"), m_sampleRate);

    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addLayout(files);
    for (QGroupBox* group : {m_images, m_columns, m_text, m_sound})
        layout->addWidget(group);
    layout->addStretch();

    for (const QLineEdit* field :
         {m_path, m_labels, m_mean, m_deviation, m_imageFolder, m_labelColumn, m_inputColumns})
        connect(field, &QLineEdit::textChanged, this, &DataForm::changed);
    // Half a name must not be looked up on the Hub, so a typed one counts once it is finished.
    connect(m_tokenizer, &QLineEdit::editingFinished, this, &DataForm::changed);
    connect(m_tokenizer, &QLineEdit::textChanged, this, [this] {
        if (m_tokenizer->text().isEmpty() || QFileInfo(pathIn(*m_tokenizer)).isDir())
            emit changed();
    });
    for (const QSpinBox* box : {m_resize, m_crop, m_maxLength, m_sampleRate})
        connect(box, &QSpinBox::valueChanged, this, &DataForm::changed);
    for (const QComboBox* box : {m_filter, m_normalisation, m_task})
        connect(box, &QComboBox::currentIndexChanged, this, &DataForm::changed);
    connect(m_exif, &QCheckBox::toggled, this, &DataForm::changed);
}

QLayout* DataForm::pathRow()
{
    auto* file = new QPushButton(tr("File…"));
    auto* folder = new QPushButton(tr("Folder…"));
    auto* row = new QHBoxLayout;
    m_path->setAccessibleName(tr("Data"));
    row->addWidget(m_path, 1);
    for (QPushButton* button : {file, folder}) {
        button->setAutoDefault(false);
        row->addWidget(button);
    }
    const PathCallback fill = [this](const QString& path) { m_path->setText(path); };
    connect(file, &QPushButton::clicked, this,
            [this, fill] { askForFile(this, tr("Data"), tr("All files (*)"), fill); });
    connect(folder, &QPushButton::clicked, this,
            [this, fill] { askForFolder(this, tr("Data"), fill); });
    return row;
}

std::filesystem::path DataForm::path() const
{
    return toPath(pathIn(*m_path));
}

DataOptions DataForm::options() const
{
    DataOptions options{.preprocessing = {sizeIn(*m_resize), sizeIn(*m_crop), listIn(*m_mean),
                                          listIn(*m_deviation), m_exif->isChecked(),
                                          m_normalisation->currentData().toString().toStdString()},
                        .labels = toPath(pathIn(*m_labels)),
                        .labelColumn = m_labelColumn->text().trimmed().toStdString(),
                        .tokenizer = pathIn(*m_tokenizer).toStdString(),
                        .maxLength = m_maxLength->value(),
                        .images = toPath(pathIn(*m_imageFolder)),
                        .task = m_task->currentData().toString().toStdString(),
                        .sampleRate =
                            m_sampleRate->value() < lowestSampleRate ? 0 : m_sampleRate->value()};
    if (m_filter->currentIndex() > 0)
        options.preprocessing.filter =
            filterNamed(m_filter->currentData().toString().toStdString());
    for (const std::string& name : split(m_inputColumns->text().toStdString(), ',')) {
        if (!trimmed(name).empty())
            options.inputColumns.emplace_back(trimmed(name));
    }
    return options;
}

void DataForm::showInEffect(const Preprocessing& steps)
{
    const auto automatic = [](bool isUsed, const QString& value) {
        return isUsed ? tr("automatic: %1").arg(value) : tr("automatic");
    };
    const std::array sources = {tr("as typed below"), tr("from the model's file"), tr("measured"),
                                tr("not known")};
    m_resize->setSpecialValueText(
        automatic(m_resize->value() < 0,
                  steps.resize ? QString::number(*steps.resize) : sizeText(steps.box)));
    m_crop->setSpecialValueText(automatic(m_crop->value() < 0, sizeText(steps.crop)));
    m_filter->setItemText(0,
                          automatic(m_filter->currentIndex() == 0, toQt(filterName(steps.filter))));
    m_normalisation->setItemText(
        0, automatic(m_normalisation->currentIndex() == 0, sources.at(size_t(steps.source))));
    m_mean->setPlaceholderText(toQt(numbersText(steps.meanOrZeros())));
    m_deviation->setPlaceholderText(toQt(numbersText(steps.deviationOrOnes())));
}

void DataForm::take(const Answer& answer)
{
    if (answer.setting == Answer::Setting::Normalisation)
        m_normalisation->setCurrentIndex(m_normalisation->findData(toQt(answer.value)));
    if (answer.setting == Answer::Setting::Task)
        m_task->setCurrentIndex(m_task->findData(toQt(answer.value)));
    if (answer.setting == Answer::Setting::SampleRate)
        m_sampleRate->setValue(toQt(answer.value).toInt());
    if (answer.setting == Answer::Setting::Tokenizer)
        m_tokenizer->setText(toQt(answer.value));
    emit changed();
}

void DataForm::showFieldsFor(std::optional<Dataset::Kind> kind)
{
    m_images->setVisible(!kind || kind == Dataset::Kind::Images);
    m_columns->setVisible(!QFileInfo(fromPath(path())).isDir());
    m_text->setVisible(!kind || kind == Dataset::Kind::Text);
    m_sound->setVisible(kind == Dataset::Kind::Sound || m_sampleRate->value() > 0);
}

} // namespace moduscope
