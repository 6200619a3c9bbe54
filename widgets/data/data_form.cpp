#include "widgets/data/data_form.h"

#include "model/document/convert.h"
#include "widgets/common/fields.h"
#include "widgets/common/plain_text.h"

#include <QCheckBox>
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

QSpinBox* sizeField(const char* name, std::optional<int> size)
{
    return numberField(name, size.value_or(0), PreprocessingRequest::largestSide,
                       DataForm::tr("not set"));
}

QLineEdit* textField(const char* name, const std::string& text, const QString& placeholder)
{
    QLineEdit* field = newField(name, placeholder);
    field->setText(toQt(text));
    return field;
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

DataForm::DataForm(const std::filesystem::path& path, const DataOptions& options)
    : m_path(textField("dataPath", path, tr("a file or a folder")))
    , m_labels(textField("labels", options.labels, tr("those of the model or the data")))
    , m_resize(sizeField("resize", options.preprocessing.resize))
    , m_crop(sizeField("crop", options.preprocessing.crop))
    , m_mean(textField("mean", numbersText(options.preprocessing.mean),
                       tr("ImageNet's is 0.485,0.456,0.406")))
    , m_deviation(textField("std", numbersText(options.preprocessing.deviation),
                            tr("ImageNet's is 0.229,0.224,0.225")))
    , m_exif(new QCheckBox(tr("Turn images as their E&XIF data says")))
    , m_labelColumn(textField("labelColumn", options.labelColumn, tr("a name, or a number from 1")))
    , m_inputColumns(textField("inputColumns", join(options.inputColumns),
                               tr("names or numbers, with commas")))
    , m_tokenizer(textField("tokenizer", options.tokenizer, tr("the model's own")))
    , m_maxLength(
          numberField("maxLength", options.maxLength, 1 << 24, tr("as many as the model takes")))
    , m_images(new QGroupBox(tr("Images")))
    , m_columns(new QGroupBox(tr("Columns, if not found by themselves")))
    , m_text(new QGroupBox(tr("Text")))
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
    auto* images = new QFormLayout(m_images);
    images->addRow(plainLabel(tr("Pixels are scaled to 0..1. With no step set, the model decides "
                                 "the rest; once one is set, the others are skipped.")));
    images->addRow(tr("&Resize shorter side"), m_resize);
    images->addRow(tr("Centre &crop"), m_crop);
    images->addRow(tr("&Mean"), m_mean);
    images->addRow(tr("&Std"), m_deviation);
    images->addRow(m_exif);
    auto* columns = new QFormLayout(m_columns);
    columns->addRow(tr("&Labels"), m_labelColumn);
    columns->addRow(tr("&Inputs"), m_inputColumns);
    auto* text = new QFormLayout(m_text);
    text->addRow(tr("&Tokenizer"),
                 withBrowseButton(m_tokenizer, [this](const PathCallback& chosen) {
                     askForFolder(this, tr("A tokenizer's folder"), chosen);
                 }));
    text->addRow(tr("Most t&okens"), m_maxLength);

    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addLayout(files);
    for (QGroupBox* group : {m_images, m_columns, m_text})
        layout->addWidget(group);
    layout->addStretch();

    for (const QLineEdit* field :
         {m_path, m_labels, m_mean, m_deviation, m_labelColumn, m_inputColumns})
        connect(field, &QLineEdit::textChanged, this, &DataForm::changed);
    // Half a name must not be looked up on the Hub, so a typed one counts once it is finished.
    connect(m_tokenizer, &QLineEdit::editingFinished, this, &DataForm::changed);
    connect(m_tokenizer, &QLineEdit::textChanged, this, [this] {
        if (m_tokenizer->text().isEmpty() || QFileInfo(pathIn(*m_tokenizer)).isDir())
            emit changed();
    });
    for (const QSpinBox* box : {m_resize, m_crop, m_maxLength})
        connect(box, &QSpinBox::valueChanged, this, &DataForm::changed);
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
                                          listIn(*m_deviation), m_exif->isChecked()},
                        .labels = toPath(pathIn(*m_labels)),
                        .labelColumn = m_labelColumn->text().trimmed().toStdString(),
                        .tokenizer = pathIn(*m_tokenizer).toStdString(),
                        .maxLength = m_maxLength->value()};
    for (const std::string& name : split(m_inputColumns->text().toStdString(), ',')) {
        if (!trimmed(name).empty())
            options.inputColumns.emplace_back(trimmed(name));
    }
    return options;
}

void DataForm::showFieldsFor(std::optional<Dataset::Kind> kind)
{
    m_images->setVisible(!kind || kind == Dataset::Kind::Images);
    m_columns->setVisible(!QFileInfo(fromPath(path())).isDir());
    m_text->setVisible(!kind || kind == Dataset::Kind::Text);
}

} // namespace moduscope
