#pragma once

#include "model/eval/evaluation.h"

#include <map>

namespace moduscope {

/// The class that the user has settled on for a sample. If it is the data's own, a suspicion was
/// rejected.
struct Decision {
    int64_t label = 0;
    /// By which a model with another order of classes finds it. May be empty.
    std::string name;

    bool operator==(const Decision&) const = default;
};

/// By sample.
using Decisions = std::map<int64_t, Decision>;
/// By the fingerprint of the data.
using DecisionBook = std::map<std::string, Decisions>;

/// The class ids, by sample, that differ from those of `original`. Decisions for a class that the
/// run cannot have are left out. `names` are by class id.
std::map<int64_t, int64_t> correctionsIn(const Decisions& decisions, const Evaluation& original,
                                         const Strings& names);

/// The classification `original` as if its data had had those labels. `latest` is that, or an
/// earlier result of this, from which only the differences need their scores read.
Evaluation withCorrections(const Evaluation& original, Evaluation latest,
                           const std::map<int64_t, int64_t>& corrections, const Strings& names);

} // namespace moduscope
