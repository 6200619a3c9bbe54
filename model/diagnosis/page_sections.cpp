#include "model/diagnosis/page_sections.h"

#include "model/diagnosis/outcomes.h"
#include "model/diagnosis/slices.h"
#include "model/diagnosis/suspects.h"
#include "model/diagnosis/tsne.h"
#include "model/eval/report/html.h"
#include "model/eval/report/result_files.h"

#include <algorithm>
#include <cmath>

namespace moduscope {
namespace {

using html::element;
using html::escaped;

std::string mapSection(const Evaluation& run, const std::vector<SampleOutcome>& outcomes,
                       const Embedding& embedding, const Progress& progress)
{
    const MapPoints points = mapOf(embedding, progress);
    const auto [left, right] = std::ranges::minmax(points, {}, &MapPoint::x);
    const auto [top, bottom] = std::ranges::minmax(points, {}, &MapPoint::y);
    const double scale = 980 / std::max({right.x - left.x, bottom.y - top.y, 1e-6F});
    std::map<int64_t, std::string> dots;
    std::string crosses;
    for (size_t row = 0; row < points.size(); ++row) {
        const Prediction& one =
            run.predictions[findOutcome(outcomes, embedding.samples[row])->prediction];
        const std::string place = concat('M', 10 + std::lround(scale * (points[row].x - left.x)),
                                         ' ', 10 + std::lround(scale * (points[row].y - top.y)));
        dots[one.truth] += place + "h0";
        crosses += one.isRight() ? "" : place + "m-4-4l8 8m0-8l-8 8";
    }
    constexpr size_t mostInKey = 30;
    std::string paths;
    std::string key;
    for (const auto& [id, path] : dots) {
        const std::string colour = concat("hsl(", id * 137 % 360, " 70% 50%)");
        const std::string name = escaped(run.matrix.nameOf(id));
        paths += concat("<path style=\"stroke: ", colour, "\" d=\"", path, "\">",
                        element("title", name), "</path>");
        key += dots.size() > mostInKey
            ? ""
            : concat("<span style=\"color: ", colour, "\">●</span> ", name, ' ');
    }
    return concat(
        element("h2", "Map of the samples"),
        element("p",
                escaped(concat(counted(std::ssize(points), "sample"), " at ", embedding.cut.title(),
                               ", by t-SNE. Colours are labels, and crosses are mistakes."))),
        element("p", key),
        R"(<svg class="map" role="img" aria-label="Map of the samples" viewBox="0 0 1000 )",
        20 + std::lround(scale * (bottom.y - top.y)), "\">", paths, R"(<path class="wrong" d=")",
        crosses, "\"/></svg>\n");
}

std::string suspectSection(const Evaluation& run, const Embedding* embedding,
                           const ReviewContext& context, const Progress& progress)
{
    constexpr size_t mostShown = 24;
    const std::vector<Suspect> suspects = findSuspects(run, embedding, context.settled, progress);
    std::string text = element("h2", "Suspected labels")
        + element("p",
                  concat("Going by the scores",
                         embedding != nullptr ? " and the neighbours' labels, " : ", ",
                         counted(std::ssize(suspects), "label is", "labels are"),
                         " more likely wrong than right.",
                         suspects.empty() ? ""
                                          : " The likeliest come first, as label → suggestion."));
    for (const Suspect& suspect : std::span(suspects).first(std::min(mostShown, suspects.size()))) {
        const Prediction& one = run.predictions[suspect.prediction];
        text += sampleFigure(run, one,
                             concat(run.matrix.nameOf(one.truth), " → ",
                                    run.matrix.nameOf(suspect.suggested), ", ",
                                    sourceOf(run, suspect.prediction, context.data)),
                             context);
    }
    return text;
}

std::string sliceSection(const std::vector<Slice>& slices)
{
    std::string rows;
    for (const Slice& slice : slices)
        rows += slice.isWorse ? html::row(cellsOf(slice)) : "";
    return element("h2", "Slices")
        + element("p",
                  concat("Of ", counted(std::ssize(slices), "slice"), ", ",
                         rows.empty() ? "none does" : "these do",
                         " worse than chance would explain."))
        + (rows.empty() ? ""
                        : element("table",
                                  html::row({"Slice", "Samples", "Accuracy", "95% interval"},
                                            /*isHeader=*/true)
                                      + rows));
}

} // namespace

std::string diagnosisSections(const Evaluation& run, const ReviewContext& context, bool runsModel,
                              const Progress& progress)
{
    // These go through the model again, and each adds to the size of the page.
    constexpr size_t mostMapped = 5000;
    const std::vector<SampleOutcome> outcomes = outcomesOf(run);
    std::string text;
    std::optional<Embedding> embedding;
    if (runsModel && context.data != nullptr && run.task == &classification()) {
        EvaluationOptions pass{.run = run.run};
        for (size_t index = 0, count = std::min(mostMapped, outcomes.size()); index < count;
             ++index)
            pass.samples.push_back(outcomes[index * outcomes.size() / count].sample);
        try {
            embedding = embed(*context.network, *context.data, cutToEmbed(*context.network, {}),
                              pass, progress);
            text += mapSection(run, outcomes, *embedding, progress);
        } catch (const Error& error) {
            text += element("p", escaped(concat("There is no map of the samples: ", error.what())));
        }
    }
    const bool isWhole = embedding && embedding->samples.size() == outcomes.size();
    if (obstacleToSuspects(run).empty())
        text += suspectSection(run, isWhole ? &*embedding : nullptr, context, progress);
    std::vector<Facet> facets =
        context.data != nullptr ? usualFacets(*context.data, progress) : std::vector<Facet>();
    if (isWhole)
        facets.push_back(clusterFacet(*embedding, *context.data, progress));
    return facets.empty() ? text : text + sliceSection(slicesOf(run, facets));
}

} // namespace moduscope
