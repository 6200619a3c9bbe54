#include "widgets/panels/prompt/prompt_panel.h"

#include "model/document/class_titles.h"
#include "model/document/convert.h"
#include "model/document/prompter.h"
#include "model/document/word_saliency.h"
#include "widgets/common/banner.h"
#include "widgets/common/commands.h"
#include "widgets/common/fields.h"
#include "widgets/common/plain_text.h"
#include "widgets/common/prediction_table.h"
#include "widgets/common/tables.h"
#include "widgets/common/token_text.h"

#include <QBoxLayout>
#include <QCheckBox>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QToolButton>

namespace moduscope {

PromptPanel::PromptPanel(DataSource& data, Words& words, Prompter& prompter, HookRunner& pins,
                         WordSaliency& saliency, const ClassTitles& classTitles,
                         const Commands& commands)
    : m_data(data)
    , m_words(words)
    , m_prompter(prompter)
    , m_pins(pins)
    , m_saliency(saliency)
    , m_classTitles(classTitles)
    , m_text(new QPlainTextEdit(toQt(data.prompt().text)))
    , m_target(newField("promptTarget", tr("The start of the answer, if any")))
    , m_chat(new QCheckBox(tr("In the chat template")))
    , m_banner(new Banner)
    , m_tokens(new TokenText("promptTokens", tr("The prompt's tokens")))
    , m_key(plainLabel())
    , m_explain(iconButtonFor(*commands.wordSaliency))
    , m_next(new PredictionTable("nextTokens", {tr("Next"), tr("Unedited")}))
    , m_continuation(plainLabel())
    , m_unedited(plainLabel())
{
    m_text->setObjectName("prompt");
    m_text->setAccessibleName(tr("Prompt"));
    m_text->setTabChangesFocus(true);
    m_text->setFixedHeight(4 * fontMetrics().height());
    m_target->setAccessibleName(tr("The start of the answer"));
    m_chat->setObjectName("promptIsChat");
    m_chat->setChecked(true);
    m_banner->setObjectName("promptProblem");
    m_key->setObjectName("promptKey");
    m_explain->setAutoRaise(false);
    m_next->setToolTip(tr("Click one to have it explained by the words that mattered."));
    m_continuation->setObjectName("continuation");
    m_unedited->setObjectName("uneditedContinuation");
    for (QLabel* label : {m_key, m_unedited})
        label->setForegroundRole(QPalette::PlaceholderText);
    setFocusProxy(m_text);

    auto* key = new QHBoxLayout;
    key->addWidget(m_key, 1);
    key->addWidget(m_explain, 0, Qt::AlignTop);
    auto* layout = new QVBoxLayout(this);
    layout->setSpacing(4);
    for (QWidget* widget : std::initializer_list<QWidget*>{m_text, m_target, m_chat, m_banner})
        layout->addWidget(widget);
    layout->addWidget(m_tokens, 100);
    layout->addLayout(key);
    for (QWidget* widget : std::initializer_list<QWidget*>{m_next, m_continuation, m_unedited})
        layout->addWidget(widget);
    layout->addStretch(1);

    // Long enough that the keys of one word make one request.
    m_submitSoon.setInterval(120);
    m_submitSoon.setSingleShot(true);
    connect(&m_submitSoon, &QTimer::timeout, this, &PromptPanel::submit);
    connect(m_text, &QPlainTextEdit::textChanged, &m_submitSoon, qOverload<>(&QTimer::start));
    connect(m_target, &QLineEdit::textChanged, &m_submitSoon, qOverload<>(&QTimer::start));
    connect(m_chat, &QCheckBox::toggled, this, &PromptPanel::submit);
    connect(m_explain, &QToolButton::pressed, this, &PromptPanel::submit);
    connect(m_banner, &Banner::answered, this,
            [this](const Answer& answer) { m_data.answer(answer); });
    onRowChosen(*m_next, [this](int row) {
        submit();
        if (const auto& result = m_prompter.result();
            result && row < std::ssize(result->sides.front().reply.answers.front()))
            m_pins.setTarget(
                {Target::Kind::Class, result->sides.front().reply.answers.front()[row].classId});
    });
    connect(&words, &Words::resultChanged, this, &PromptPanel::followWords);
    connect(&prompter, &Prompter::resultChanged, this, &PromptPanel::showAnswer);
    connect(&data, &DataSource::sampleChanged, this, &PromptPanel::showTokens);
    connect(&saliency, &WordSaliency::changed, this, &PromptPanel::showTokens);
    followWords();
}

void PromptPanel::showEvent(QShowEvent* /*event*/)
{
    m_prompter.warmUp();
}

void PromptPanel::followWords()
{
    const auto& words = m_words.result();
    m_target->setVisible(words && words->kind == LanguageKind::EncoderDecoder);
    m_chat->setVisible(words && words->vocabulary->hasChatTemplate);
    m_text->setPlaceholderText(words && words->kind == LanguageKind::Masked
                                   ? tr("Paris is the [MASK] of France.")
                                   : tr("Type a text"));
    m_text->viewport()->update();
    const Prompt& prompt = m_data.prompt();
    if (words && !prompt.text.empty()
        && (prompt.isChat != (!m_chat->isHidden() && m_chat->isChecked())
            || (m_target->isHidden() && !prompt.target.empty())))
        submit();
    showAnswer();
}

void PromptPanel::submit()
{
    m_submitSoon.stop();
    const Prompt prompt{m_text->toPlainText().toStdString(),
                        m_target->isHidden() ? std::string() : m_target->text().toStdString(),
                        !m_chat->isHidden() && m_chat->isChecked()};
    if (prompt != m_data.prompt())
        m_pins.setTarget({});
    m_data.setPrompt(prompt);
    showTokens();
}

void PromptPanel::showAnswer()
{
    const auto& result = m_prompter.result();
    m_banner->showNews(m_prompter.problem() ? m_prompter.problem() : m_words.problem(),
                       result ? result->warnings : QStringList());
    std::vector<std::vector<PredictionTable::Entry>> lists;
    QStringList continuations;
    for (size_t index = 0; result && index < result->sides.size(); ++index) {
        const PromptResult::Side& side = result->sides[index];
        auto& list = lists.emplace_back();
        for (const auto& [id, probability] : side.reply.answers.front())
            list.push_back({result->titleOf(side, id), probability});
        if (result->prompt.kind != LanguageKind::None)
            continuations.append(result->continuationOf(side).replace('\n', "↵").trimmed()
                                 + (side.continuation.hasEnded ? "" : "…"));
    }
    const LanguageKind kind = result ? result->prompt.kind : LanguageKind::None;
    m_next->setHeader(kind == LanguageKind::None         ? tr("Class")
                          : kind == LanguageKind::Masked ? tr("First mask")
                                                         : tr("Next"));
    m_next->setLists(lists);
    m_continuation->setText(tr("Greedy: %1").arg(continuations.value(0)));
    m_continuation->setVisible(!continuations.isEmpty());
    m_unedited->setText(tr("Unedited: %1").arg(continuations.value(1)));
    m_unedited->setVisible(continuations.size() > 1);
    showTokens();
}

void PromptPanel::showTokens()
{
    const auto& result = m_prompter.result();
    m_tokens->setVisible(result != nullptr);
    m_explain->setVisible(result != nullptr);
    if (!result) {
        m_key->setText(
            m_data.prompt().text.empty()
                ? tr("The prompt is empty. What you type becomes the sample that all panels show.")
                : m_prompter.isRunning() ? tr("Running the model…")
                                         : QString());
        return;
    }
    const EncodedPrompt& prompt = result->prompt;
    const Vocabulary& vocabulary = *prompt.vocabulary;
    const bool isExplained = m_saliency.isOn() && m_data.source() == DataSource::Source::Prompt;
    const bool hasSurprise =
        prompt.kind == LanguageKind::Causal || prompt.row.decoderIds.size() > 1;
    const std::vector<std::optional<double>>& surprise =
        result->sides.front().reply.logProbabilities;
    TokenText::Pieces pieces = isExplained && m_saliency.result()
        ? TokenText::byAttribution(vocabulary, prompt.row.ids, *m_saliency.result())
        : !isExplained && prompt.kind == LanguageKind::Causal
        ? TokenText::bySurprise(vocabulary, prompt.row.ids, surprise)
        : TokenText::plain(vocabulary, prompt.row.ids);
    if (prompt.row.decoderIds.size() > 1)
        pieces << TokenText::Piece{" → ", Qt::transparent}
               << TokenText::bySurprise(vocabulary, prompt.row.decoderIds, surprise);
    m_tokens->setPieces(pieces);
    if (m_data.source() != DataSource::Source::Prompt) {
        m_key->setText(tr("The other panels show another sample, until you type here."));
        return;
    }
    m_key->setText(isExplained
                       ? attributionKey(m_saliency, m_classTitles)
                       : tr("%1.%2").arg(toQt(counted(std::ssize(prompt.row.ids), "token")),
                                         hasSurprise ? tr(" Orange is surprise.") : QString()));
}

} // namespace moduscope
