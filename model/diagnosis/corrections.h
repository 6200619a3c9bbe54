#pragma once

#include "model/data/dataset.h"
#include "model/eval/evaluation.h"

#include <map>
#include <set>

namespace moduscope {

/// The class that the user has settled on for a sample. If it is the data's own, a suspicion was
/// rejected.
struct Decision {
    int64_t label = 0;
    /// By which a model with another order of classes finds it. May be empty.
    std::string name;
    /// The sample's entry in Dataset::digests(), and the data's own label. By these it is found
    /// again after samples were added, removed or renamed. The digest is 0 if it is not known.
    uint64_t digest = 0;
    std::string given;

    bool operator==(const Decision&) const = default;
};

/// By sample.
using Decisions = std::map<int64_t, Decision>;
/// By the fingerprint of the data.
using DecisionBook = std::map<std::string, Decisions>;

/// `data` is null if it is no longer what it was. `names` are by class id.
Decision decisionFor(const Dataset* data, int64_t sample, int64_t label, const Strings& names);

/// Those that were made on data with that fingerprint, and those made on other data for a sample
/// that `data` has too, with the same label. Among copies of a sample, each decision goes to one.
/// `data` may be null.
Decisions decisionsOn(const DecisionBook& book, const std::string& fingerprint,
                      const Dataset* data);

/// The samples of `data` that there is a decision on.
std::set<int64_t> settledSamples(const DecisionBook& book, const Dataset& data,
                                 const Progress& progress);

/// Whether they differ at most in suspicions that were rejected.
bool correctAlike(const DecisionBook& first, const DecisionBook& second);

/// The data with the labels that were settled on; see relabelled().
std::shared_ptr<const Dataset> correctedData(const DecisionBook& book,
                                             std::shared_ptr<const Dataset> data,
                                             const Progress& progress);

/// An evaluation on such data, as if it had been on the underlying data.
Evaluation withoutCorrections(const Evaluation& evaluation, const Dataset& data);

/// The class ids, by sample, that differ from those of `original`. Decisions for a class that the
/// run cannot have are left out. `names` are by class id.
std::map<int64_t, int64_t> correctionsIn(const Decisions& decisions, const Evaluation& original,
                                         const Strings& names);

/// The classification `original` as if its data had had those labels. `latest` is that, or an
/// earlier result of this, from which only the differences need their scores read.
Evaluation withCorrections(const Evaluation& original, Evaluation latest,
                           const std::map<int64_t, int64_t>& corrections, const Strings& names);

} // namespace moduscope
