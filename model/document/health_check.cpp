#include "model/document/health_check.h"

namespace moduscope {

namespace {

HealthCheck::ResultPtr findingsOf(const Snapshot& network, const Progress& progress)
{
    return std::make_shared<std::vector<Finding>>(checkHealth(*network, progress));
}

} // namespace

HealthCheck::HealthCheck(Document& document, Jobs& jobs)
    : Analysis(jobs, findingsOf, Jobs::Lane::Long)
{
    connect(&document, &Document::opened, this, [this, &document] { reset(document.network()); });
    connect(&document, &Document::edited, this, [this, &document] {
        if (!asked()->computesSameAs(*document.network()))
            reset(document.network());
    });
}

void HealthCheck::reset(const Snapshot& network)
{
    constexpr int64_t mostBytes = 500'000'000;
    constexpr size_t mostTensors = 20'000;
    adopt(network, nullptr);
    if (network->tensorCount() <= mostTensors && network->byteCount() <= mostBytes)
        run(network);
}

} // namespace moduscope
