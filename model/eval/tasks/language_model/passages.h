#pragma once

#include "model/eval/evaluation.h"

namespace moduscope {

struct Passage;

/// Some consecutive predictions of a language model's run.
struct Stretch {
    size_t first = 0;
    size_t count = 0;
};

/// The run in passages of about a sentence. They depend on the text alone.
std::vector<Stretch> passagesIn(const Evaluation& run);

Perplexity perplexityOf(const Evaluation& run);

/// What one passage costs in two runs.
struct PassageChange {
    /// In the later run.
    Stretch stretch;
    /// Its perplexities.
    double before = 0;
    double after = 0;
};

/// The text of a stretch within its sample's passage.
std::string textOf(const Stretch& stretch, const Evaluation& run, const Passage& passage);

/// Two runs of a language model, on the samples that both have.
struct PerplexityChange {
    double before = 0;
    double after = 0;
    /// The passages whose perplexity has risen, by the largest factor first.
    std::vector<PassageChange> hurt;
    /// Of a paired permutation test over passages.
    double pValue = 1;
};

PerplexityChange comparePerplexities(const Evaluation& before, const Evaluation& after);

} // namespace moduscope
