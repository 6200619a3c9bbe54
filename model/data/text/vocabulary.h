#pragma once

#include "model/base/text.h"

#include <optional>
#include <span>

namespace moduscope {

/// What a tokenizer's ids stand for.
struct Vocabulary {
    /// By id, the bytes that it adds to a text, with any space before them. They may be only a part
    /// of a character.
    Strings pieces;
    /// It marks the later parts of a word, and not the spaces.
    bool isWordPiece = false;
    std::optional<int64_t> mask;
    std::optional<int64_t> end;
    /// How many tokens the tokenizer takes its model to allow.
    int64_t longest = INT32_MAX;
    bool hasChatTemplate = false;
    /// The ids that frame a text and are no words, such as [CLS]. That of unknown words is not
    /// among them.
    std::vector<int64_t> special;

    /// For a label or a list, with white space made visible: "␣Paris", "↵", "##ing".
    std::string titleOf(int64_t id) const;
    /// Those of the ids below `count`.
    Strings titles(int64_t count) const;
    /// Running text, with an entry for each id. A character of several tokens is in the last one.
    Strings read(std::span<const int64_t> ids) const;
    /// Puts the tokenizer's own spelling in the place of each "[MASK]".
    std::string withOwnMask(std::string text) const;
};

} // namespace moduscope
