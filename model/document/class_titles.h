#pragma once

#include "model/document/evaluator.h"
#include "model/document/words.h"

namespace moduscope {

/// What to call the model's classes.
class ClassTitles {
public:
    ClassTitles(const Document& document, const DataSource& data, const Evaluator& evaluator,
                const Words& words)
        : m_document(document)
        , m_data(data)
        , m_evaluator(evaluator)
        , m_words(words)
    {
    }

    /// Whether there is data whose order of classes is more than an unchecked guess.
    bool areLabelsTrusted() const;
    /// A language model's tokens, or those of such data, or else of the model. May be fewer than
    /// there are classes.
    QStringList all() const;
    /// "tench", or else "class 0".
    QString of(int64_t classId) const;

private:
    const Strings& names() const;
    /// Null unless the classes are tokens.
    const WordList* tokens() const;

    const Document& m_document;
    const DataSource& m_data;
    const Evaluator& m_evaluator;
    const Words& m_words;
};

} // namespace moduscope
