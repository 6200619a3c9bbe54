#include "widgets/activations/input_bar.h"

#include "model/capture/random_input.h"
#include "model/document/convert.h"
#include "model/document/workspace.h"
#include "widgets/activations/exhibit.h"
#include "widgets/common/fields.h"
#include "widgets/common/file_dialogs.h"
#include "widgets/common/plain_text.h"
#include "widgets/common/tables.h"
#include "widgets/panels/text_table_model.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QHeaderView>
#include <QLineEdit>
#include <QPushButton>
#include <QSpinBox>
#include <QStandardItemModel>
#include <QTableView>

#include <climits>

namespace moduscope {

using Source = DataSource::Source;

InputBar::InputBar(Workspace& workspace, QWidget* parent)
    : QWidget(parent)
    , m_workspace(workspace)
    , m_picture(new QLabel)
    , m_source(new QComboBox)
    , m_sample(new QSpinBox)
    , m_browse(new QPushButton(tr("Browse…")))
    , m_shapes(newField("randomShapes", "1, 3, 224, 224"))
    , m_seed(new QSpinBox)
    , m_description(plainLabel())
    , m_tensors(plainLabel())
    , m_predictions(new TextTableModel({tr("Prediction"), tr("Probability")}, this))
    , m_table(m_predictions->createView())
{
    constexpr int rows = 5;
    const int side =
        rows * m_table->verticalHeader()->defaultSectionSize() + 2 * m_table->frameWidth();
    m_picture->setObjectName("inputPicture");
    m_picture->setAccessibleName(tr("The input as the model sees it"));
    m_picture->setToolTip(m_picture->accessibleName());
    m_picture->setAlignment(Qt::AlignCenter);
    m_picture->setFixedSize(side, side);
    m_description->setObjectName("inputDescription");
    m_tensors->setObjectName("inputTensors");
    m_tensors->setForegroundRole(QPalette::PlaceholderText);
    m_table->setObjectName("predictions");
    m_table->setAccessibleName(tr("Top predictions"));
    m_table->setToolTip(tr("The top predictions. Click one to take gradients of its score."));
    m_table->horizontalHeader()->hide();
    m_table->setItemDelegate(new BarDelegate(m_table));
    m_table->setFixedSize(14 * fontMetrics().height(), side);

    auto* middle = new QVBoxLayout;
    middle->addLayout(createControls());
    middle->addWidget(m_description);
    middle->addWidget(m_tensors);
    middle->addStretch();
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins({});
    layout->addWidget(m_picture, 0, Qt::AlignTop);
    layout->addLayout(middle, 1);
    layout->addWidget(m_table, 0, Qt::AlignTop);

    onRowChosen(*m_table, [this](int row) {
        if (const auto& result = m_workspace.preview.result())
            emit classChosen(result->predictions.top.at(row).classId);
    });
    connect(&workspace.document, &Document::opened, this, [this] {
        const Network& network = *m_workspace.document.network();
        m_shapes->setText(network.isRunnable() ? toQt(recordedShapesText(network)) : QString());
    });
    connect(&workspace.data, &DataSource::sampleChanged, this, &InputBar::showSource);
    connect(&workspace.preview, &Preview::changed, this, &InputBar::showResult);
    connect(&workspace.evaluator, &Evaluator::runsChanged, this, &InputBar::showResult);
    showSource();
}

QLayout* InputBar::createControls()
{
    m_source->setObjectName("inputSource");
    m_source->setAccessibleName(tr("Input"));
    // In the order of Source.
    m_source->addItems({tr("The data"), tr("A file"), tr("The model's example"), tr("Random")});
    m_sample->setObjectName("sample");
    m_sample->setAccessibleName(tr("Sample"));
    m_sample->setPrefix(tr("Sample "));
    m_sample->setToolTip(tr("The left and right arrow keys step through the data"));
    m_sample->setKeyboardTracking(false);
    m_shapes->setAccessibleName(tr("Shapes"));
    m_shapes->setToolTip(tr("A shape for each input, such as int64[1, 16]; 1, 16"));
    m_seed->setObjectName("seed");
    m_seed->setPrefix(tr("Seed "));
    m_seed->setMaximum(999'999);
    m_seed->setKeyboardTracking(false);

    connect(m_source, &QComboBox::activated, this, &InputBar::chooseSource);
    connect(m_sample, &QSpinBox::valueChanged, &m_workspace.data, &DataSource::setSampleIndex);
    connect(m_browse, &QPushButton::clicked, this, &InputBar::chooseFile);
    connect(m_seed, &QSpinBox::valueChanged, this, &InputBar::useRandomInput);
    connect(m_shapes, &QLineEdit::editingFinished, this, [this] {
        if (m_workspace.data.source() == Source::Random) // hiding the field finishes it too
            useRandomInput();
    });

    auto* row = new QHBoxLayout;
    for (QWidget* control :
         std::initializer_list<QWidget*>{m_source, m_sample, m_browse, m_shapes, m_seed})
        row->addWidget(control, control == m_shapes ? 4 : 0);
    row->addStretch(1);
    return row;
}

void InputBar::chooseSource()
{
    DataSource& source = m_workspace.data;
    switch (Source(m_source->currentIndex())) {
    case Source::Data:
        source.setSampleIndex(source.sampleIndex());
        break;
    case Source::File:
        showSource(); // until a file is chosen
        chooseFile();
        break;
    case Source::Example:
        source.setExampleInput();
        break;
    case Source::Random:
        useRandomInput();
        m_shapes->setFocus();
        break;
    }
}

void InputBar::chooseFile()
{
    askForFile(this, tr("Input"),
               tr("Images and tensors (*.jpg *.jpeg *.JPEG *.png *.webp *.bmp *.tif *.tiff "
                  "*.gif *.ppm *.pgm *.npy *.npz *.safetensors *.pt)"),
               [this](const QString& path) { m_workspace.data.setInputFile(path); });
}

void InputBar::useRandomInput()
{
    m_workspace.data.setRandomInput(m_shapes->text(), m_seed->value());
}

void InputBar::showSource()
{
    const auto& dataset = m_workspace.data.dataset();
    const Source source = m_workspace.data.source();
    if (const auto* items = qobject_cast<QStandardItemModel*>(m_source->model()))
        items->item(int(Source::Data))->setEnabled(dataset != nullptr);
    m_source->setCurrentIndex(int(source));
    m_sample->setVisible(source == Source::Data);
    m_browse->setVisible(source == Source::File);
    m_shapes->setVisible(source == Source::Random);
    m_seed->setVisible(source == Source::Random);

    const QSignalBlocker blocker(m_sample);
    m_sample->setMaximum(dataset ? int(std::min<int64_t>(dataset->size() - 1, INT_MAX)) : 0);
    m_sample->setValue(int(m_workspace.data.sampleIndex()));
}

void InputBar::showResult()
{
    const PreviewResult* result = m_workspace.preview.resultSoFar().get();
    m_description->setText(result ? tr("Input: %1").arg(result->sample.description) : QString());
    m_tensors->setText(result ? result->inputsText : QString());
    showPredictions(result);

    const bool hasPicture = result && !result->picture.isNull();
    m_picture->setVisible(hasPicture);
    if (!hasPicture)
        return;
    const QSize room = m_picture->size() * devicePixelRatio();
    const bool isEnlarged = result->picture.width() < room.width();
    QPixmap pixmap = QPixmap::fromImage(result->picture.scaled(
        room, Qt::KeepAspectRatio, isEnlarged ? Qt::FastTransformation : Qt::SmoothTransformation));
    pixmap.setDevicePixelRatio(devicePixelRatio());
    m_picture->setPixmap(pixmap);
}

void InputBar::showPredictions(const PreviewResult* result)
{
    std::vector<TextTableModel::Row> rows;
    for (size_t i = 0; result && i < result->predictions.top.size(); ++i) {
        const auto [classId, probability] = result->predictions.top[i];
        QString name = result->predictions.areTokens ? tr("next token %1").arg(classId)
                                                     : classText(m_workspace, classId);
        if (result->sample.label == classId && labelsAreTrusted(m_workspace))
            name += " ✓";
        rows.push_back({{.text = name, .fraction = probability},
                        {.text = tr("%L1%").arg(100 * probability, 0, 'f', 1), .isNumber = true}});
    }
    m_table->setVisible(!rows.empty());
    m_predictions->setRows(std::move(rows));
}

} // namespace moduscope
