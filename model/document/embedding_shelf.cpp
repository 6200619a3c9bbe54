#include "model/document/embedding_shelf.h"

#include "model/diagnosis/outcomes.h"

#include <QObject>

namespace moduscope {

QString obstacleToEmbedding(const EvaluationResult& run)
{
    if (!run.network)
        return QObject::tr("This needs a model, and these predictions were made elsewhere.");
    if (!run.dataset)
        return QObject::tr("The data of this run has changed or vanished.");
    return run.isNetworkLost || run.isTrial()
        ? QObject::tr("The weights of this run are not at hand. Evaluate the model as it is now.")
        : QString();
}

EmbeddingShelf::Entry& EmbeddingShelf::at(const EvaluationResult& run, const std::string& path,
                                          const Progress& progress)
{
    constexpr size_t mostKept = 4;
    if (const QString obstacle = obstacleToEmbedding(run); !obstacle.isEmpty())
        fail(obstacle.toStdString());
    EvaluationOptions pass{.run = run.evaluation.run};
    std::ranges::transform(outcomesOf(run.evaluation), std::back_inserter(pass.samples),
                           &SampleOutcome::sample);
    std::erase_if(m_kept,
                  [](const Kept& kept) { return kept.network.expired() || kept.data.expired(); });
    const auto found = std::ranges::find_if(m_kept, [&](const Kept& kept) {
        return kept.network.lock() == run.network && kept.data.lock() == run.dataset
            && kept.run == pass.run && kept.path == path && kept.samples == pass.samples;
    });
    if (found != m_kept.end()) {
        m_kept.splice(m_kept.begin(), m_kept, found);
    } else {
        m_kept.resize(std::min(m_kept.size(), mostKept - 1));
        m_kept.push_front(
            {run.network,
             run.dataset,
             pass.samples,
             pass.run,
             path,
             {std::make_shared<Embedding>(embed(*run.network, *run.dataset,
                                                cutToEmbed(*run.network, path), pass, progress))}});
    }
    return m_kept.front().entry;
}

const std::vector<Facet>& EmbeddingShelf::facetsOf(const std::shared_ptr<const Dataset>& data,
                                                   const Progress& progress)
{
    if (m_faceted.lock() != data) {
        m_facets = usualFacets(*data, progress);
        m_faceted = data;
    }
    return m_facets;
}

} // namespace moduscope
