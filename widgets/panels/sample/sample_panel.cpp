#include "widgets/panels/sample/sample_panel.h"

#include "model/capture/random_input.h"
#include "model/document/class_titles.h"
#include "model/document/convert.h"
#include "model/document/data_source.h"
#include "model/document/document.h"
#include "model/document/evaluator.h"
#include "model/document/hook_runner.h"
#include "model/document/preview.h"
#include "model/document/saliency.h"
#include "model/document/sample_review.h"
#include "model/document/window_words.h"
#include "model/document/word_saliency.h"
#include "widgets/common/commands.h"
#include "widgets/common/fields.h"
#include "widgets/common/next_step.h"
#include "widgets/common/plain_text.h"
#include "widgets/common/prediction_table.h"
#include "widgets/common/tables.h"
#include "widgets/common/token_text.h"
#include "widgets/panels/sample/overlay_picker.h"
#include "widgets/panels/sample/sample_picture.h"
#include "widgets/panels/sample/sound_bar.h"

#include <QAction>
#include <QBoxLayout>
#include <QComboBox>
#include <QKeyEvent>
#include <QLineEdit>
#include <QPushButton>
#include <QSpinBox>
#include <QStandardItemModel>
#include <QToolButton>

#include <climits>

namespace moduscope {

using Source = DataSource::Source;

SamplePanel::SamplePanel(Document& document, DataSource& data, Preview& preview, HookRunner& pins,
                         Saliency& saliency, Words& words, WordSaliency& wordSaliency,
                         Evaluator& evaluator, const ClassTitles& classTitles, SampleReview& review,
                         SoundPlayer& player, const Commands& commands)
    : m_document(document)
    , m_data(data)
    , m_preview(preview)
    , m_pins(pins)
    , m_saliency(saliency)
    , m_words(words)
    , m_wordSaliency(wordSaliency)
    , m_classTitles(classTitles)
    , m_review(review)
    , m_commands(commands)
    , m_picture(new SamplePicture)
    , m_source(new QComboBox)
    , m_sample(new QSpinBox)
    , m_browse(new QPushButton(tr("Browse…")))
    , m_shapes(newField("randomShapes", "1, 3, 224, 224"))
    , m_seed(new QSpinBox)
    , m_description(plainLabel())
    , m_inputs(plainLabel())
    , m_tokens(new TokenText("sampleTokens", tr("The sample's tokens")))
    , m_gradCam(iconButtonFor(*commands.gradCam))
    , m_explainWords(iconButtonFor(*commands.wordSaliency))
    , m_explained(plainLabel())
    , m_next(new NextStep("sampleHint", "image"))
    , m_table(new PredictionTable("predictions"))
{
    setFocusPolicy(Qt::ClickFocus);
    m_description->setObjectName("inputDescription");
    m_inputs->setObjectName("inputTensors");
    m_explained->setObjectName("gradCamOf");
    for (QLabel* label : {m_inputs, m_explained})
        label->setForegroundRole(QPalette::PlaceholderText);
    m_gradCam->setAutoRaise(false);
    m_gradCam->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    m_explainWords->setAutoRaise(false);
    m_table->setToolTip(
        tr("The top predictions. Click one to have it explained, and for its gradients."));

    auto* explanation = new QHBoxLayout;
    explanation->addWidget(m_gradCam);
    explanation->addWidget(m_explainWords);
    explanation->addWidget(m_explained, 1);
    auto* layout = new QVBoxLayout(this);
    layout->setSpacing(4);
    layout->addLayout(createControls());
    layout->addWidget(m_next, 100);
    layout->addWidget(m_picture, 100);
    layout->addWidget(new OverlayPicker(*m_picture, preview, review, classTitles));
    layout->addWidget(new SoundBar(preview, player));
    layout->addWidget(m_tokens, 100);
    layout->addLayout(explanation);
    layout->addWidget(m_description);
    layout->addWidget(m_inputs);
    layout->addWidget(m_table);
    layout->addStretch(1);

    onRowChosen(*m_table, [this](int row) {
        if (const PreviewResult* result = m_preview.complete())
            m_pins.setTarget({Target::Kind::Class, result->predictions.top.at(row).classId});
    });
    const auto offerShapes = [this] {
        const Network& network = *m_document.network();
        m_shapes->setText(network.isRunnable() ? toQt(recordedShapesText(network)) : QString());
    };
    connect(&document, &Document::opened, this, offerShapes);
    connect(&data, &DataSource::sampleChanged, this, &SamplePanel::showSource);
    connect(&preview, &Preview::resultChanged, this, &SamplePanel::showResult);
    connect(&saliency, &Saliency::changed, this, &SamplePanel::showSaliency);
    connect(&words, &Words::resultChanged, this, &SamplePanel::showResult);
    // A run may bear out the names of the classes.
    connect(&evaluator, &Evaluator::runsChanged, this, &SamplePanel::showResult);
    connect(&wordSaliency, &WordSaliency::changed, this, &SamplePanel::showSaliency);
    offerShapes();
    showSource();
    showResult();
}

void SamplePanel::keyPressEvent(QKeyEvent* event)
{
    if (event->key() == Qt::Key_Left || event->key() == Qt::Key_Right)
        m_review.step(event->key() == Qt::Key_Left ? -1 : 1);
    else
        QWidget::keyPressEvent(event);
}

QLayout* SamplePanel::createControls()
{
    m_source->setObjectName("inputSource");
    m_source->setAccessibleName(tr("Input"));
    // In the order of Source.
    m_source->addItems(
        {tr("The data"), tr("A file"), tr("The model's example"), tr("Random"), tr("The prompt")});
    m_sample->setObjectName("sample");
    m_sample->setAccessibleName(tr("Sample"));

    m_sample->setToolTip(tr("The sample's number in the data"));
    m_sample->setKeyboardTracking(false);
    m_shapes->setAccessibleName(tr("Shapes"));
    m_shapes->setToolTip(tr("A shape for each input, such as int64[1, 16]; 1, 16"));
    m_seed->setObjectName("seed");
    m_seed->setPrefix(tr("Seed "));
    m_seed->setMaximum(999'999);
    m_seed->setKeyboardTracking(false);

    connect(m_source, &QComboBox::activated, this, &SamplePanel::chooseSource);
    connect(m_sample, &QSpinBox::valueChanged, this,
            [this](int index) { m_data.setSampleIndex(index); });
    connect(m_browse, &QPushButton::clicked, m_commands.openInput, &QAction::trigger);
    connect(m_seed, &QSpinBox::valueChanged, this, &SamplePanel::useRandomInput);
    connect(m_shapes, &QLineEdit::editingFinished, this, [this] {
        if (m_data.source() == Source::Random) // hiding the field finishes it too
            useRandomInput();
    });

    m_source->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    m_sample->setButtonSymbols(QSpinBox::NoButtons);
    m_sample->setAlignment(Qt::AlignCenter);
    m_stepper = new QWidget;
    auto* steps = new QHBoxLayout(m_stepper);
    steps->setContentsMargins({});
    steps->setSpacing(0);
    steps->addWidget(iconButtonFor(*m_commands.previousSample));
    steps->addWidget(m_sample);
    steps->addWidget(iconButtonFor(*m_commands.nextSample));

    auto* row = new QHBoxLayout;
    row->addWidget(m_source, 1);
    for (QWidget* control : std::initializer_list<QWidget*>{m_stepper, m_browse, m_seed})
        row->addWidget(control);
    auto* rows = new QVBoxLayout;
    rows->addLayout(row);
    rows->addWidget(m_shapes);
    return rows;
}

void SamplePanel::chooseSource()
{
    DataSource& source = m_data;
    switch (Source(m_source->currentIndex())) {
    case Source::Data:
        source.setSampleIndex(source.sampleIndex());
        break;
    case Source::File:
        showSource(); // until a file is chosen
        m_commands.openInput->trigger();
        break;
    case Source::Example:
        source.setExampleInput();
        break;
    case Source::Random:
        useRandomInput();
        m_shapes->setFocus();
        break;
    case Source::Prompt:
        source.setPrompt(source.prompt());
        showSource(); // an empty one changes nothing
        m_commands.reveal("prompt");
        break;
    }
}

void SamplePanel::useRandomInput()
{
    m_data.setRandomInput(m_shapes->text(), m_seed->value());
}

void SamplePanel::showSource()
{
    const auto& dataset = m_data.dataset();
    const Source source = m_data.source();
    if (const auto* items = qobject_cast<QStandardItemModel*>(m_source->model())) {
        items->item(int(Source::Data))->setEnabled(dataset != nullptr);
        items->item(int(Source::Prompt))->setEnabled(m_data.takesPrompts());
    }
    m_source->setCurrentIndex(int(source));
    m_stepper->setVisible(source == Source::Data);
    m_browse->setVisible(source == Source::File);
    m_shapes->setVisible(source == Source::Random);
    m_seed->setVisible(source == Source::Random);

    if (source == Source::Random) {
        const QSignalBlocker blocker(m_seed);
        m_shapes->setText(m_data.randomShapes());
        m_seed->setValue(m_data.seed());
    }
    const QSignalBlocker blocker(m_sample);
    m_sample->setMaximum(dataset ? int(std::min<int64_t>(dataset->size() - 1, INT_MAX)) : 0);
    m_sample->setValue(int(m_data.sampleIndex()));
}

void SamplePanel::showResult()
{
    const PreviewResult* result = m_preview.result().get();
    const bool hasPicture = result != nullptr && !result->picture.isNull();
    QString description = result ? inWindowWords(result->sample.description) : QString();
    if (result && result->sample.isCorrected)
        description = tr("%1, corrected to %2")
                          .arg(description, m_classTitles.of(result->sample.label.value_or(0)));
    m_description->setText(description);
    m_description->setVisible(result != nullptr);
    m_inputs->setText(result ? result->inputsText : QString());
    m_picture->setToolTip(
        plainToolTip(tr("The input as the model sees it: %1").arg(m_inputs->text())));
    m_picture->setVisible(hasPicture);
    m_picture->setPicture(hasPicture ? result->picture : QImage());
    m_next->setVisible(result == nullptr);
    const auto& problem = m_preview.problem();
    m_next->offer(problem ? problem->message : tr("The model has no input yet."),
                  QList{m_commands.openInput, m_commands.dataOffers().front()});
    showPredictions(result);
    showSaliency();
}

void SamplePanel::showSaliency()
{
    const Saliency& explanation = m_saliency;
    // The last sample's map must not lie over this one.
    const Record* map = explanation.isRunning() ? nullptr : explanation.map();
    m_picture->setMap(map != nullptr ? map->tensor : Tensor());
    m_gradCam->setVisible(explanation.isAvailable());
    m_explained->setVisible(explanation.isAvailable());
    m_explained->setText(explanation.problem() ? explanation.problem()->message : QString());
    if (map != nullptr && explanation.isAvailable()) {
        const int64_t classId = explanation.recording().classId.value_or(
            m_preview.result()->predictions.top.front().classId);
        m_explained->setText(
            tr("%1, at %2").arg(m_classTitles.of(classId).section(", ", 0, 0), map->hook.path));
    }
    showTokens();
}

void SamplePanel::showTokens()
{
    const PreviewResult* result = m_preview.result().get();
    const bool canExplain = m_wordSaliency.isAvailable();
    const bool isExplained = canExplain && m_wordSaliency.isOn();
    // The tokens of labelled text are in its description, with their tags.
    const bool showsText = m_words.result() && result != nullptr && !result->tokenIds.empty()
        && (isExplained || result->sample.tokens.isEmpty());
    m_inputs->setVisible(result != nullptr && result->picture.isNull() && !showsText);
    m_tokens->setVisible(showsText);
    m_explainWords->setVisible(canExplain);
    if (canExplain) {
        m_explained->show();
        m_explained->setText(isExplained ? attributionKey(m_wordSaliency, m_classTitles)
                                         : tr("Which words mattered"));
    }
    if (!showsText)
        return;
    const Vocabulary& vocabulary = *m_words.result()->vocabulary;
    TokenText::Pieces pieces = isExplained && m_wordSaliency.result()
        ? TokenText::byAttribution(vocabulary, result->tokenIds, *m_wordSaliency.result())
        : TokenText::plain(vocabulary, result->tokenIds);
    if (!result->decoderIds.empty())
        pieces << TokenText::Piece{" → ", Qt::transparent}
               << TokenText::plain(vocabulary, result->decoderIds);
    m_tokens->setPieces(pieces);
}

void SamplePanel::showPredictions(const PreviewResult* result)
{
    std::vector<PredictionTable::Entry> rows;
    for (size_t i = 0; result && i < result->predictions.top.size(); ++i) {
        const auto [classId, probability] = result->predictions.top[i];
        QString name = result->predictions.areTokens && !m_words.result()
            ? tr("next token %1").arg(classId)
            : m_classTitles.of(classId);
        if ((result->sample.label == classId
             || std::ranges::count(result->sample.tags, classId) > 0)
            && m_classTitles.areLabelsTrusted())
            name.prepend("✓ ");
        rows.push_back({name, probability});
    }
    m_table->setLists({rows});
}

} // namespace moduscope
