#pragma once

#include "model/document/evaluator.h"

namespace moduscope {

/// What to call the model's classes.
class ClassTitles {
public:
    ClassTitles(const Document& document, const DataSource& data, const Evaluator& evaluator)
        : m_document(document)
        , m_data(data)
        , m_evaluator(evaluator)
    {
    }

    /// Whether there is data whose order of classes is more than an unchecked guess.
    bool areLabelsTrusted() const;
    /// Those of such data, or else of the model. May be fewer than there are classes.
    const Strings& all() const;
    /// "tench", or else "class 0".
    QString of(int64_t classId) const;

private:
    const Document& m_document;
    const DataSource& m_data;
    const Evaluator& m_evaluator;
};

} // namespace moduscope
