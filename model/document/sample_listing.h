#pragma once

#include "model/diagnosis/suspects.h"
#include "model/document/baseline.h"
#include "model/document/class_pair.h"

#include <set>

namespace moduscope {

/// Some samples of one data set, such as those within a lasso.
struct SampleSubset {
    QString title;
    /// Ascending.
    std::vector<int64_t> samples;
};

/// The cells of a matrix between two groups of classes.
struct ClassBlock {
    QString title;
    std::set<int64_t> truths;
    std::set<int64_t> predicted;
};

struct ReviewRequest {
    /// Matrix is all of a cell, or without one the mistakes. Hurt are a language model's passages
    /// whose perplexity has risen.
    enum class Source { Matrix, Suspects, All, Fixed, Broken, Hurt };
    /// Usual is the most confident first, or the order that the source has.
    enum class Order { Usual, Loss, Margin, LeastConfident, Data };

    bool comparesRuns() const { return source >= Source::Fixed; }
    /// The source has picked some predictions, and put them in an order of its own.
    bool isRanked() const { return source != Source::Matrix && source != Source::All; }

    Source source = Source::Matrix;
    /// At most one of the two narrows the source.
    std::optional<ClassPair> cell;
    std::shared_ptr<const ClassBlock> block;
    /// It narrows the matrix too. May be null.
    std::shared_ptr<const SampleSubset> subset;
    /// See parseSampleFilter().
    QString filter;
    Order order = Order::Usual;

    bool areEntities = false;
    RunPtr run;
    /// Only where runs are compared.
    std::shared_ptr<const RunChanges> changes;
    /// Null until they are found.
    std::shared_ptr<const std::vector<Suspect>> suspects;
    Decisions decisions;
};

/// Some predictions of one run.
struct SampleListing {
    struct Item {
        /// An index into the run's predictions, or into those of its entities.
        size_t prediction = 0;
        /// The class that a remark sets against the predicted one: the true one, or in a
        /// comparison the one predicted before.
        int64_t other = 0;
        /// An index into `passages` or `suspects`, if there are any.
        size_t detail = 0;
    };

    const Prediction& predictionAt(size_t row) const;
    /// Null unless the items are such.
    const PassageChange* passageAt(size_t row) const;
    const Suspect* suspectAt(size_t row) const;
    /// Such as "dog\n→ cat". Empty where all rows would have the same.
    QString remarkAt(size_t row) const;

    RunPtr run;
    bool areEntities = false;
    QString heading;
    std::vector<Item> items;
    /// If the items are whole passages, each has the last prediction of its own.
    std::vector<PassageChange> passages;
    std::vector<Suspect> suspects;
    /// For each of those, whether the user has decided on it.
    std::vector<bool> areSettled;
    /// By Item::detail, in the place of the usual ones.
    QStringList remarks;
    /// Names the classes in remarks. Null if there are none.
    IndexedMatrixPtr names;
    /// Of the subset alone, with all classes of the run. Null without one.
    IndexedMatrixPtr subsetMatrix;
    /// Such as "dog → cat". Empty unless a cell or a block narrows the list.
    QString cellTitle;
};

/// For a worker. Throws Error for a filter that means nothing.
std::shared_ptr<const SampleListing> listingOf(const ReviewRequest& request,
                                               const Progress& progress);

/// Shortened, or its id if the matrix lacks it.
QString classNameIn(const ConfusionMatrix& matrix, int64_t id);

} // namespace moduscope
