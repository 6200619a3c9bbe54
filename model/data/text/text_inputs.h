#pragma once

#include "model/data/dataset.h"

namespace moduscope {

/// Whether the model or the options speak of a tokenizer.
bool takesText(const Network& network, const DataOptions& options);

/// One sample as token ids.
struct TextRow {
    std::vector<int64_t> ids;
    /// For an encoder-decoder model.
    std::vector<int64_t> decoderIds;
};

/// What a model wants of tokenised text.
struct TextInputs {
    enum class Role { Ids, Mask, Types, Positions, DecoderIds, DecoderMask };
    struct Input {
        std::string name;
        std::string dtype;
        Role role = Role::Ids;
    };

    std::vector<Input> inputs;
    /// In tokens. They are equal where the file fixes the length.
    int64_t shortest = 1;
    int64_t longest = INT32_MAX;
    int64_t shortestForDecoder = 1;
    int64_t longestForDecoder = INT32_MAX;

    /// Throws Error if the model has an input that text cannot fill.
    explicit TextInputs(const Network& network);
    bool has(Role role) const;
    /// A batch, with its rows filled up on the right.
    NamedTensors tensorsFor(std::span<const TextRow* const> rows, int64_t padId) const;
};

} // namespace moduscope
