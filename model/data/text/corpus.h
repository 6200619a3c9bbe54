#pragma once

#include "model/data/labels/class_mapping.h"

namespace moduscope {

/// Text as a file has it, before it is tokenised.
struct Corpus {
    struct Sample {
        /// A text, a pair of texts, or words.
        Strings parts;
        /// Entries of `tally`: none, one, or one for each word.
        std::vector<int64_t> labels;
        int64_t line = 0;
    };

    std::vector<Sample> samples;
    LabelTally tally{LabelStyle::Tags};
    /// What was taken from where, in a sentence.
    std::string description;

    bool hasWords() const { return tally.style() == LabelStyle::Tags; }
};

} // namespace moduscope
