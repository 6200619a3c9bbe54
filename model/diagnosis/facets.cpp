#include "model/diagnosis/facets.h"

#include "model/data/image/image_set.h"
#include "model/data/sound/sound_files.h"
#include "model/data/table/columns.h"
#include "model/runtime/lanes.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>
#include <unordered_map>

namespace moduscope {
namespace {

constexpr size_t mostPlainNumbers = 20;

/// NaN is in no range.
Facet facetOfNumbers(std::string name, const std::vector<double>& numbers)
{
    constexpr size_t ranges = 5;
    std::vector<double> sorted = numbers;
    std::erase_if(sorted, [](double value) { return std::isnan(value); });
    std::ranges::sort(sorted);
    std::set<double> starts(sorted.begin(), sorted.end());
    if (starts.size() > ranges) {
        starts.clear();
        for (size_t range = 0; range < ranges; ++range)
            starts.insert(sorted[range * sorted.size() / ranges]);
    }
    Facet facet{std::move(name)};
    for (auto start = starts.begin(); start != starts.end(); ++start) {
        const double last = std::next(start) == starts.end()
            ? sorted.back()
            : std::ranges::lower_bound(sorted, *std::next(start))[-1];
        facet.values.push_back(last == *start ? concat(last) : concat(*start, " to ", last));
    }
    for (const double value : numbers)
        facet.valueOf.push_back(
            std::isnan(value)
                ? -1
                : int32_t(std::distance(starts.begin(), starts.upper_bound(value)) - 1));
    return facet;
}

/// Whole numbers stay as they are if they `mayBeIds`, as those of a site or a patient are.
Facet facetOfColumn(const Columns& table, size_t column, bool mayBeIds)
{
    Facet facet{table.names.empty() ? table.title(column) : table.names[column]};
    std::unordered_map<std::string_view, int32_t> places;
    for (size_t row = 0; row < table.rows; ++row) {
        if (places.try_emplace(table.cell(row, column)).second)
            facet.values.emplace_back(table.cell(row, column));
    }
    const auto allAre = [&](const auto& numberOf) {
        return std::ranges::all_of(
            facet.values, [&](const std::string& text) { return text.empty() || numberOf(text); });
    };
    if (facet.values.size() > mostPlainNumbers && allAre(numberIn)
        && !(mayBeIds && allAre(wholeNumberIn)))
        return facetOfNumbers(facet.name, table.numbers(column));
    std::ranges::sort(facet.values, naturallyBefore);
    for (int32_t place = 0; const std::string& value : facet.values)
        places[value] = place++;
    for (size_t row = 0; row < table.rows; ++row)
        facet.valueOf.push_back(places[table.cell(row, column)]);
    return facet;
}

struct Measures {
    Strings names;
    std::function<std::vector<double>(int64_t sample)> of;
};

Measures measuresOf(const Dataset& data)
{
    if (const auto* images = dynamic_cast<const ImageSet*>(&data.underlying())) {
        return {{"image size", "aspect ratio", "brightness"}, [images](int64_t sample) {
                    const Image grey = toGrey(images->imageOf(sample));
                    const double sum = std::accumulate(grey.pixels.begin(), grey.pixels.end(), 0.0);
                    return std::vector{double(std::max(grey.width, grey.height)),
                                       std::round(100.0 * grey.width / grey.height) / 100,
                                       std::round(sum / double(grey.pixels.size()))};
                }};
    }
    if (const auto* sounds = dynamic_cast<const SoundFiles*>(&data))
        return {{"duration"}, [sounds](int64_t sample) {
                    return std::vector{std::round(100 * sounds->soundOf(sample).seconds()) / 100};
                }};
    if (data.kind() == Dataset::Kind::Text)
        return {{"text length"},
                [&data](int64_t sample) { return std::vector{double(data.lengthOf(sample))}; }};
    return {};
}

std::vector<Facet> measuredFacets(const Dataset& data, const Progress& progress)
{
    constexpr int64_t stretch = 64;
    const Measures measures = measuresOf(data);
    std::vector<std::vector<double>> numbers(measures.names.size(),
                                             std::vector<double>(data.size(), NAN));
    const auto measure = [&](size_t index, const std::stop_token& /*stop*/) {
        const int64_t end = std::min(data.size(), int64_t(index + 1) * stretch);
        for (int64_t sample = int64_t(index) * stretch; sample < end; ++sample) {
            try {
                for (size_t which = 0; const double value : measures.of(sample))
                    numbers[which++][sample] = value;
            } catch (const Error&) {
                continue; // a run lists it as unreadable
            }
        }
        return [&, end] { progress.advance(end, data.size()); };
    };
    runInLanes(numbers.empty() ? 0 : (data.size() + stretch - 1) / stretch, availableThreads(),
               progress.stop, measure);
    std::vector<Facet> facets;
    facets.reserve(numbers.size());
    for (const std::string& name : measures.names)
        facets.push_back(facetOfNumbers(name, numbers[facets.size()]));
    return facets;
}

/// Such as ", mostly cat and dog". Empty unless one or two named classes have over half.
std::string majorityIn(const std::map<int64_t, int64_t>& counts, const Strings& names)
{
    std::vector<std::pair<int64_t, int64_t>> ranked(counts.begin(), counts.end());
    std::ranges::stable_sort(ranked, std::greater(), &std::pair<int64_t, int64_t>::second);
    int64_t lead = 0;
    for (const auto& entry : counts)
        lead -= entry.second;
    Strings most;
    for (const auto& [id, count] : ranked) {
        if (lead > 0 || most.size() == 2 || id < 0 || id >= std::ssize(names))
            break;
        most.push_back(shortened(names[id], 30));
        lead += 2 * count;
    }
    return lead > 0 ? ", mostly " + join(most, " and ") : "";
}

} // namespace

Facet facetNamed(const Dataset& data, const std::string& name, const Progress& progress)
{
    const Columns* table = data.table();
    if (const std::optional<size_t> column = table != nullptr ? table->find({name}) : std::nullopt)
        return facetOfColumn(*table, *column, /*mayBeIds=*/true);
    Strings known = measuresOf(data).names;
    if (const auto found = std::ranges::find(known, loosely(name), loosely); found != known.end())
        return measuredFacets(data, progress).at(found - known.begin());
    if (table != nullptr)
        known.insert(known.begin(), table->names.begin(), table->names.end());
    fail(data.path().string(), ": it has no column ", inQuotes(name), " to slice by",
         known.empty() ? ", as it is no table with a header"
                       : ". There are " + abridged(known, 20));
}

std::vector<Facet> usualFacets(const Dataset& data, const Progress& progress)
{
    std::vector<Facet> facets = measuredFacets(data, progress);
    for (const size_t column : data.spareColumns()) {
        progress.throwIfCancelled();
        try {
            facets.push_back(facetOfColumn(*data.table(), column, /*mayBeIds=*/false));
        } catch (const Error&) {
            continue; // nobody has asked for this column, whose numbers are in doubt
        }
    }
    std::erase_if(facets, [&](const Facet& facet) {
        return facet.values.size() < 2 || 2 * std::ssize(facet.values) > data.size()
            || std::ranges::count(indexColumnNames(), loosely(facet.name)) > 0;
    });
    return facets;
}

Facet clusterFacet(const Embedding& embedding, const Dataset& data, const Progress& progress)
{
    Facet facet{"cluster at " + embedding.cut.title(),
                {},
                std::vector<int32_t>(embedding.samples.back() + 1, -1)};
    std::vector<std::map<int64_t, int64_t>> labelCounts;
    for (size_t row = 0; const int64_t cluster : clustersIn(embedding, progress)) {
        const int64_t sample = embedding.samples[row++];
        facet.valueOf[sample] = int32_t(cluster);
        labelCounts.resize(std::max<size_t>(labelCounts.size(), cluster + 1));
        ++labelCounts[cluster][data.labels().empty() ? ignoredLabel : data.labels()[sample]];
    }
    for (const auto& counts : labelCounts)
        facet.values.push_back(
            concat(facet.values.size() + 1, majorityIn(counts, data.classNames())));
    return facet;
}

} // namespace moduscope
