#include "model/project/run_file.h"

#include "model/base/files.h"
#include "model/base/json_fields.h"
#include "model/eval/metrics/score_table.h"
#include "model/eval/tasks/threshold_task.h"
#include "model/image/preprocessing_json.h"
#include "model/project/pieces.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace moduscope {
namespace {

// Records are stored as they lie in memory, so a change to one needs a new version of projects.
static_assert(std::endian::native == std::endian::little);
/// That of a Prediction ends before its loss and its margin, which not all runs have.
using PredictionRecord = std::array<char, 40>;
static_assert(offsetof(Prediction, loss) == sizeof(PredictionRecord)
              && offsetof(Prediction, confidence) == 24);
static_assert(sizeof(TagScore) == 16 && sizeof(Object) == 56);

const Strings sourceNames = {"options", "file", "measured", "assumed"};
/// Sums of counts then cannot overflow.
constexpr int64_t mostThings = int64_t{1} << 48;

constexpr std::array optionalFigures = {std::pair{"losses", &Prediction::loss},
                                        std::pair{"margins", &Prediction::margin}};

/// That of all predictions, or 0 if none has this figure.
size_t countOf(const Evaluation& run, float Prediction::*figure)
{
    const auto isKnown = [](float value) { return !std::isnan(value); };
    return std::ranges::any_of(run.predictions, isKnown, figure) ? run.predictions.size() : 0;
}

template <typename Value> std::string bytesOf(std::span<const Value> values)
{
    return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

/// Null without findings.
OrderedJson findingsHeaderOf(const Evaluation& run)
{
    if (!run.findings)
        return {};
    OrderedJson json = {{"classes", run.findings->classes},
                        {"names", run.findings->names},
                        {"threshold", orNull(run.thresholds.confidence)},
                        {"iou", orNull(run.thresholds.overlap)}};
    Findings::forEachList(*run.findings,
                          [&](const char* key, const auto& list) { json[key] = list.size(); });
    return json;
}

OrderedJson headerOf(const Evaluation& run)
{
    OrderedJson bins = OrderedJson::array();
    for (const auto& [count, hits, sum] : run.calibration.bins)
        bins.push_back({{"count", count}, {"hits", hits}, {"confidence_sum", sum}});
    const ScoreTable* scores = run.scores.get();
    return {{"task", run.task->name()},
            {"unit", run.task->unit()},
            {"predictions", run.findings ? 0 : run.predictions.size()},
            {"findings", findingsHeaderOf(run)},
            {"losses", countOf(run, &Prediction::loss)},
            {"margins", countOf(run, &Prediction::margin)},
            {"pixel_hits", run.hits.size()},
            {"score_rows", scores != nullptr ? scores->truths().size() : 0},
            {"score_classes", scores != nullptr ? scores->classes() : 0},
            {"score_stride", scores != nullptr ? scores->stride() : 0},
            {"names", run.matrix.names},
            {"device", run.run.device.name},
            {"precision", precisionName(run.run.precision)},
            {"seconds", run.seconds},
            {"data_size", run.dataSize},
            {"samples_done", run.samplesDone},
            {"chosen", orNull(run.chosen)},
            {"ignored", run.ignored},
            {"truncated_words", run.truncatedWords},
            {"top_five_hits", orNull(run.topFiveHits)},
            {"calibration", bins},
            {"used_plan", run.wasOptimised},
            {"used_cache", run.usedCache},
            {"imported", run.isImported},
            {"warnings", run.warnings},
            {"notes", run.notes},
            {"unreadable", run.unreadable},
            {"sources", run.sources},
            {"trained_on", run.trainedOn},
            {"model_class_names", run.modelClassNames},
            {"preprocessing", run.preprocessing ? storedForm(*run.preprocessing) : OrderedJson()},
            {"preprocessing_source",
             sourceNames[size_t(run.preprocessing.value_or(Preprocessing()).source)]}};
}

/// Runs that were stored before there were tasks have only the unit.
const Task& taskOf(const OrderedJson& header)
{
    if (header.contains("task"))
        return taskNamed(field<std::string>(header, "task"));
    const Strings names = {"classification", "tokens", "segmentation"};
    return taskNamed(names[choiceField<size_t>(header, "unit", {"sample", "token", "pixel"})]);
}

Evaluation evaluationFrom(const OrderedJson& header)
{
    Evaluation run{.run = {{field<std::string>(header, "device")},
                           precisionNamed(field<std::string>(header, "precision"))},
                   .seconds = field<double>(header, "seconds"),
                   .warnings = field<Strings>(header, "warnings"),
                   .task = &taskOf(header),
                   .dataSize = countField(header, "data_size", mostThings),
                   .samplesDone = countField(header, "samples_done", mostThings),
                   .chosen = optionalCount(header, "chosen", mostThings),
                   .ignored = countField(header, "ignored", mostThings),
                   .truncatedWords = countField(header, "truncated_words", mostThings),
                   .unreadable = field<Strings>(header, "unreadable"),
                   .topFiveHits = optionalCount(header, "top_five_hits", mostThings),
                   .wasOptimised = field<bool>(header, "used_plan"),
                   .usedCache = field<bool>(header, "used_cache"),
                   .notes = field<Strings>(header, "notes"),
                   .isImported = field<bool>(header, "imported"),
                   .sources = field<Strings>(header, "sources")};
    run.trainedOn = countField(header, "trained_on", mostThings);
    run.modelClassNames = field<Strings>(header, "model_class_names");
    if (const auto steps = field<OrderedJson>(header, "preprocessing"); !steps.is_null()) {
        run.preprocessing = preprocessingFrom(steps);
        run.preprocessing->channels = run.preprocessing->mean.size() == 1 ? 1 : 3;
        run.preprocessing->source =
            choiceField<Preprocessing::Source>(header, "preprocessing_source", sourceNames);
    }
    const auto bins = field<std::vector<OrderedJson>>(header, "calibration");
    if (bins.size() != run.calibration.bins.size())
        fail("'calibration' must have ", run.calibration.bins.size(), " bins");
    std::ranges::transform(bins, run.calibration.bins.begin(), [](const OrderedJson& bin) {
        return Calibration::Bin{countField(bin, "count", mostThings),
                                countField(bin, "hits", mostThings),
                                field<double>(bin, "confidence_sum")};
    });
    return run;
}

/// Allocates nothing that the bytes which are left could not fill.
struct Reader {
    const std::function<void(std::span<char>)>& read;
    uint64_t left;

    template <typename Value> std::vector<Value> take(uint64_t count)
    {
        if (count > left / sizeof(Value))
            fail("it is shorter than its header says");
        std::vector<Value> values(count);
        if (count > 0)
            read({reinterpret_cast<char*>(values.data()), count * sizeof(Value)});
        left -= count * sizeof(Value);
        return values;
    }
};

std::shared_ptr<const ScoreTable> readScores(const OrderedJson& header, Reader& reader,
                                             const Progress& progress)
{
    const int64_t classes = countField(header, "score_classes", ScoreTable::mostValues);
    if (classes == 0)
        return nullptr;
    const int64_t stride = std::max<int64_t>(1, countField(header, "score_stride", mostThings));
    auto table = std::make_shared<ScoreTable>(classes, stride);
    for (const int32_t truth : reader.take<int32_t>(countField(header, "score_rows"))) {
        progress.throwIfCancelled();
        table->add(truth, reader.take<float>(classes));
    }
    return table;
}

/// What judging takes for granted.
void checkFindings(const Findings& findings, int64_t dataSize)
{
    const auto ascendBelow = [](const std::vector<int64_t>& ids, int64_t end) {
        return !ids.empty() && ids.front() >= 0 && ids.back() < end
            && std::ranges::adjacent_find(ids, std::greater_equal()) == ids.end();
    };
    const auto isKnown = [&](const auto& one) {
        return std::ranges::binary_search(findings.samples, one.sample)
            && std::ranges::binary_search(findings.classes, one.classId);
    };
    const auto isTag = [&](const TagScore& tag) {
        return isKnown(tag) && !std::isnan(tag.probability) && (tag.isTrue == 0 || tag.isTrue == 1);
    };
    const auto isObject = [&](const Object& one) { return isKnown(one) && !std::isnan(one.score); };
    if (!ascendBelow(findings.samples, dataSize) || !ascendBelow(findings.classes, INT32_MAX)
        || findings.names.size() != findings.classes.size()
        || !std::ranges::all_of(findings.tags, isTag)
        || !std::ranges::all_of(findings.truths, isObject)
        || !std::ranges::all_of(findings.found, isObject))
        fail("it has a finding that is out of range or out of order");
}

void readFindings(const OrderedJson& header, Reader& reader, Evaluation& run)
{
    run.findings = std::make_shared<Findings>(
        Findings{.classes = field<std::vector<int64_t>>(header, "classes"),
                 .names = field<Strings>(header, "names")});
    Findings::forEachList(*run.findings,
                          [&]<typename Value>(const char* key, std::vector<Value>& list) {
                              list = reader.take<Value>(countField(header, key));
                          });
    checkFindings(*run.findings, run.dataSize);
    if (!run.sources.empty() && std::ssize(run.sources) != run.dataSize)
        fail("it has not one source for each sample");
    run.thresholds = {field<double>(header, "threshold"), field<double>(header, "iou")};
    thresholdTaskOf(run).conclude(run);
}

/// What the review takes for granted.
void checkPredictions(const Evaluation& run)
{
    int64_t sample = 0;
    int64_t total = 0;
    for (const Prediction& prediction : run.predictions) {
        // A table of predictions may list a cell that has no pixels.
        const bool countFits =
            run.task->groupsPredictions() ? prediction.count >= 0 : prediction.count == 1;
        if (prediction.sample < sample || prediction.sample >= run.dataSize
            || prediction.position < 0 || prediction.lastPosition < prediction.position
            || !countFits)
            fail("it has a prediction that is out of range or out of order");
        sample = prediction.sample;
        total += prediction.count;
    }
    if (run.predictions.empty())
        fail("it has no predictions");
    if (!run.sources.empty() && run.sources.size() != run.predictions.size())
        fail("it has not one source for each prediction");
    if (!run.hits.empty() && std::ssize(run.hits) != total)
        fail("it has not one hit for each pixel");
}

} // namespace

Pieces piecesOfRun(std::shared_ptr<const Evaluation> evaluation)
{
    return [run = std::move(evaluation), block = int64_t{-1}]() mutable {
        if (const int64_t index = block++; index >= 0)
            return run->scores ? bytesOf<float>(run->scores->rowsOfBlock(index)) : std::string();
        const std::string header = jsonText(headerOf(*run));
        std::vector<uint8_t> hits((run->hits.size() + 7) / 8);
        for (size_t pixel = 0; pixel < run->hits.size(); ++pixel)
            hits[pixel / 8] |= uint8_t(run->hits[pixel]) << pixel % 8;
        std::string records;
        std::vector<float> figures;

        if (run->findings)
            Findings::forEachList(*run->findings,
                                  [&]<typename Value>(const char*, const std::vector<Value>& list) {
                                      records += bytesOf<Value>(list);
                                  });
        for (const Prediction& prediction :
             std::span(run->predictions).first(run->findings ? 0 : run->predictions.size())) {
            records.append(reinterpret_cast<const char*>(&prediction), sizeof(PredictionRecord));
        }
        for (const auto& [key, figure] : optionalFigures)
            std::ranges::transform(std::span(run->predictions).first(countOf(*run, figure)),
                                   std::back_inserter(figures), figure);
        return bytesOf<uint64_t>(std::array{uint64_t(header.size())}) + header + records
            + bytesOf<float>(figures) + bytesOf<uint8_t>(hits)
            + (run->scores ? bytesOf<int32_t>(run->scores->truths()) : std::string());
    };
}

Evaluation parseRun(const std::function<void(std::span<char>)>& read, uint64_t size,
                    const Progress& progress)
{
    Reader reader{read, size};
    const std::vector<char> text = reader.take<char>(reader.take<uint64_t>(1).front());
    const OrderedJson header = parseJson({text.data(), text.size()});
    Evaluation run = evaluationFrom(header);
    if (dynamic_cast<const ThresholdTask*>(run.task) != nullptr) {
        readFindings(field<OrderedJson>(header, "findings"), reader, run);
        return run;
    }
    for (const PredictionRecord& record :
         reader.take<PredictionRecord>(countField(header, "predictions")))
        std::ranges::copy(record, reinterpret_cast<char*>(&run.predictions.emplace_back()));
    for (const auto& [key, figure] : optionalFigures) {
        const std::vector<float> values = reader.take<float>(countField(header, key));
        for (size_t index = 0; index < std::min(values.size(), run.predictions.size()); ++index)
            run.predictions[index].*figure = values[index];
    }
    const int64_t pixels = countField(header, "pixel_hits", mostThings);
    const std::vector<uint8_t> hits = reader.take<uint8_t>((pixels + 7) / 8);
    for (int64_t pixel = 0; pixel < pixels; ++pixel)
        run.hits.push_back((hits[pixel / 8] >> pixel % 8 & 1) != 0);
    run.scores = readScores(header, reader, progress);
    if (reader.left > 0)
        fail("it is longer than its header says");
    checkPredictions(run);

    run.matrix = countPredictions(run.predictions, {});
    run.matrix.names = field<Strings>(header, "names");
    if (!run.matrix.names.empty() && run.matrix.names.size() != run.matrix.size())
        fail("it has not one name for each class");
    run.task->sumUp(run);
    return run;
}

void saveRun(const std::shared_ptr<const Evaluation>& evaluation, const std::filesystem::path& path,
             const Progress& progress)
{
    inContext(path.string(),
              [&] { savePieces(cancellable(piecesOfRun(evaluation), progress), path); });
}

Evaluation loadRun(const std::filesystem::path& path, const Progress& progress)
{
    return inContext(path.string(), [&] {
        std::ifstream file = openForReading(path);
        const auto read = [&file](std::span<char> buffer) {
            if (!file.read(buffer.data(), std::ssize(buffer)))
                fail("it cannot be read to its end");
        };
        return parseRun(read, std::filesystem::file_size(path), progress);
    });
}

} // namespace moduscope
