#pragma once

#include "model/eval/metrics/score_table.h"
#include "model/eval/partition.h"
#include "model/eval/scores.h"

#include <deque>
#include <functional>

namespace moduscope {

class Download;

/// Turns scores into predictions and figures. It does so on their device, and reads the results a
/// few batches later, so that a GPU always has work queued.
class Tally {
public:
    struct Setup {
        /// By class id.
        Strings classNames;
        /// See Dataset::mergedClasses().
        std::vector<int64_t> mergedClasses;
        /// How many samples the data has, in all partitions together.
        int64_t samples = 0;
        bool keepsScores = false;
        /// For errors: "row 3 (cats/1.jpg)".
        std::function<std::string(int64_t sample)> placeOf;
    };

    explicit Tally(Setup setup)
        : m_setup(std::move(setup))
    {
    }

    void add(const std::vector<int64_t>& samples, const Scored& batch);
    /// Throws Error unless the label is one of the classes that the first batch has shown, or -100.
    void checkLabel(int64_t label, int64_t sample) const;
    /// 0 before the first batch.
    int64_t classes() const { return m_classes; }
    bool isEmpty() const
    {
        return m_pending.empty() && m_result.predictions.empty() && !m_result.findings;
    }

    /// What has been counted. It ends the tally.
    PartitionResult take();
    /// Likewise, with all figures. Throws Error if nothing counts.
    Evaluation finish();

private:
    /// The labelled positions of one batch.
    struct Pending {
        std::vector<Prediction> predictions;
        std::shared_ptr<const Download> verdicts;
    };

    void begin(const Scored& batch);
    std::shared_ptr<const Download> judge(const Tensor& scores, const std::vector<int64_t>& places,
                                          const std::vector<int64_t>& truths) const;
    void collectOldest();
    void keepScores(const std::vector<Prediction>& predictions, const Tensor& probabilities);

    Setup m_setup;
    int64_t m_classes = 0;
    int64_t m_positions = 0;
    ScoreKind m_kind = ScoreKind::Logits;
    std::deque<Pending> m_pending;
    int64_t m_broken = 0;
    std::shared_ptr<ScoreTable> m_scores;
    Evaluation m_result;
};

/// Adds the figures that need all predictions. Throws Error if there are none. Names for
/// another number of classes are used only if the labels were matched with them.
Evaluation summedUp(PartitionResult partition, const Strings& classNames,
                    bool labelsAreNames = false);

} // namespace moduscope
