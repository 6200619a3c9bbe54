#include "model/data/table/corrected_table.h"

#include "model/base/records.h"
#include "model/base/table.h"

#include <algorithm>

namespace moduscope {
namespace {

/// A class by its name, or by its id where the name would not tell which it is.
Strings titlesOfClasses(const Dataset& data)
{
    Strings titles = data.classNames();
    std::map<std::string, int> uses;
    for (const std::string& name : titles)
        ++uses[name];
    for (size_t id = 0; id < titles.size(); ++id) {
        if (titles[id].empty() || uses[titles[id]] > 1)
            titles[id] = concat(id);
    }
    return titles;
}

/// Without the apostrophe that csvField() may have put before it, which a spreadsheet may drop.
std::string unguarded(std::string_view cell)
{
    return std::string(trimmed(cell.substr(cell.starts_with('\'') ? 1 : 0)));
}

/// It starts with a letter, so that a spreadsheet does not take it for a number.
std::string checksumOf(const Dataset& data, int64_t sample)
{
    return concat('x', std::hex, data.digests()[sample]);
}

} // namespace

void writeCorrectedTable(const Dataset& data, const std::map<int64_t, int64_t>& corrections,
                         const std::filesystem::path& place, std::ostream& stream)
{
    const Strings titles = titlesOfClasses(data);
    const auto titleOf = [&](int64_t id) {
        return id >= 0 && id < std::ssize(titles) ? csvField(titles[id]) : concat(id);
    };
    const std::string path = csvField(place.string());
    stream << "index,source,label,original_label,data,checksum\n";
    for (int64_t sample = 0; sample < data.size(); ++sample) {
        const auto found = corrections.find(sample);
        stream << concat(
            sample, ',', csvField(data.sourceOf(sample)), ',',
            titleOf(found == corrections.end() ? data.labels().at(sample) : found->second), ',',
            titleOf(data.originalLabels()[sample]), ',', path, ',', checksumOf(data, sample), '\n');
    }
}

bool looksLikeCorrectedTable(std::string_view text)
{
    // A Table would read all of it, and refuse what is no table.
    const std::string_view start = text.substr(0, 4096);
    for (const char separator : Table::separators) {
        for (RecordReader reader(start, separator); reader.next();) {
            const auto isThere = [&](const char* name) {
                return std::ranges::count(reader.fields(), loosely(name), loosely) > 0;
            };
            if (std::ranges::all_of(std::array{"index", "source", "original_label", "data"},
                                    isThere))
                return true;
        }
    }
    return false;
}

std::shared_ptr<Dataset>
openCorrectedTable(std::string_view text, const DataRequest& request,
                   const std::function<std::shared_ptr<Dataset>(const DataRequest&)>& open)
{
    Table table(text);
    table.takeHeader(table.findHeader({"original_label"}).value_or(0));
    if (table.rowCount() == 0)
        fail("it has no samples");
    const auto cellIn = [&](size_t row, const char* name) {
        const std::optional<size_t> column = table.findColumn({name});
        if (!column)
            fail("it has no column ", inQuotes(name));
        return unguarded(table.cell(row, *column));
    };
    const std::filesystem::path path = request.path.parent_path() / cellIn(0, "data");
    const std::shared_ptr<Dataset> data = inContext(path.filename().string(), [&] {
        return open({path, request.network, request.options, request.names, request.progress});
    });
    if (data->labels().empty())
        fail("its data, ", path.string(), ", has not one class for each sample");
    std::map<std::string, int64_t> ids;
    for (int64_t id = 0; const std::string& title : titlesOfClasses(*data))
        ids.emplace(unguarded(title), id++);

    const auto idOf = [&ids](const std::string& label) -> std::optional<int64_t> {
        const auto isAlike = [&](const auto& entry) {
            return lowercase(entry.first) == lowercase(label);
        };
        if (ids.contains(label))
            return ids.at(label);
        return std::ranges::count_if(ids, isAlike) == 1 ? std::ranges::find_if(ids, isAlike)->second
                                                        : wholeNumberIn(label);
    };
    std::vector<int64_t> labels(data->size(), ignoredLabel);
    for (size_t row = 0; row < table.rowCount(); ++row) {
        const int64_t sample = wholeNumberIn(cellIn(row, "index")).value_or(-1);
        const std::string source = cellIn(row, "source");
        if (sample < 0 || sample >= data->size() || unguarded(data->sourceOf(sample)) != source
            || (table.findColumn({"checksum"})
                && cellIn(row, "checksum") != checksumOf(*data, sample)))
            fail("line ", table.lineOf(row), " is of ", inQuotes(source), ", which ", path.string(),
                 " no longer has at that index");
        const std::string label = cellIn(row, "label");
        labels[sample] = data->labels()[sample];
        if (label == cellIn(row, "original_label"))
            continue;
        const std::optional<int64_t> id = idOf(label);
        if (!id || (*id < 0 && *id != ignoredLabel))
            fail("line ", table.lineOf(row), " has the label ", inQuotes(label),
                 ", which is no class of its data.", suggestion(label, data->classNames()));
        labels[sample] = *id;
    }
    data->relabel(std::move(labels), request.path);
    return data;
}

} // namespace moduscope
