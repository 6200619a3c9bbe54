#pragma once

#include "model/capture/predictions.h"
#include "model/core/device.h"
#include "model/language/prompt.h"

namespace moduscope {

/// Tokens or classes, the likeliest first.
using Candidates = std::vector<Predictions::Entry>;

/// What each block's output predicts, once it is put through the final normalisation and the head.
struct Lens {
    Strings blocks;
    /// Of the scored tokens.
    std::vector<int64_t> positions;
    /// By block, then by position.
    std::vector<std::vector<Candidates>> cells;
};

/// What a model makes of a prompt.
struct PromptReply {
    /// For each of the scored tokens, given those before it. Nothing for the first, and for all
    /// unless the model predicts the next token.
    std::vector<std::optional<double>> logProbabilities;
    /// For each of the prompt's questions. A classifier has its classes there.
    std::vector<Candidates> answers;
    Lens lens;
};

/// The greedy tokens so far. Those of a masked model fill its masks from left to right.
struct Continuation {
    std::vector<int64_t> ids;
    /// With a token that ends texts, at the model's length, or at the last mask.
    bool hasEnded = false;
};

/// A network that is kept ready for prompts. Not for use from two threads at once.
class TextModel {
public:
    /// It shares the prepared weights that still apply with `earlier`, which may be null.
    TextModel(const Network& network, const RunOptions& run, bool optimises = true,
              const TextModel* earlier = nullptr);
    ~TextModel();
    TextModel(const TextModel&) = delete;
    TextModel& operator=(const TextModel&) = delete;

    /// One forward pass. The lens has `lensPositions`, up to the end or around the first mask, and
    /// throws Error for a model that cannot be divided into blocks and a head.
    PromptReply reply(const EncodedPrompt& prompt, int64_t top, int64_t lensPositions,
                      const Progress& progress);
    /// Adds a token, by a pass over the whole text.
    void extend(EncodedPrompt prompt, Continuation& continuation, const Progress& progress);

    /// The CPU, once it has fallen back to that.
    const Device& device() const;
    Strings warnings() const;

private:
    struct State;
    std::unique_ptr<State> m_state;
};

} // namespace moduscope
