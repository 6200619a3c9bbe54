#pragma once

#include "model/data/dataset.h"

namespace moduscope {

/// Whether the model or the options speak of a tokenizer.
bool takesText(const DataRequest& request);

/// What a model wants of tokenised text.
struct TextInputs {
    enum class Role { Ids, Mask, Types, Positions };
    struct Input {
        std::string name;
        std::string dtype;
        Role role = Role::Ids;
    };

    std::vector<Input> inputs;
    /// In tokens. They are equal where the file fixes the length.
    int64_t shortest = 1;
    int64_t longest = INT32_MAX;

    /// Throws Error if the model has an input that text cannot fill.
    explicit TextInputs(const Network& network);
    bool has(Role role) const;
};

} // namespace moduscope
