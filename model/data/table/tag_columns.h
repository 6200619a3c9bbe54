#pragma once

#include "model/data/labels/tags.h"
#include "model/data/table/columns.h"

namespace moduscope {

/// Those of `candidates` that each say whether a sample has one tag. Empty if the table is not of
/// that kind. `features` is how many numbers the model takes for a sample, or 0.
std::vector<size_t> findTagColumns(const Columns& columns, std::vector<size_t> candidates,
                                   int64_t features, const DataRequest& request);
TagTable tagsInColumns(const Columns& columns, const std::vector<size_t>& chosen);

/// The lists in one column, such as "cat dog" or "['cat', 'dog']". Nothing if each cell is one
/// class. Throws Error, as a question, if they could be either.
std::optional<TagTable> tagsListedIn(const Columns& columns, size_t column,
                                     const DataRequest& request);

/// The tags of a list that has a row for each tag of a file. `columns` is then left with the first
/// row of each file. Nothing for any other list. Throws Error, as a question, unless tags are asked
/// for.
std::optional<TagTable> tagsInRows(Columns& columns, size_t files, size_t labels,
                                   const DataRequest& request);

} // namespace moduscope
