#include "model/document/diagnosis.h"

#include "model/document/convert.h"

namespace moduscope {
namespace {

std::shared_ptr<const SampleMap> sampleMapOf(const RunStudyRequest<SampleMap>& request,
                                             const Progress& progress)
{
    EmbeddingShelf::Entry& entry = request.shelf->at(*request.run, request.path, progress);
    const auto mapWith = [&](MapPoints points) {
        return std::make_shared<const SampleMap>(SampleMap{entry.embedding, std::move(points)});
    };
    if (entry.map.empty())
        entry.map = mapOf(*entry.embedding, progress,
                          [&](MapPoints points) { request.show(mapWith(std::move(points))); });
    return mapWith(entry.map);
}

/// A run that only lists samples, so that they can be shown as those of any run are.
RunPtr standIn(const EvaluationResult& run, const std::shared_ptr<const Dataset>& data,
               const std::vector<int64_t>& samples, int number)
{
    Evaluation listed{.run = run.evaluation.run};
    for (const int64_t sample : samples)
        listed.predictions.push_back({.sample = sample, .confidence = NAN});
    listed.matrix = countPredictions({Prediction()}, {});
    auto result = std::make_shared<EvaluationResult>(std::move(listed));
    result->number = number;
    result->network = run.network;
    result->dataset = data;
    result->findLook();
    return result;
}

/// With its images prepared as those of the run are.
std::shared_ptr<const Dataset> openLike(const EvaluationResult& run, const QString& path,
                                        const Progress& progress)
{
    Network network = *run.network;
    if (const std::optional<Preprocessing>& steps = run.dataset->preprocessing())
        network.amendOrigin([&](Origin& origin) {
            origin.preprocessing = std::make_shared<const Preprocessing>(*steps);
        });
    DataOptions options = run.data.options;
    options.images.clear();
    return openDataset(toPath(path), network, options, progress);
}

std::shared_ptr<const Neighbourhood> neighbourhoodOf(const RunStudyRequest<Neighbourhood>& request,
                                                     const Progress& progress)
{
    const EvaluationResult& run = *request.run;
    auto result = std::make_shared<Neighbourhood>(
        Neighbourhood{request.shelf->at(run, request.path, progress).embedding});
    const Embedding& own = *result->embedding;
    result->sets[0] = {standIn(run, run.dataset, own.samples, -1), own.neighbours,
                       findDuplicates(own.neighbours, /*isOneSet=*/true)};
    if (request.otherData.isEmpty())
        return result;
    const auto data = openLike(run, request.otherData, progress);
    const Embedding other =
        embed(*run.network, *data, own.cut, {.run = run.evaluation.run}, progress);
    if (other.features.shape().back() != own.features.shape().back())
        fail("the two sets give different numbers of features at ", own.cut.title());
    const Neighbours near = findNeighbours(own.features, other.features, other.device, progress);
    result->sets[1] = {standIn(run, data, other.samples, -2), near,
                       findDuplicates(near, /*isOneSet=*/false)};
    return result;
}

/// Null where the model cannot give one, which the map explains.
std::shared_ptr<const Embedding> anyEmbedding(EmbeddingShelf& shelf, const EvaluationResult& run,
                                              const std::string& path, const Progress& progress)
{
    try {
        return shelf.at(run, path, progress).embedding;
    } catch (const Error&) {
        return nullptr;
    }
}

std::shared_ptr<const std::vector<Slice>>
slicesFor(const RunStudyRequest<std::vector<Slice>>& request, const Progress& progress)
{
    const EvaluationResult& run = *request.run;
    if (!run.dataset)
        fail(obstacleToEmbedding(run).toStdString());
    std::vector<Facet> facets = request.shelf->facetsOf(run.dataset, progress);
    if (const auto embedding = anyEmbedding(*request.shelf, run, request.path, progress))
        facets.push_back(clusterFacet(*embedding, *run.dataset, progress));
    return std::make_shared<std::vector<Slice>>(slicesOf(run.evaluation, facets));
}

SuspectSearch::ResultPtr suspectsFor(const RunStudyRequest<std::vector<Suspect>>& request,
                                     const Progress& progress)
{
    const EvaluationResult& run = *request.run;
    const auto embedding = obstacleToSuspects(run.evaluation).empty()
        ? anyEmbedding(*request.shelf, run, {}, progress)
        : nullptr;
    return std::make_shared<std::vector<Suspect>>(
        findSuspects(run.evaluation, embedding.get(), {}, progress));
}

} // namespace

Diagnosis::Diagnosis(Evaluator& evaluator, ModuleSelection& selection, Jobs& jobs)
    : map(sampleMapOf, QObject::tr("Mapping the samples"), {.module = true}, evaluator, selection,
          shelf, jobs)
    , neighbours(neighbourhoodOf, QObject::tr("Finding the neighbours"), {.module = true},
                 evaluator, selection, shelf, jobs)
    , slices(slicesFor, QObject::tr("Slicing the run"), {.module = true, .corrections = true},
             evaluator, selection, shelf, jobs)
    , suspects(suspectsFor, QObject::tr("Looking for wrong labels"), {}, evaluator, selection,
               shelf, jobs)
{
}

} // namespace moduscope
