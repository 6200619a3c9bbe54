#pragma once

#include "model/capture/survey.h"
#include "model/document/analysis.h"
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

struct LayerRequest {
    LayerQuestion question;
    DataSource::Pass pass;
    /// The network as it was opened.
    Snapshot original;
};

/// Keeps the answer to one question up to date with the model and the sample, while it is active.
/// There is none while the model has no input.
class LayerStudy : public Analysis<LayerRequest, LayerAnswer> {
    Q_OBJECT
public:
    LayerStudy(Document& document, DataSource& data, Jobs& jobs);

    void setActive(bool active);
    void ask(const LayerQuestion& question);
    /// Even if nothing has changed: after cancelling, or for fresh times.
    void runAgain();
    /// The question is about the drift that edits cause, and none has changed what is computed.
    bool lacksEdits() const;

private:
    void ended(const Outcome<ResultPtr>& outcome) override;
    void forget();
    void refresh();

    Document& m_document;
    DataSource& m_data;
    LayerQuestion m_question;
    bool m_isActive = false;
    bool m_needsRun = true;
    /// The latest of each kind, so that looking back and forth runs nothing.
    std::map<LayerQuestion::Kind, ResultPtr> m_answers;
};

} // namespace moduscope
