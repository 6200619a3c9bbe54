#pragma once

#include <QWidget>

class QComboBox;
class QLabel;
class QLineEdit;
class QPushButton;
class QSpinBox;
class QToolButton;

namespace moduscope {

class NextStep;
class SamplePicture;
class PredictionTable;
class TokenText;
class WordSaliency;
class Words;
class ClassTitles;
struct Commands;
class DataSource;
class Document;
class Evaluator;
class HookRunner;
class Preview;
class Saliency;
class SoundPlayer;
class SampleReview;
struct PreviewResult;

/// Chooses the current sample, and shows what goes into the model and what it predicts.
class SamplePanel : public QWidget {
    Q_OBJECT
public:
    SamplePanel(Document& document, DataSource& data, Preview& preview, HookRunner& pins,
                Saliency& saliency, Words& words, WordSaliency& wordSaliency, Evaluator& evaluator,
                const ClassTitles& classTitles, SampleReview& review, SoundPlayer& player,
                const Commands& commands);

protected:
    void keyPressEvent(QKeyEvent* event) override;

private:
    QLayout* createControls();
    void chooseSource();

    void useRandomInput();
    void showSource();
    void showResult();
    void showSaliency();
    void showTokens();
    void showPredictions(const PreviewResult* result);

    Document& m_document;
    DataSource& m_data;
    Preview& m_preview;
    HookRunner& m_pins;
    Saliency& m_saliency;
    Words& m_words;
    WordSaliency& m_wordSaliency;
    const ClassTitles& m_classTitles;
    SampleReview& m_review;
    const Commands& m_commands;
    SamplePicture* m_picture;
    QComboBox* m_source;
    QSpinBox* m_sample;
    QPushButton* m_browse;
    QLineEdit* m_shapes;
    QSpinBox* m_seed;
    QLabel* m_description;
    QLabel* m_inputs;
    TokenText* m_tokens;
    QToolButton* m_gradCam;
    QToolButton* m_explainWords;
    QLabel* m_explained;
    NextStep* m_next;
    QWidget* m_stepper = nullptr;
    PredictionTable* m_table;
};

} // namespace moduscope
