#pragma once

#include "model/document/analysis.h"
#include "model/document/data_source.h"

namespace moduscope {

/// What a text model's token ids stand for.
struct WordList {
    QString titleOf(int64_t id) const;
    QStringList titlesOf(const std::vector<int64_t>& ids) const;

    LanguageKind kind = LanguageKind::None;
    std::shared_ptr<const Vocabulary> vocabulary;
    /// For each score of a language model.
    QStringList titles;
};

/// Reads the vocabulary of the open model's tokenizer, or of the one that the data settings name.
/// Until it is there, and without one, tokens are shown by their ids.
class Words : public Analysis<std::pair<Snapshot, std::string>, WordList> {
    Q_OBJECT
public:
    Words(Document& document, DataSource& data, Jobs& jobs);
};

} // namespace moduscope
