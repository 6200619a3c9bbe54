#include "model/document/comparer.h"

#include "model/document/convert.h"

namespace moduscope {

Comparer::Comparer(Document& document, Jobs& jobs, Reporter& reporter)
    : m_document(document)
    , m_jobs(jobs)
    , m_reporter(reporter)
{
    connect(&document, &Document::opened, this, [this] {
        m_openOther = {};
        m_network.reset();
        clear();
    });
    connect(&document, &Document::edited, this, [this] {
        if (m_openOther && !m_network->computesSameAs(*m_document.network())) {
            clear();
            start(m_openOther);
        }
    });
}

void Comparer::compareWith(const QString& path, const QString& key)
{
    start([network = m_document.network(), file = toPath(path),
           key = key.toStdString()](const Progress& progress) {
        return std::make_shared<const Network>(
            openCounterpart(*network, file, key, {progress.stop}));
    });
}

void Comparer::clear()
{
    m_job.drop();
    m_result.reset();
    emit changed();
}

void Comparer::start(const std::function<Snapshot(const Progress&)>& openOther)
{
    using Result = std::shared_ptr<const ComparisonResult>;
    m_network = m_document.network();
    m_openOther = openOther;
    const auto work = [network = m_network, openOther](const Progress& progress) -> Result {
        const Snapshot other = openOther(progress);
        return std::make_shared<ComparisonResult>(
            ComparisonResult{compareWeights(*network, *other, progress), other});
    };
    m_job.start(m_jobs, Jobs::Lane::Long, tr("Comparing"), work,
                [this](const Outcome<Result>& outcome) {
                    if (outcome.value)
                        m_result = *outcome.value;
                    else
                        m_reporter.reportUnfinished(tr("The comparison"), outcome);
                    m_openOther = {};
                    if (m_result)
                        m_openOther = [other = m_result->other](const Progress&) { return other; };
                    emit changed();
                });
}

} // namespace moduscope
