#pragma once

#include <QTimer>
#include <QWidget>

class QCheckBox;
class QLabel;
class QLineEdit;
class QPlainTextEdit;
class QToolButton;

namespace moduscope {

class Banner;
class ClassTitles;
struct Commands;
class DataSource;
class HookRunner;
class PredictionTable;
class Prompter;
class TokenText;
class WordSaliency;
class Words;

/// A text to type, which becomes the current sample, and the model's answer to it beside the
/// unedited model's.
class PromptPanel : public QWidget {
    Q_OBJECT
public:
    PromptPanel(DataSource& data, Words& words, Prompter& prompter, HookRunner& pins,
                WordSaliency& saliency, const ClassTitles& classTitles, const Commands& commands);

protected:
    void showEvent(QShowEvent* event) override;

private:
    void followWords();
    void submit();
    void showAnswer();
    void showTokens();

    DataSource& m_data;
    Words& m_words;
    Prompter& m_prompter;
    HookRunner& m_pins;
    WordSaliency& m_saliency;
    const ClassTitles& m_classTitles;
    QPlainTextEdit* m_text;
    QLineEdit* m_target;
    QCheckBox* m_chat;
    Banner* m_banner;
    TokenText* m_tokens;
    QLabel* m_key;
    QToolButton* m_explain;
    PredictionTable* m_next;
    QLabel* m_continuation;
    QLabel* m_unedited;
    QTimer m_submitSoon;
};

} // namespace moduscope
