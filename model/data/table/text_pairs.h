#pragma once

#include "model/data/table/columns.h"
#include "model/data/text/corpus.h"
#include "model/inspect/language_kind.h"

namespace moduscope {

/// The texts of a table for a language model, each with its answer if it has one. Throws Error,
/// with the option that settles it, where the columns are unclear.
Corpus textPairsIn(const Columns& columns, LanguageKind kind, const DataOptions& options);

} // namespace moduscope
