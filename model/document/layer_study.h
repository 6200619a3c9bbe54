#pragma once

#include "model/capture/survey.h"
#include "model/document/data_source.h"

#include <map>
#include <memory>
#include <optional>
#include <vector>

namespace moduscope {

struct LayerQuestion {
    enum class Kind { Values, Drift, Gradients };

    Kind kind = Kind::Values;
    /// For gradients.
    Objective objective;
    /// For drift: this precision against the full one. Without it, the edited model against the
    /// file's.
    std::optional<Precision> precision;

    bool operator==(const LayerQuestion&) const = default;
};

/// It has the drift or the survey, as the question asks.
struct LayerAnswer {
    LayerQuestion question;
    QString sample;
    Survey survey;
    Drift drift;
};

/// Keeps the answer to one question up to date with the model and the sample, while it is active.
class LayerStudy : public QObject {
    Q_OBJECT
public:
    enum class State { Working, Answered, NoInput, NoEdits, Cancelled, Failed };

    LayerStudy(Document& document, DataSource& data, Jobs& jobs);

    void setActive(bool active);
    void ask(const LayerQuestion& question);
    /// Even if nothing has changed: after cancelling, or for fresh times.
    void runAgain();

    State state() const { return m_state; }
    /// Null unless the state is Answered.
    std::shared_ptr<const LayerAnswer> answer() const;
    const std::optional<Problem>& problem() const { return m_problem; }

signals:
    void changed();

private:
    void followEdit();
    void forget();
    void refresh();
    void start();

    Document& m_document;
    DataSource& m_data;
    Jobs& m_jobs;
    NewestJob m_job;
    LayerQuestion m_question;
    State m_state = State::Working;
    bool m_isActive = false;
    /// What the answers are about.
    Snapshot m_network;
    /// The latest of each kind, so that looking back and forth runs nothing.
    std::map<LayerQuestion::Kind, std::shared_ptr<const LayerAnswer>> m_answers;
    std::optional<Problem> m_problem;
};

} // namespace moduscope
