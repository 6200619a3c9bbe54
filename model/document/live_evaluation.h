#pragma once

#include "model/document/evaluator.h"

namespace moduscope {

/// While it is on, evaluates again whenever the model's outputs, the data or the way of running
/// change.
class LiveEvaluation : public QObject {
    Q_OBJECT
public:
    LiveEvaluation(Document& document, DataSource& data, Evaluator& evaluator);

    bool isOn() const { return m_isOn; }
    /// Switching it on evaluates at once, unless the run under review is current.
    void setOn(bool isOn);

signals:
    void switched();

private:
    void followSoon();
    void follow();
    bool hasBaseline() const;

    Document& m_document;
    DataSource& m_data;
    Evaluator& m_evaluator;
    bool m_isOn = false;
    bool m_isQueued = false;
    /// What was last asked for, by anyone, whatever came of it.
    Evaluator::Subject m_asked;
};

} // namespace moduscope
