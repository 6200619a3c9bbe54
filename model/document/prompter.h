#pragma once

#include "model/document/analysis.h"
#include "model/document/data_source.h"
#include "model/language/text_model.h"

namespace moduscope {

class ReadyModels;

/// What the model makes of the prompt.
struct PromptResult {
    struct Side {
        Snapshot network;
        PromptReply reply;
        Continuation continuation;
    };

    /// Of a token, or of a classifier's class.
    QString titleOf(const Side& side, int64_t id) const;
    QString continuationOf(const Side& side) const;

    EncodedPrompt prompt;
    /// The model as it is, and then the unedited one if that computes something else.
    std::vector<Side> sides;
    QStringList warnings;
};

struct PromptRequest {
    /// See PromptResult::sides.
    std::vector<Snapshot> networks;
    /// It is kept ready even where it is not among them.
    Snapshot unedited;
    RunOptions run;
    Prompt prompt;
    std::string tokenizer;
    int64_t lensPositions = 0;
    /// Only the quick lane uses them.
    std::shared_ptr<ReadyModels> models;
    /// If set, its continuations get another token.
    std::shared_ptr<const PromptResult> soFar;
};

/// Answers the prompt, and again after every edit. Each token of the continuation is a job of its
/// own, so that nothing else waits for all of them.
class Prompter : public Analysis<PromptRequest, PromptResult> {
    Q_OBJECT
public:
    Prompter(Document& document, DataSource& data, Jobs& jobs);

    /// Starts the tokenizer, which takes seconds, before the first key is pressed.
    void warmUp();

signals:
    /// asked() is about another prompt or model.
    void restarted();

private:
    void ended(const Outcome<ResultPtr>& outcome) override;
    void follow();

    Document& m_document;
    DataSource& m_data;
    Jobs& m_jobs;
    std::shared_ptr<ReadyModels> m_models;
    NewestJob m_warming;
};

/// While it is on, keeps the logit lens of the prompt's last positions.
class LogitLens : public Analysis<PromptRequest, PromptResult> {
    Q_OBJECT
public:
    LogitLens(Document& document, Prompter& prompter, Jobs& jobs);

    void setOn(bool isOn);

private:
    void follow();

    Prompter& m_prompter;
    bool m_isOn = false;
};

} // namespace moduscope
