#pragma once

#include "model/eval/evaluation.h"
#include "model/eval/metrics/report.h"

namespace moduscope {

struct Passage;

/// Tagged tokens judged as whole entities, which are found as seqeval's default mode finds them.
struct Entities {
    /// seqeval's `classification_report`. The types are sorted by name.
    std::vector<Report::Row> types;
    Report::Row microAverage{"micro avg"};
    Report::Row macroAverage{"macro avg"};
    Report::Row weightedAverage{"weighted avg"};

    /// Of the true entities: found exactly; with the same span and another type; overlapped by
    /// one with another span; and overlapped by none.
    int64_t correct = 0;
    int64_t wrongType = 0;
    int64_t wrongBoundary = 0;
    int64_t missed = 0;
    /// Predicted entities that overlap no true one.
    int64_t spurious = 0;

    /// The types, then "(wrong boundary)" and "(none)", whose column has the missed entities and
    /// whose row has the spurious ones. A class's id is its index.
    ConfusionMatrix matrix;
    /// One for each count of that matrix, with the entity's first and last position.
    std::vector<Prediction> predictions;

    std::vector<Report::Row> totals() const
    {
        return {microAverage, macroAverage, weightedAverage};
    }
    /// As seqeval prints it with `digits=4`.
    std::string text() const;
    /// "512 correct, 40 of the wrong type, 61 with a wrong boundary, 223 missed, 90 spurious."
    std::string summary() const;
};

/// For an evaluation of tokens. Null unless its classes are BIO tags.
std::shared_ptr<const Entities> findEntities(const Evaluation& evaluation);

/// For one of Entities::predictions with a wrong boundary, what the model found there instead:
/// "predicted PER 'Donald'". Empty for any other. `passage` is that of its sample.
std::string guessText(const Evaluation& evaluation, const Prediction& entity,
                      const Passage& passage);

} // namespace moduscope
