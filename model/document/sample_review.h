#pragma once

#include "model/document/analysis.h"
#include "model/document/baseline.h"
#include "model/document/class_pair.h"
#include "model/document/data_source.h"
#include "model/document/evaluator.h"

namespace moduscope {

struct ReviewRequest {
    /// Hurt are a language model's passages whose perplexity has risen.
    enum class Source { Matrix, Fixed, Broken, Hurt };

    Source source = Source::Matrix;
    /// Without one, it asks for all the mistakes, or all that were fixed or broken.
    std::optional<ClassPair> cell;
    bool areEntities = false;
    RunPtr run;
    /// For all but the matrix.
    std::shared_ptr<const RunChanges> changes;
};

/// Some predictions of one run, the most confident first.
struct SampleListing {
    struct Item {
        /// An index into the run's predictions, or into those of its entities.
        size_t prediction = 0;
        /// The class that a remark sets against the predicted one: the true one, or in a
        /// comparison the one predicted before.
        int64_t other = 0;
    };

    const Prediction& predictionAt(size_t row) const;
    /// Such as "dog\n→ cat". Empty where all rows would have the same.
    QString remarkAt(size_t row) const;

    RunPtr run;
    bool areEntities = false;
    QString heading;
    std::vector<Item> items;
    /// If the items are whole passages: one for each, whose last prediction it has.
    std::vector<PassageChange> passages;
    /// Names the classes in remarks. Null if there are none.
    IndexedMatrixPtr names;
};

/// The samples under review: those behind the selected cell of the matrix or of a comparison.
class SampleReview : public Analysis<ReviewRequest, SampleListing> {
    Q_OBJECT
public:
    using Source = ReviewRequest::Source;

    SampleReview(DataSource& data, Evaluator& evaluator, Baseline& baseline, Jobs& jobs,
                 Reporter& reporter);

    /// The cell stays selected from run to run.
    void show(Source source, std::optional<ClassPair> cell);
    /// Whether the matrix and the report are of entities instead of tokens.
    bool showsEntities() const;
    void setShowsEntities(bool shows);

    /// The row that is the current sample, if that was chosen here.
    std::optional<size_t> position() const { return m_position; }
    /// Makes a row the current sample, or reports why it cannot be.
    void choose(size_t row);
    /// Unless one is chosen already, or the list is empty or has no inputs.
    void chooseFirst();
    /// Moves the current sample within the list if it was chosen here, and else through the data.
    void step(int by);

signals:
    void positionChanged();

private:
    void ended(const Outcome<ResultPtr>& outcome) override;
    void setPosition(std::optional<size_t> position);

    DataSource& m_data;
    Evaluator& m_evaluator;
    Baseline& m_baseline;
    Reporter& m_reporter;
    bool m_wantsEntities = false;
    std::optional<size_t> m_position;
};

} // namespace moduscope
