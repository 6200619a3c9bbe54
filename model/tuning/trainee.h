#pragma once

// Private to the engine: this header includes Torch.

#include "model/eval/scores.h"
#include "model/runtime/id_guard.h"
#include "model/tuning/optimiser.h"
#include "model/tuning/training_graphs.h"

namespace moduscope {

/// A copy of a network that training changes. Modules are in train mode, except in the frozen
/// prefix and where statistics are held.
class Trainee {
public:
    /// Samples that run together, taken through the prefix.
    struct Piece {
        ir::Stack start;
        Tensor labels;
        /// The rest is padding.
        int64_t rows = 0;
    };
    using Pieces = std::vector<Piece>;

    /// `first` shows which batch sizes the file can take.
    Trainee(const Network& network, const Dataset& data, const Batch& first,
            const TuningOptions& options, const Progress& progress);

    /// Appends the batch, in as many pieces as the file's batch size demands.
    void prepare(const Batch& batch, const Tensor& labels, Pieces& pieces,
                 const Progress& progress);
    /// One step on the mean cross-entropy of all pieces, which it returns; or nothing if no label
    /// counts. `savedBytes`, unless null, gets what autograd kept.
    std::optional<double> step(const Pieces& pieces, const Progress& progress,
                               int64_t* savedBytes = nullptr);

    /// By their first names, on the CPU.
    NamedTensors changedTensors() const;
    const Optimiser& optimiser() const { return *m_optimiser; }
    /// Whether steps can start from the prefix's activations.
    bool isDivided() const { return m_isDivided; }
    const Strings& warnings() const { return m_warnings; }

private:
    /// Summed over the labels that count, whose number is added to `count`.
    Tensor lossOf(const Piece& piece, int64_t& count, const Progress& progress);
    void warn(const std::string& warning);

    Network m_original;
    Network m_network;
    std::vector<int64_t> m_mergedClasses;
    ScoreFinder m_scores;
    IdGuard m_ids;
    int64_t m_leastRows = 1;
    int64_t m_mostRows = INT64_MAX;
    /// The tensors that are copies.
    std::vector<TensorId> m_changing;
    std::optional<TrainingGraphs> m_graphs;
    bool m_isDivided = true;
    std::unique_ptr<Optimiser> m_optimiser;
    Strings m_warnings;
};

} // namespace moduscope
