#pragma once

#include "model/data/text/corpus.h"

namespace moduscope {

/// Tokenises the text. Where words have labels, the first token of each gets its word's.
std::shared_ptr<Dataset> openCorpus(Corpus corpus, const DataRequest& request);

} // namespace moduscope
