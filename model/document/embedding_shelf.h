#pragma once

#include "model/diagnosis/facets.h"
#include "model/diagnosis/tsne.h"
#include "model/document/evaluation_result.h"

#include <list>

namespace moduscope {

/// Keeps what the studies of a run have in common, for the last few modules. Only the long lane
/// uses it.
class EmbeddingShelf {
public:
    struct Entry {
        std::shared_ptr<const Embedding> embedding;
        /// Empty until someone has drawn it.
        MapPoints map;
    };

    /// Of the run's samples. See cutToEmbed() for
    /// `path`. It is good until the next call. Throws Error with obstacleToEmbedding().
    Entry& at(const EvaluationResult& run, const std::string& path, const Progress& progress);
    /// See usualFacets().
    const std::vector<Facet>& facetsOf(const std::shared_ptr<const Dataset>& data,
                                       const Progress& progress);

private:
    struct Kept {
        std::weak_ptr<const Network> network;
        std::weak_ptr<const Dataset> data;
        std::vector<int64_t> samples;
        RunOptions run;
        std::string path;
        Entry entry;
    };

    /// The latest first.
    std::list<Kept> m_kept;
    std::weak_ptr<const Dataset> m_faceted;
    std::vector<Facet> m_facets;
};

/// Why the run's samples cannot go through its model again. Empty if they can.
QString obstacleToEmbedding(const EvaluationResult& run);

} // namespace moduscope
