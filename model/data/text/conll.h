#pragma once

#include "model/data/text/corpus.h"

namespace moduscope {

/// Whether it has a word and its tags on each line, going by its name or else its content.
bool looksLikeConll(std::string_view text, const DataRequest& request);

/// Empty lines end sentences. The word is the first column and the tag the last, unless the
/// options say otherwise or the file is CoNLL-U.
Corpus readConll(std::string_view text, const DataOptions& options);

} // namespace moduscope
