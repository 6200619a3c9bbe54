#pragma once

#include "model/data/dataset.h"

#include <functional>
#include <map>
#include <ostream>

namespace moduscope {

// A table of corrections names other data, and gives each of its samples a label. So it serves
// folders, tables and arrays alike, and that data stays as it is.

/// `corrections` has class ids by sample. The table looks for the original data at `place`, which
/// is absolute or starts from its own folder.
void writeCorrectedTable(const Dataset& data, const std::map<int64_t, int64_t>& corrections,
                         const std::filesystem::path& place, std::ostream& stream);

/// By its header.
bool looksLikeCorrectedTable(std::string_view text);

/// `open` opens the data that it names. Samples that have no row are left out. Throws Error, naming
/// the line, where the two no longer go together.
std::shared_ptr<Dataset>
openCorrectedTable(std::string_view text, const DataRequest& request,
                   const std::function<std::shared_ptr<Dataset>(const DataRequest&)>& open);

} // namespace moduscope
