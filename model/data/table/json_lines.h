#pragma once

#include "model/data/table/columns.h"
#include "model/data/text/corpus.h"

#include <variant>

namespace moduscope {

bool looksLikeJsonLines(std::string_view text, const std::filesystem::path& path);

/// With the keys as its first row.
Table tableOfJsonLines(std::string_view text);

/// Reads an object a line, or one list of objects. Lists of words and of their tags make a
/// corpus. Other keys become columns.
std::variant<Corpus, Columns> readJsonLines(std::string_view text, const DataRequest& request);

} // namespace moduscope
