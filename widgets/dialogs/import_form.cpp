#include "widgets/dialogs/import_form.h"

#include "model/document/convert.h"
#include "model/import/python.h"
#include "model/transforms/step.h"
#include "widgets/common/fields.h"
#include "widgets/common/settings.h"
#include "widgets/dialogs/constructor_fields.h"

#include <QComboBox>
#include <QDir>
#include <QFormLayout>
#include <QLineEdit>
#include <QRegularExpression>

namespace moduscope {
namespace {

struct Source {
    const char* title;
    const char* prefix;
    const char* example;
};

constexpr auto sources = std::to_array<Source>({
    {"timm", "timm:", "resnet18.a1_in1k"},
    {"torchvision", "torchvision:", "resnet50"},
    {"Hugging Face", "hf:", "google/vit-base-patch16-224, or a folder"},
    {"Python file", "", "path/to/file.py:ClassOrFactory"},
});
constexpr int hubSource = 2;
constexpr int fileSource = 3;

} // namespace

ImportForm::ImportForm(const QString& weights, const QString& key)
    : m_source(new QComboBox)
    , m_name(newField("name"))
    , m_weights(newField("weights", tr("The model's own")))
    , m_key(newField("key", tr("Where the network is in the weights; found by itself")))
    , m_skip(newField("skip", tr("Nothing; or tensors and modules, such as fc, loss.weight")))
    , m_arguments(newArgumentsField())
    , m_shapes(newShapesField())
    , m_python(newField("python", toQt(defaultPython())))
    , m_output(newField("output"))
{
    m_source->setObjectName("source");
    for (const Source& source : sources)
        m_source->addItem(source.title);
    m_python->setText(Preferences::stored().python);
    layOut();
    setFocusProxy(m_name);
    connect(m_source, &QComboBox::currentIndexChanged, this, &ImportForm::followSource);
    connect(m_name, &QLineEdit::textChanged, this, &ImportForm::followSource);
    connect(m_name, &QLineEdit::textChanged, this, [this](const QString& name) {
        for (int index = 0; index < fileSource; ++index) {
            if (name.startsWith(sources.at(index).prefix))
                m_source->setCurrentIndex(index);
        }
    });
    connect(m_weights, &QLineEdit::textChanged, this, &ImportForm::followSource);
    connect(m_output, &QLineEdit::textChanged, this, &ImportForm::changed);

    // A Hugging Face folder names its own class.
    const QFileInfo file(weights);
    const QDir folder = file.isDir() ? QDir(weights) : file.absoluteDir();
    const bool isMainFile = file.isDir()
        || file.fileName().contains(QRegularExpression(R"(^(model.*safetensors|pytorch_model))"));
    if (!weights.isEmpty() && isMainFile && folder.exists("config.json")) {
        m_source->setCurrentIndex(hubSource);
        m_name->setText(folder.absolutePath());
    } else {
        m_weights->setText(weights);
        m_key->setText(key);
    }
    followSource();
}

void ImportForm::layOut()
{
    auto* form = new QFormLayout(this);
    form->setContentsMargins({});
    form->addRow(tr("&From"), m_source);
    form->addRow(tr("&Model"), withBrowseButton(m_name, [this](const PathCallback& chosen) {
                     if (m_source->currentIndex() == hubSource) {
                         askForFolder(this, tr("A Hugging Face folder"), chosen);
                         return;
                     }
                     askForFile(this, tr("The file that defines the model"), tr("Python (*.py)"),
                                [this, chosen](const QString& path) {
                                    m_source->setCurrentIndex(fileSource);
                                    chosen(path + ':');
                                    m_name->setFocus();
                                });
                 }));
    form->addRow(tr("&Weights"), withBrowseButton(m_weights, [this](const PathCallback& chosen) {
                     askForFile(this, tr("Weights"), modelFileFilter(), chosen);
                 }));
    form->addRow(tr("&Arguments"), m_arguments);
    form->addRow(tr("&Input shapes"), m_shapes);
    form->addRow(tr("&Save as"), withBrowseButton(m_output, [this](const PathCallback& chosen) {
                     askForTarget(this, tr("Save as"), tr("torch.export (*.pt2)"), m_suggestion,
                                  chosen);
                 }));
    QFormLayout* rare = addAdvanced(*form);
    rare->addRow(tr("&Key"), m_key);
    rare->addRow(tr("Ski&p"), m_skip);
    rare->addRow(tr("P&ython"), withBrowseButton(m_python, [this](const PathCallback& chosen) {
                     askForProgram(this, tr("The Python interpreter"), chosen);
                 }));
}

void ImportForm::followSource()
{
    m_name->setPlaceholderText(sources.at(m_source->currentIndex()).example);
    const bool hasWeights = !m_weights->text().isEmpty();
    const QFileInfo weights(pathIn(*m_weights));
    const QString model = fromPath(displayName(toPath(pathIn(*m_name)))).section(':', -1);
    const QString stem = hasWeights ? weights.completeBaseName() + "-imported"
        : model.isEmpty()           ? "model"
                                    : model;
    const QString suggestion =
        (hasWeights ? weights.absoluteDir() : QDir::current()).filePath(stem + ".pt2");
    if (m_output->text() == std::exchange(m_suggestion, suggestion))
        m_output->setText(suggestion);
    emit changed();
}

void ImportForm::setName(const QString& name)
{
    if (name.contains('/'))
        m_source->setCurrentIndex(name.contains(".py:") ? fileSource : hubSource);
    m_name->setText(name);
}

bool ImportForm::isComplete() const
{
    return !pathIn(*m_name).isEmpty() && !pathIn(*m_output).isEmpty();
}

ImportRequest ImportForm::request() const
{
    // A whole spec, pasted from the command line, says its own source.
    const QString name = pathIn(*m_name);
    const bool isWhole = name.contains(QRegularExpression(R"(^(timm|torchvision|hf):|\.py:)"));
    ImportRequest request{
        .spec = toPath(isWhole ? name : sources.at(m_source->currentIndex()).prefix + name),
        .output = toPath(pathIn(*m_output)),
        .weights = toPath(pathIn(*m_weights)),
        .key = m_key->text().trimmed().toStdString(),
        .skip = parseList(m_skip->text().toStdString()),
        .arguments = argumentsIn(m_arguments->text()),
        .inputShapes = shapesIn(m_shapes->text()),
        .python = toPath(pathIn(*m_python))};
    return request;
}

void ImportForm::rememberPython() const
{
    Preferences preferences = Preferences::stored();
    preferences.python = pathIn(*m_python);
    preferences.store();
    preferPython(toPath(preferences.python));
}

} // namespace moduscope
