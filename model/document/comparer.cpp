#include "model/document/comparer.h"

#include "model/document/convert.h"

namespace moduscope {

namespace {

Comparer::ResultPtr comparisonOf(const ComparisonRequest& request, const Progress& progress)
{
    const Snapshot other = request.openOther(progress);
    return std::make_shared<ComparisonResult>(
        ComparisonResult{compareWeights(*request.network, *other, progress), other});
}

} // namespace

Comparer::Comparer(Document& document, Jobs& jobs, Reporter& reporter)
    : Analysis(jobs, comparisonOf, Jobs::Lane::Long, OnFailure::Keep)
    , m_document(document)
    , m_reporter(reporter)
{
    connect(&document, &Document::opened, this, &Comparer::clear);
    connect(&document, &Document::edited, this, &Comparer::followEdit);
}

void Comparer::compareWith(const QString& path, const QString& key)
{
    const auto openOther = [network = m_document.network(), file = toPath(path),
                            key = key.toStdString()](const Progress& progress) {
        return std::make_shared<const Network>(
            openCounterpart(*network, file, key, {progress.stop}));
    };
    run({m_document.network(), openOther}, tr("Comparing"));
}

void Comparer::ended(const Outcome<ResultPtr>& outcome)
{
    if (!outcome.value)
        m_reporter.reportUnfinished(tr("The comparison"), outcome);
}

void Comparer::followEdit()
{
    if ((!isRunning() && !result()) || asked().network->computesSameAs(*m_document.network()))
        return;
    ComparisonRequest request{m_document.network(), asked().openOther};
    if (!isRunning())
        request.openOther = [other = result()->other](const Progress&) { return other; };
    clear();
    run(std::move(request), tr("Comparing"));
}

} // namespace moduscope
