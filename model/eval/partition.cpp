#include "model/eval/partition.h"

#include "model/eval/metrics/score_table.h"

#include <algorithm>
#include <cstring>
#include <iterator>
#include <type_traits>

namespace moduscope {
namespace {

class Writer {
public:
    template <typename Value> void operator()(const Value& value)
    {
        static_assert(std::is_trivially_copyable_v<Value>);
        bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
    }
    void operator()(const std::string& text)
    {
        (*this)(text.size());
        bytes += text;
    }
    template <typename Value> void operator()(const std::vector<Value>& values)
    {
        (*this)(values.size());
        for (const Value& value : values)
            (*this)(value);
    }

    std::string bytes;
};

class Reader {
public:
    explicit Reader(std::string_view bytes)
        : m_rest(bytes)
    {
    }

    template <typename Value> void operator()(Value& value)
    {
        const std::string_view bytes = take(sizeof value);
        std::memcpy(&value, bytes.data(), bytes.size());
    }
    void operator()(std::string& text) { text = take(next<size_t>()); }
    template <typename Value> void operator()(std::vector<Value>& values)
    {
        for (auto count = next<size_t>(); count > 0; --count)
            values.push_back(next<Value>());
    }
    template <typename Value> Value next()
    {
        Value value{};
        (*this)(value);
        return value;
    }

private:
    std::string_view take(size_t count)
    {
        if (count > m_rest.size())
            fail("its result is cut short");
        const std::string_view taken = m_rest.substr(0, count);
        m_rest.remove_prefix(count);
        return taken;
    }

    std::string_view m_rest;
};

/// All that is sent but the task and the scores, listed once for both directions.
template <typename Result, typename Archive> void transfer(Result& partition, Archive& archive)
{
    auto& counts = partition.counts;
    [&](auto&... members) {
        (archive(members), ...);
    }(partition.classes, partition.takesAnyClasses, partition.broken, partition.runWarnings,
      counts.predictions, counts.seconds, counts.warnings, counts.dataSize, counts.samplesDone,
      counts.ignored, counts.unreadable, counts.topFiveHits, counts.calibration, counts.hits,
      counts.wasOptimised, counts.usedCache, counts.notes);
}

/// `columns` has the scores class by class.
void addRows(ScoreTable& table, const std::vector<int32_t>& truths,
             const std::vector<std::vector<float>>& columns)
{
    std::vector<float> row(columns.size());
    for (size_t i = 0; i < truths.size(); ++i) {
        std::ranges::transform(columns, row.begin(),
                               [i](const std::vector<float>& column) { return column.at(i); });
        table.add(truths[i], row);
    }
}

std::vector<std::vector<float>> columnsOf(const ScoreTable& table)
{
    std::vector<std::vector<float>> columns;
    columns.reserve(table.classes());
    for (int64_t id = 0; id < table.classes(); ++id)
        columns.push_back(table.column(id));
    return columns;
}

template <typename Value> void extend(std::vector<Value>& values, const std::vector<Value>& more)
{
    values.insert(values.end(), more.begin(), more.end());
}

void addNew(Strings& texts, const Strings& more)
{
    std::ranges::copy_if(more, std::back_inserter(texts), [&](const std::string& text) {
        return std::ranges::count(texts, text) == 0;
    });
}

} // namespace

void PartitionResult::append(PartitionResult next)
{
    Evaluation& more = next.counts;
    if (classes == 0 && !counts.findings) {
        classes = next.classes;
        takesAnyClasses = next.takesAnyClasses;
        counts.task = more.task;
        counts.wasOptimised = more.wasOptimised;
        scores = next.scores;
    } else if (next.classes != 0) {
        if (next.classes != classes || more.task != counts.task)
            fail("the model gives ", classes, " scores for one sample, and ", next.classes,
                 " for another");
        counts.wasOptimised = counts.wasOptimised && more.wasOptimised;
        try {
            if (scores && next.scores)
                addRows(*scores, next.scores->truths(), columnsOf(*next.scores));
            else
                scores.reset();
        } catch (const Error& error) {
            addNew(counts.warnings, {concat("There are no curves, as ", error.what(), '.')});
            scores.reset();
        }
    }
    if (counts.findings && more.findings) {
        counts.findings->append(*more.findings);
    } else if (more.findings) {
        counts.task = more.task;
        counts.findings = more.findings;
    }
    broken += next.broken;
    addNew(runWarnings, next.runWarnings);
    addNew(counts.warnings, more.warnings);
    addNew(counts.notes, more.notes);
    extend(counts.predictions, more.predictions);
    extend(counts.unreadable, more.unreadable);
    extend(counts.hits, more.hits);
    counts.seconds = std::max(counts.seconds, more.seconds);
    counts.dataSize += more.dataSize;
    counts.samplesDone += more.samplesDone;
    counts.ignored += more.ignored;
    counts.usedCache = counts.usedCache || more.usedCache;
    if (more.topFiveHits)
        counts.topFiveHits = counts.topFiveHits.value_or(0) + *more.topFiveHits;
    for (size_t i = 0; i < more.calibration.bins.size(); ++i) {
        const Calibration::Bin& bin = more.calibration.bins[i];
        counts.calibration.bins[i].count += bin.count;
        counts.calibration.bins[i].hits += bin.hits;
        counts.calibration.bins[i].confidenceSum += bin.confidenceSum;
    }
}

std::string PartitionResult::toBytes() const
{
    Writer writer;
    transfer(*this, writer);
    writer(std::string(counts.task->name()));
    writer(counts.findings != nullptr);
    if (counts.findings)
        Findings::forEachList(*counts.findings,
                              [&](const char*, const auto& list) { writer(list); });
    writer(scores ? scores->stride() : int64_t{0});
    if (scores) {
        writer(scores->truths());
        writer(columnsOf(*scores));
    }
    return std::move(writer.bytes);
}

PartitionResult PartitionResult::fromBytes(std::string_view bytes)
{
    Reader reader(bytes);
    PartitionResult partition;
    transfer(partition, reader);
    partition.counts.task = &taskNamed(reader.next<std::string>());
    if (reader.next<bool>()) {
        partition.counts.findings = std::make_shared<Findings>();
        Findings::forEachList(*partition.counts.findings,
                              [&](const char*, auto& list) { reader(list); });
    }
    if (const auto stride = reader.next<int64_t>(); stride > 0) {
        const auto truths = reader.next<std::vector<int32_t>>();
        const auto columns = reader.next<std::vector<std::vector<float>>>();
        if (columns.empty() || std::ssize(columns) != partition.classes)
            fail("its scores do not fit its classes");
        partition.scores = std::make_shared<ScoreTable>(partition.classes, stride);
        addRows(*partition.scores, truths, columns);
    }
    return partition;
}

} // namespace moduscope
