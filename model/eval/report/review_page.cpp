#include "model/eval/report/review_page.h"

#include "model/capture/input_picture.h"
#include "model/eval/metrics/matrix_views.h"
#include "model/eval/report/html.h"
#include "model/eval/report/page_figures.h"
#include "model/eval/report/result_files.h"
#include "model/eval/tasks/detection/close_up.h"
#include "model/eval/tasks/tokens/entities.h"

#include <algorithm>
#include <cmath>
#include <iomanip>

namespace moduscope {
namespace {

using html::element;
using html::escaped;

constexpr std::string_view head = R"html(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark; }
body { font: 15px/1.4 system-ui, sans-serif; max-width: 72em; margin: 2em auto; padding: 0 1em; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: .15em .6em; text-align: right; }
th:first-child, .facts td { text-align: left; font-weight: normal; }
tr:nth-child(even) { background: #8882; }
.matrix { font-size: 13px; } .matrix td { text-align: center; padding: .35em; }
.matrix th { padding: .2em; vertical-align: bottom; font-weight: normal; }
.matrix span { writing-mode: vertical-rl; transform: rotate(180deg); }
.whole { width: min(100%, 1000px); image-rendering: pixelated; }
.thumbnail { width: 112px; image-rendering: pixelated; }
figure { display: inline-block; vertical-align: top; width: 112px; margin: 0 .8em .8em 0; }
figcaption, small { font-size: 12px; opacity: .75; overflow-wrap: anywhere; }
svg path { fill: none; stroke: currentColor; stroke-width: .3; }
svg polyline { fill: none; stroke: #21918c; stroke-width: .7; } svg circle { fill: #21918c; }
svg text { fill: currentColor; font-size: 5px; text-anchor: middle; }
.map { width: min(100%, 700px); } .map path { stroke-width: 8; stroke-linecap: round; }
.map .wrong { stroke-width: 2; }
</style>
)html";

std::string list(const Strings& items)
{
    std::string text;
    for (const std::string& item : items)
        text += element("li", escaped(item));
    return element("ul", text);
}

std::string marked(const Passage& passage, const Prediction& prediction)
{
    const std::string_view text = passage.text;
    if (prediction.lastPosition >= std::ssize(passage.words))
        return escaped(shortened(text, 600));
    const size_t begin = passage.words[prediction.position].begin;
    const size_t end = passage.words[prediction.lastPosition].end;
    constexpr size_t context = 300;
    const size_t start = begin > context ? std::min(text.find(' ', begin - context), begin) : 0;
    return concat(start > 0 ? "…" : "", escaped(text.substr(start, begin - start)), "<mark>",
                  escaped(text.substr(begin, end - begin)), "</mark>",
                  escaped(shortened(text.substr(end), context)));
}

/// Without pixels where the sample is no image.
Image thumbnailOf(const Evaluation& evaluation, const Prediction& prediction,
                  const ReviewContext& context)
{
    constexpr int64_t side = 112;
    if (context.network == nullptr || context.data == nullptr)
        return {};
    Image image = context.data->portraitOf(prediction.sample);
    if (evaluation.task == &detection())
        return CloseUp(*evaluation.findings, prediction).cutFrom(image, side);
    if (image.pixels.empty())
        image = pictureOf(*context.network, context.data->read(prediction.sample, 1).inputs,
                          context.data->preprocessing());
    const int64_t longer = std::max(image.width, image.height);
    if (longer <= side)
        return image;
    return resized(image, std::max<int64_t>(1, side * image.width / longer),
                   std::max<int64_t>(1, side * image.height / longer));
}

/// Those of whole entities where there are any.
std::string worstSection(const Evaluation& evaluation, const ReviewContext& context,
                         const Progress& progress)
{
    constexpr size_t cells = 12;
    constexpr size_t samplesEach = 6;
    const Entities* entities = evaluation.entities.get();
    const ConfusionMatrix& matrix = entities != nullptr ? entities->matrix : evaluation.matrix;
    const std::vector<Prediction>& predictions =
        entities != nullptr ? entities->predictions : evaluation.predictions;
    std::string text;
    for (const Confusion& cell : worstConfusions(matrix, cells)) {
        progress.throwIfCancelled();
        text += element("h3",
                        escaped(concat(matrix.nameAt(cell.row), " → ", matrix.nameAt(cell.column),
                                       ": ", groupedDigits(cell.count), " of ",
                                       groupedDigits(matrix.rowSum(cell.row)))));
        std::vector<size_t> shown =
            predictionsIn(predictions, matrix.labels[cell.row], matrix.labels[cell.column]);
        shown.resize(std::min(shown.size(), samplesEach));
        for (const size_t index : shown) {
            const int64_t sample = predictions[index].sample;
            const std::string source = context.data != nullptr ? context.data->sourceOf(sample)
                : entities != nullptr                          ? concat("sentence ", sample)
                                      : sourceOf(evaluation, index, nullptr);
            const float confidence = predictions[index].confidence;
            text += sampleFigure(
                evaluation, predictions[index],
                std::isnan(confidence)
                    ? source
                    : concat(source, ", ", std::lround(100 * confidence), "% confident"),
                context);
        }
    }
    return text.empty() ? ""
                        : element("h2", "Worst confusions")
            + element("p", "True class → predicted class, with the most confident mistakes.")
            + text;
}

std::string factRows(const ReviewContext& context)
{
    std::string rows;
    for (const auto& [name, value] : context.facts)
        rows += html::row({name, value});
    if (context.network != nullptr) {
        const std::vector<Content>& contents = context.network->origin().contents;
        if (const auto source = std::ranges::find(contents, "source", &Content::key);
            source != contents.end())
            rows += html::row({"Imported from", source->value});
    }
    Strings pairs;
    for (const auto& [label, target] : context.options.labelMap.targets)
        pairs.push_back(concat(label, " → ", target));
    return pairs.empty() ? rows : rows + html::row({"Label map", join(pairs)});
}

} // namespace

std::string sampleFigure(const Evaluation& evaluation, const Prediction& prediction,
                         const std::string& caption, const ReviewContext& context)
{
    if (const auto passage =
            context.data == nullptr ? std::nullopt : context.data->passageOf(prediction.sample)) {
        const std::string guess =
            evaluation.entities ? guessText(evaluation, prediction, *passage) : "";
        return element(
            "p",
            marked(*passage, prediction) + ' '
                + element("small",
                          escaped(guess.empty() ? caption : concat(guess, "; ", caption))));
    }
    if (const Image image = thumbnailOf(evaluation, prediction, context); !image.pixels.empty())
        return element("figure",
                       html::picture(image, caption, "thumbnail")
                           + element("figcaption", escaped(caption)));
    return element("div", element("small", escaped(caption)));
}

void writeReviewPage(const Evaluation& evaluation, const ReviewContext& context,
                     std::ostream& stream, const Progress& progress)
{
    std::string body = concat(
        element("h1", escaped(context.title)),
        element("p",
                element("strong", escaped(evaluation.summary())) + escaped(evaluation.details())),
        "<table class=\"facts\">", factRows(context), "</table>\n");
    if (!evaluation.warnings.empty())
        body += element("h2", "Warnings") + list(evaluation.warnings);
    body += element("h2", "Confusion matrix") + html::matrixFigure(evaluation.matrix);
    if (const auto& entities = evaluation.entities) {
        body += concat(element("h2", "Entities"), element("p", entities->summary()),
                       html::reportTable(entities->types, entities->totals()),
                       html::matrixFigure(entities->matrix));
    }
    body += worstSection(evaluation, context, progress) + context.sections;
    if (!evaluation.calibration.isEmpty())
        body += element("h2", "Calibration") + html::calibrationFigure(evaluation.calibration);
    const Report report = evaluation.report();
    body += element("h2", "Report")
        + html::reportTable(report.classes, report.totals(), report.columns);
    if (!evaluation.unreadable.empty())
        body += element("h2", "Unreadable files") + list(evaluation.unreadable);
    stream << concat(head, element("title", escaped(context.title)), "</head>\n",
                     element("body", body), "</html>\n");
}

} // namespace moduscope
