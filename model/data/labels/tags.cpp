#include "model/data/labels/tags.h"

#include "model/base/checksum.h"
#include "model/base/table.h"
#include "model/data/labels/class_mapping.h"
#include "model/inspect/classifier.h"

#include <numeric>
#include <set>

namespace moduscope {
namespace {

/// Without other names, the columns are the model's classes in their order.
ClassMapping mapTags(const TagTable& table, const DataRequest& request, int64_t classes)
{
    Strings headers;
    for (const LabelTally::Entry& entry : table.tally.entries())
        headers.push_back(entry.label);
    if (!table.areColumns || !request.names.isEmpty() || !request.options.labelMap.isEmpty()
        || std::ranges::all_of(headers,
                               [](const auto& name) { return wholeNumberIn(name).has_value(); }))
        return mapLabels(table.tally, request);
    const ClassNames names(headers);
    ClassMapping mapping = mapLabels(table.tally, KnownClasses{names, {}, classes});
    mapping.order = {.isGuessed = true, .classes = std::ssize(headers)};
    return mapping;
}

} // namespace

TagTable TagTable::ofColumns(const Strings& names, size_t rows,
                             const std::function<bool(size_t, size_t)>& has)
{
    TagTable table{.rows = std::vector<std::vector<int64_t>>(rows), .areColumns = true};
    for (size_t column = 0; column < names.size(); ++column) {
        const int64_t entry = table.tally.add(names[column], 1, 0);
        if (entry != int64_t(column))
            fail("several columns are named ", inQuotes(names[column]));
        for (size_t row = 0; row < rows; ++row) {
            if (has(row, column)) {
                table.rows[row].push_back(entry);
                table.tally.addMore(entry, 1);
            }
        }
    }
    return table;
}

TagTable TagTable::ofMultiHot(size_t columns, size_t rows,
                              const std::function<bool(size_t, size_t)>& has)
{
    Strings ids;
    while (ids.size() < columns)
        ids.push_back(concat(ids.size()));
    TagTable table = ofColumns(ids, rows, has);
    LabelTally byId(LabelStyle::Ids);
    for (const LabelTally::Entry& entry : table.tally.entries())
        byId.add(entry.label, 0, entry.count);
    table.tally = std::move(byId);
    return table;
}

bool asksForTags(const DataRequest& request)
{
    const std::string& task = request.options.task;
    return (task.empty() ? request.network.origin().task : task) == multiLabelName;
}

bool allowsTags(const DataRequest& request)
{
    return request.options.task.empty() || request.options.task == multiLabelName;
}

std::span<const int8_t> Dataset::tagsOf(int64_t sample) const
{
    const size_t width = m_tags.size() / size();
    return std::span(m_tags).subspan(sample * width, width);
}

void Dataset::adoptTags(const TagTable& table, const DataRequest& request)
{
    const int64_t classes = likelyClassCount(request.network);
    const ClassMapping mapping = mapTags(table, request, classes);
    m_labels.clear();
    addRemarks({}, table.warnings);
    if (!asksForTags(request)
        && std::ranges::all_of(table.rows, [](const auto& row) { return row.size() == 1; })) {
        for (const std::vector<int64_t>& row : table.rows)
            m_labels.push_back(row.front());
        adopt(mapping);
        return;
    }
    adopt(mapping);
    std::set<int64_t> ids(mapping.ids.begin(), mapping.ids.end());
    ids.erase(ignoredLabel);
    if (table.areColumns)
        m_judgedClasses.assign(ids.begin(), ids.end());
    std::vector<std::vector<int64_t>> rows = table.rows;
    for (std::vector<int64_t>& row : rows) {
        for (int64_t& entry : row)
            entry = mapping.ids[entry];
    }
    const int64_t needed = ids.empty() ? 1 : *ids.rbegin() + 1;
    const int64_t width = classes > 0 ? classes : std::max(needed, std::ssize(m_classNames));
    Strings tags;
    for (const MappedLabel& tag : m_mapping)
        tags.push_back(inQuotes(tag.label));
    if (needed > width && m_obstacle.empty())
        m_obstacle = concat("its tags need ", needed, " classes, but the model has only ", width,
                            ". They are ", abridged(tags, 20),
                            ". To leave a tag out, map it to -100 with --label-map");
    setTags(rows, width);
}

void Dataset::takeLabelsAsTags(int64_t classes)
{
    std::vector<std::vector<int64_t>> rows;
    for (const int64_t label : std::exchange(m_labels, {})) {
        if (label >= classes && m_obstacle.empty())
            m_obstacle = concat("it has the label ", label, ", but the model has only ", classes,
                                " classes");
        rows.push_back({label});
    }
    setTags(rows, classes);
    for (size_t sample = 0; sample < rows.size(); ++sample) {
        if (rows[sample].front() == ignoredLabel)
            std::fill_n(&m_tags[sample * classes], classes, ignoredLabel);
    }
}

void Dataset::setTags(const std::vector<std::vector<int64_t>>& classes, int64_t width)
{
    // A run keeps a score for each.
    constexpr int64_t mostScores = int64_t{1} << 28;
    if (width > mostScores / size())
        fail(counted(size(), "sample"), " with ", groupedDigits(width),
             " possible tags each are too many to keep their scores; evaluate a part of them");
    if (!m_mergedClasses.empty() && m_obstacle.empty())
        m_obstacle = "the label map merges some of the model's classes, which tags do not allow";
    std::erase_if(m_judgedClasses, [&](int64_t id) { return id >= width; });
    if (m_judgedClasses.empty()) {
        m_judgedClasses.resize(width);
        std::iota(m_judgedClasses.begin(), m_judgedClasses.end(), 0);
    }
    m_tags.assign(classes.size() * width, ignoredLabel);
    for (size_t sample = 0; sample < classes.size(); ++sample) {
        for (const int64_t id : m_judgedClasses)
            m_tags[sample * width + id] = int8_t(std::ranges::count(classes[sample], id) > 0);
    }
    m_taskName = multiLabelName;
    m_setsDigest =
        Checksum().add({reinterpret_cast<const char*>(m_tags.data()), m_tags.size()}).text();
}

} // namespace moduscope
