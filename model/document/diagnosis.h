#pragma once

#include "model/diagnosis/slices.h"
#include "model/diagnosis/suspects.h"
#include "model/document/run_study.h"

namespace moduscope {

struct SampleMap {
    std::shared_ptr<const Embedding> embedding;
    MapPoints points;
};

/// The samples near each of a run's, at one module.
struct Neighbourhood {
    struct Set {
        /// Stands for its samples, with a prediction for each row of the embedding. Null for no
        /// set.
        RunPtr samples;
        /// For each row of the run's own embedding.
        Neighbours neighbours;
        std::vector<Duplicate> duplicates;
    };

    std::shared_ptr<const Embedding> embedding;
    /// The run's own data, and the second set.
    std::array<Set, 2> sets;
};

using SuspectSearch = RunStudy<std::vector<Suspect>>;

/// The studies that lead from a run's mistakes to their causes.
struct Diagnosis {
    Diagnosis(Evaluator& evaluator, ModuleSelection& selection, Jobs& jobs);

    const std::shared_ptr<EmbeddingShelf> shelf = std::make_shared<EmbeddingShelf>();
    RunStudy<SampleMap> map;
    RunStudy<Neighbourhood> neighbours;
    RunStudy<std::vector<Slice>> slices;
    SuspectSearch suspects;
};

} // namespace moduscope
