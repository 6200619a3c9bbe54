#pragma once

#include "model/document/data_source.h"
#include "model/document/diagnosis.h"
#include "model/document/sample_listing.h"

namespace moduscope {

/// The samples under review, and what narrows them: a cell, a subset and a filter.
class SampleReview : public Analysis<ReviewRequest, SampleListing> {
    Q_OBJECT
public:
    using Source = ReviewRequest::Source;

    SampleReview(DataSource& data, Evaluator& evaluator, Baseline& baseline,
                 SuspectSearch& suspects, Jobs& jobs, Reporter& reporter);

    // All of these last from run to run, but the subset and the filter only while the data is the
    // same.
    void show(Source source, std::optional<ClassPair> cell,
              std::shared_ptr<const ClassBlock> block = {});
    /// Null for all samples.
    void setSubset(std::shared_ptr<const SampleSubset> subset);
    void setFilter(const QString& filter);
    void setOrder(ReviewRequest::Order order);
    /// Whether there is anything to list of that source.
    bool offers(Source source) const;
    const SuspectSearch& suspects() const { return m_suspects; }

    /// Whether the matrix and the report are of entities instead of tokens.
    bool showsEntities() const;
    void setShowsEntities(bool shows);

    /// The row that is the current sample, if that was chosen here.
    std::optional<size_t> position() const { return m_position; }
    /// Makes a row the current sample, or reports why it cannot be.
    void choose(size_t row);
    /// Whether the samples of that run can become the current one. If not, it reports why.
    bool isOfOpenData(const EvaluationResult& listed);
    /// Unless one is chosen already, or the list is empty or has no inputs.
    void chooseFirst();
    /// Moves the current sample within the list if it was chosen here, and else through the data.
    void step(int by);

    /// Whether a row is chosen, whose label can be corrected.
    bool canDecide() const;
    /// Settles that row's label, and goes on to the next.
    void decide(int64_t label);

signals:
    void positionChanged();

private:
    void ended(const Outcome<ResultPtr>& outcome) override;
    void setPosition(std::optional<size_t> position);
    void refresh();

    DataSource& m_data;
    Evaluator& m_evaluator;
    Baseline& m_baseline;
    SuspectSearch& m_suspects;
    Reporter& m_reporter;
    /// Without what follows from the run.
    ReviewRequest m_wanted;
    bool m_wantsEntities = false;
    std::optional<size_t> m_position;
    /// The prediction there.
    Prediction m_chosen;
    /// The sample to choose once the list is new.
    std::optional<int64_t> m_revisited;
};

} // namespace moduscope
