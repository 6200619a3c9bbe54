#include "widgets/panels/activations_panel.h"

#include "model/document/convert.h"
#include "model/document/workspace.h"
#include "widgets/common/banner.h"
#include "widgets/common/file_dialogs.h"
#include "widgets/common/plain_text.h"
#include "widgets/plots/tensor_view.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QPushButton>
#include <QSpinBox>

namespace moduscope {

ActivationsPanel::ActivationsPanel(Workspace& workspace, QWidget* parent)
    : QWidget(parent)
    , m_workspace(workspace)
    , m_sample(new QSpinBox)
    , m_sampleText(plainLabel())
    , m_problem(new Banner)
    , m_outputs(new QComboBox)
    , m_summary(plainLabel())
    , m_view(new TensorView)
    , m_hint(hintLabel())
{
    m_sample->setObjectName("sample");
    m_sample->setPrefix(tr("Sample "));
    m_sample->setKeyboardTracking(false);
    m_outputs->setAccessibleName(tr("Call or member"));
    m_outputs->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    m_summary->setObjectName("outputSummary");
    m_hint->setObjectName("activationsHint");
    auto* chooseInput = new QPushButton(tr("Input file…"));

    auto* inputRow = new QHBoxLayout;
    inputRow->addWidget(m_sample);
    inputRow->addWidget(m_sampleText, 1);
    inputRow->addWidget(chooseInput);
    auto* outputRow = new QHBoxLayout;
    outputRow->addWidget(m_outputs);
    outputRow->addWidget(m_summary, 1);
    auto* layout = new QVBoxLayout(this);
    layout->addLayout(inputRow);
    layout->addWidget(m_problem);
    layout->addLayout(outputRow);
    layout->addWidget(m_view, 1);
    layout->addWidget(m_hint, 1);

    DataSource& source = workspace.data;
    connect(m_sample, &QSpinBox::valueChanged, &source, &DataSource::setSampleIndex);
    connect(chooseInput, &QPushButton::clicked, this, [this, &source] {
        askForFile(this, tr("Input"),
                   tr("Images and tensors (*.jpg *.jpeg *.JPEG *.png *.npy *.npz *.safetensors)"),
                   [&source](const QString& path) { source.setInputFile(path); });
    });
    connect(&source, &DataSource::sampleChanged, this, &ActivationsPanel::showSample);
    connect(&workspace.preview, &Preview::changed, this, &ActivationsPanel::showResult);
    connect(m_outputs, &QComboBox::activated, this, &ActivationsPanel::showOutput);
}

void ActivationsPanel::showSample()
{
    const auto& dataset = m_workspace.data.dataset();
    const QSignalBlocker blocker(m_sample);
    m_sample->setVisible(dataset != nullptr);
    m_sample->setMaximum(dataset ? int(std::min<int64_t>(dataset->size() - 1, INT_MAX)) : 0);
    const bool showsFile = m_workspace.data.hasInputFile();
    m_sample->setMinimum(showsFile ? -1 : 0);
    m_sample->setSpecialValueText(showsFile ? tr("Input file") : QString());
    m_sample->setValue(showsFile ? -1 : int(m_workspace.data.sampleIndex()));
}

void ActivationsPanel::showResult()
{
    const Preview& preview = m_workspace.preview;
    if (const auto& problem = preview.problem())
        m_problem->showProblem(*problem);
    else
        m_problem->hide();

    const auto& result = preview.result();
    m_sampleText->setText(result ? tr("Input: %1").arg(result->sample.description) : QString());
    const QString chosen = m_outputs->currentText();
    m_outputs->clear();
    for (size_t i = 0; result && i < result->outputs.size(); ++i)
        m_outputs->addItem(result->outputs[i].name);
    m_outputs->setCurrentIndex(std::max(0, m_outputs->findText(chosen)));
    m_outputs->setVisible(m_outputs->count() > 1);
    showOutput();
}

void ActivationsPanel::showOutput()
{
    const auto& result = m_workspace.preview.result();
    const bool hasOutput = result && !result->outputs.empty();
    m_view->setVisible(hasOutput);
    m_hint->setVisible(!hasOutput);
    if (!hasOutput) {
        m_summary->clear();
        m_hint->setText(hint());
        return;
    }

    const PreviewResult::Output& output = result->outputs.at(m_outputs->currentIndex());
    QString summary = m_outputs->count() > 1 ? output.summary : output.name + "  " + output.summary;
    if (!output.mosaic.isComplete())
        summary += tr(". Only the first %L1 slices are drawn.").arg(output.mosaic.tiles);

    // A vector as long as the list of classes, at the end of the model, holds their scores.
    const auto& dataset = m_workspace.data.dataset();
    const bool isLikeOutput = result->shapes.value(result->focus) == result->shapes.value({});
    const Strings& classes =
        dataset ? dataset->classNames() : m_workspace.document.network()->origin().classNames;
    const QStringList names = isLikeOutput ? toQt(classes) : QStringList();
    if (const std::vector<float>& values = output.mosaic.values; output.mosaic.isVector) {
        const auto best = std::ranges::max_element(values) - values.begin();
        summary += tr(". Largest at %1").arg(best);
        summary += names.size() == std::ssize(values) ? ": " + names[best] : QString();
    }
    m_summary->setText(summary);
    m_view->setMosaic({result, &output.mosaic}, names);
}

QString ActivationsPanel::hint() const
{
    const Preview& preview = m_workspace.preview;
    if (preview.problem())
        return tr("Choose data or an input file that suits the model.");
    if (preview.result())
        return tr("The file records no call of this module on this input: it is a container, an "
                  "identity, "
                  "or unused. Select another node.");
    return preview.isRunning() ? tr("Running the model…")
                               : tr("A scripted model records no example input. Choose an input "
                                    "file, or open data on the Evaluation tab.");
}

} // namespace moduscope
