#include "model/eval/imported/prediction_files.h"

#include "model/base/files.h"
#include "model/base/table.h"
#include "model/data/boxes/coco.h"
#include "model/data/dataset.h"
#include "model/data/table/json_lines.h"
#include "model/eval/imported/imported_findings.h"
#include "model/eval/imported/predicted_labels.h"
#include "model/eval/tally.h"
#include "model/formats/arrays/numpy.h"
#include "model/import/packed_table.h"

#include <ATen/core/Tensor.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <numeric>

namespace moduscope {
namespace {

namespace fs = std::filesystem;

/// Earlier names win.
const std::array<Strings, 2> sideColumns = {
    Strings{"true", "y_true", "true label", "true class", "ground truth", "truth", "actual", "gold",
            "label", "target", "labels", "targets"},
    Strings{"predicted", "y_pred", "predicted label", "predicted class", "prediction", "pred",
            "pred label", "predictions", "preds", "y_hat"}};

/// `rows` have all but their labels. `sources` may be empty.
void fill(Evaluation& result, const LabelIds& ids, std::vector<Prediction> rows,
          const Strings& sources)
{
    std::ranges::copy(ids.warnings, std::back_inserter(result.warnings));
    for (size_t i = 0; i < rows.size(); ++i) {
        Prediction& row = rows[i];
        row.truth = ids.sides[0][i];
        row.predicted = ids.sides[1][i];
        if (row.truth == ignoredLabel) {
            result.ignored += row.count;
            continue;
        }
        if (!result.task->groupsPredictions())
            result.calibration.add(row.confidence, row.isRight());
        result.predictions.push_back(row);
        if (!sources.empty())
            result.sources.push_back(sources[i]);
    }
    if (result.predictions.empty())
        fail(rows.empty() ? "it has no predictions"
                          : "every true label is -100, so nothing counts");
    result.dataSize = result.samplesDone = rows.back().sample + 1;
    result.sumUp(ids.names);
}

Table loadTable(const fs::path& path)
{
    const std::string text = readTableText(path);
    return looksLikeJsonLines(text, path) ? tableOfJsonLines(text) : Table(text);
}

Strings textsOf(const Table& table, std::optional<size_t> column)
{
    Strings texts;
    for (size_t row = 0; column && row < table.rowCount(); ++row)
        texts.emplace_back(table.cell(row, *column));
    return texts;
}

/// An optional column's whole numbers. Empty unless all are such, and none is negative.
std::vector<int64_t> countsIn(const Table& table, const Strings& names)
{
    std::vector<int64_t> values;
    for (const std::string& text : textsOf(table, table.findColumn(names))) {
        values.push_back(wholeNumberIn(text).value_or(-1));
        if (values.back() < 0 || values.back() > INT32_MAX)
            return {};
    }
    return values;
}

/// What the optional columns say. An index that repeats groups the tokens of a sentence.
std::vector<Prediction> rowsOf(const Table& table, Evaluation& result)
{
    std::vector<int64_t> samples = countsIn(table, {"index", "sentence", "sentence id"});
    if (!std::ranges::is_sorted(samples))
        samples.clear();
    const std::vector<int64_t> pixels = samples.empty() ? samples : countsIn(table, {"pixels"});
    if (!pixels.empty())
        result.task = &segmentation();
    else if (std::ranges::adjacent_find(samples) != samples.end())
        result.task = &tokenClassification();

    Strings confidences = textsOf(table, table.findColumn({"confidence"}));
    std::vector<Prediction> rows(table.rowCount());
    for (size_t i = 0; i < rows.size(); ++i) {
        Prediction& row = rows[i];
        row.sample = samples.empty() ? int64_t(i) : samples[i];
        row.count = pixels.empty() ? 1 : int32_t(pixels[i]);
        if (i > 0 && rows[i - 1].sample == row.sample)
            row.position = row.lastPosition = rows[i - 1].position + 1;
        row.confidence = confidences.empty() ? NAN : float(numberIn(confidences[i]).value_or(NAN));
    }
    if (std::ranges::any_of(
            rows, [](const Prediction& row) { return row.confidence < 0 || row.confidence > 1; })) {
        result.warnings.emplace_back("The confidences are not all within 0..1, and are not used.");
        for (Prediction& row : rows)
            row.confidence = NAN;
    }
    return rows;
}

/// Takes the header, and returns the true and the predicted column.
std::array<size_t, 2> findSides(Table& table, Strings& notes)
{
    Strings first;
    for (size_t column = 0; column < table.columnCount(); ++column)
        first.push_back(inQuotes(shortened(table.cell(0, column), 30)));
    if (const std::optional<size_t> header = table.findHeader(sideColumns[1]))
        table.takeHeader(*header);
    std::array<size_t, 2> columns{};
    for (size_t side = 0; side < 2; ++side) {
        const std::optional<size_t> column = table.findColumn(sideColumns[side]);
        if (!column) {
            fail("it needs a header that names the true labels (true, label, target or y_true) and "
                 "the predicted ones (predicted, "
                 "prediction, pred or y_pred), but its first row has ",
                 abridged(first, 8));
        }
        columns[side] = *column;
        for (const std::string& name : sideColumns[side]) {
            if (const auto other = table.findColumn({name}); other && other != column)
                notes.push_back(concat("The column ", inQuotes(table.header()[*column]),
                                       " is used, and not ", inQuotes(table.header()[*other]),
                                       '.'));
        }
    }
    return columns;
}

/// A row of units under the header, or of totals at the end, would pass for a sample.
void refuseStrayRows(const Table& table, const std::array<size_t, 2>& sides)
{
    const auto isOnlyIn = [&](size_t row, size_t column) {
        for (size_t other = 0; other < table.rowCount(); ++other) {
            if (other != row && table.cell(other, column) == table.cell(row, column))
                return false;
        }
        return true;
    };
    if (table.rowCount() < 3)
        return;
    const auto isUnit = [&](size_t column) {
        const std::string_view text = table.cell(0, column);
        // Among other signs, a sign is a class.
        const bool isLoneSign = loosely(text).empty() && !loosely(table.cell(1, column)).empty();
        return !text.empty() && (isLoneSign || text.front() == '(' || text.front() == '[')
            && isOnlyIn(0, column);
    };
    if (std::ranges::all_of(sides, isUnit))
        fail("line ", table.lineOf(0), " looks like a row of units, not a sample; remove it");
    const size_t last = table.rowCount() - 1;
    const std::string word = loosely(table.cell(last, 0));
    if ((word == "total" || word == "totals" || word == "sum" || word == "average")
        && isOnlyIn(last, 0))
        fail("line ", table.lineOf(last), " looks like a row of totals, not a sample; remove it");
}

Evaluation readTable(const PredictionFiles& files, const ClassNames& names)
{
    if (looksLikeNpy(readStart(files.path, 16)))
        fail("an .npy file holds only one side; give that of the true labels, then that of the "
             "predictions");
    if (cocoContentOf(files.path) != CocoContent::None)
        fail("it is COCO JSON, of which both the results and the annotations are needed. Give the "
             "results, and the annotations with --truth");
    Evaluation result;
    Table table = loadTable(files.path);
    const auto [truth, predicted] = findSides(table, result.notes);
    refuseStrayRows(table, {truth, predicted});
    const LabelColumns columns{{textsOf(table, truth), textsOf(table, predicted)},
                               [&](size_t row) { return table.lineOf(row); }};
    std::vector<Prediction> rows = rowsOf(table, result);
    fill(result, resolveLabels(columns, names, files.labelMap), std::move(rows),
         textsOf(table,
                 table.findColumn({"source", "path", "file", "file name", "image", "text", "word",
                                   "token", "id"})));
    return result;
}

/// A vector of ids, or a row of scores for each sample.
at::Tensor readArray(const fs::path& path)
{
    return inContext(path.string(), [&] {
        if (!looksLikeNpy(readStart(path, 16)))
            fail("of two files, both must be .npy arrays");
        const TensorFile file = openNpy(path);
        if (file.tensors.empty())
            fail("it holds text or objects, not class ids; save names as a CSV file");
        const at::Tensor values = file.tensors.front().readAll().torch();
        if (values.dim() < 1 || values.dim() > 2 || values.numel() == 0)
            fail("expected a class id or a row of scores for each sample, not the shape ",
                 shapeText(values.sizes().vec()));
        return values.dim() == 2 ? values.squeeze(1) : values;
    });
}

Strings idTexts(const at::Tensor& array)
{
    const at::Tensor ids =
        (array.dim() == 2 ? array.to(at::kFloat).argmax(1) : array).to(at::kDouble).contiguous();
    Strings texts;
    for (const double id : std::span(ids.const_data_ptr<double>(), ids.numel()))
        texts.push_back(id == std::floor(id) && std::abs(id) < 1e15 ? std::to_string(int64_t(id))
                                                                    : realText(id));
    return texts;
}

/// There is no graph to tell, so all the values do: no model's logits all lie between 0 and 1.
ScoreKind kindOf(const at::Tensor& scores)
{
    constexpr double rounding = 0.01;
    const at::Tensor values = scores.to(at::kFloat).nan_to_num(0.5);
    const bool areWithinUnit =
        values.min().item<double>() >= 0 && values.max().item<double>() <= 1 + rounding;
    return areWithinUnit ? ScoreKind::Probabilities : ScoreKind::Logits;
}

Evaluation judgeScores(const at::Tensor& scores, ScoreKind kind, const std::vector<int64_t>& truths,
                       const Strings& names)
{
    constexpr int64_t step = 1024;
    Tally tally(
        {names, {}, std::ssize(truths), true, [](int64_t row) { return concat("row ", row); }});
    const at::Tensor labels = Tensor::fromIntegers(truths).torch().unsqueeze(1);
    for (int64_t first = 0; first < scores.size(0); first += step) {
        std::vector<int64_t> samples(std::min(step, scores.size(0) - first));
        std::iota(samples.begin(), samples.end(), first);
        tally.add(samples,
                  {&classification(),
                   Tensor(scores.slice(0, first, first + step).to(at::kFloat).unsqueeze(1)),
                   Tensor(labels.slice(0, first, first + step)), kind});
    }
    return tally.finish();
}

Evaluation readArrays(const PredictionFiles& files, const ClassNames& names)
{
    const at::Tensor truth = readArray(files.path);
    at::Tensor predicted = readArray(files.predicted);
    return inContext(concat(files.path.string(), " and ", files.predicted.string()), [&] {
        if (truth.size(0) != predicted.size(0))
            fail("one has ", counted(truth.size(0), "row"), " and the other ",
                 groupedDigits(predicted.size(0)));
        if (truth.dim() == 2 && truth.sizes() == predicted.sizes()
            && truth.eq(0).logical_or(truth.eq(1)).all().item<bool>()
            && (files.task == multiLabel().name() || !truth.ne(0).sum(1).eq(1).all().item<bool>()))
            return judgeTagScores(Tensor(truth), Tensor(predicted),
                                  files.scores.value_or(kindOf(predicted)), names, files);
        if (truth.dim() == 2 && !truth.ne(0).sum(1).eq(1).all().item<bool>())
            fail("the first holds scores, but the true labels must come first");
        const bool areScores = predicted.dim() == 2 || files.scores
            || (predicted.is_floating_point() && !predicted.floor().equal(predicted)
                && truth.dim() == 1 && truth.max().item<double>() <= 1);
        const ScoreKind kind =
            files.scores.value_or(areScores ? kindOf(predicted) : ScoreKind::Logits);
        if (areScores)
            predicted = ScoreReading(kind)
                            .forEachClass(Tensor(predicted.reshape({predicted.size(0), -1})),
                                          truth.max().item<int64_t>() + 1)
                            .torch();
        const LabelColumns columns{{idTexts(truth), idTexts(predicted)},
                                   [](size_t row) { return int64_t(row); },
                                   /*areIds=*/true};
        const LabelIds ids = resolveLabels(columns, names, files.labelMap);
        if (predicted.dim() == 2 && files.labelMap.isEmpty())
            return judgeScores(predicted, kind, ids.sides[0], ids.names);
        std::vector<Prediction> rows(truth.size(0), {.confidence = NAN});
        for (size_t i = 0; i < rows.size(); ++i)
            rows[i].sample = int64_t(i);
        Evaluation result;
        fill(result, ids, std::move(rows), {});
        return result;
    });
}

} // namespace

bool looksLikePredictions(const fs::path& path)
{
    try {
        Table table = loadTable(path);
        Strings notes;
        findSides(table, notes);
        return true;
    } catch (const std::exception&) {
        return false;
    }
}

Evaluation readPredictions(const PredictionFiles& files, const Progress& progress)
{
    const auto start = std::chrono::steady_clock::now();
    const ClassNames names =
        files.labels.empty() ? ClassNames() : ClassNames::load(files.labels, readTableText);
    Evaluation result;
    if (files.predicted.empty())
        result = inContext(files.path.string(), [&] { return readTable(files, names); });
    else if (cocoContentOf(files.path) != CocoContent::None
             || lowercase(files.predicted.extension().string()) == ".json")
        result = judgeCocoResults(files, progress);
    else
        result = readArrays(files, names);
    if (!files.task.empty() && &taskNamed(files.task) != result.task)
        fail(files.path.string(), ": it is not for the task ", files.task, ", but for ",
             result.task->name());
    result.isImported = true;
    if (result.ignored > 0)
        result.notes.push_back(result.ignoredText());
    result.seconds =
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    return result;
}

} // namespace moduscope
