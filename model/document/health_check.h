#pragma once

#include "model/document/analysis.h"
#include "model/document/document.h"
#include "model/inspect/health.h"

namespace moduscope {

/// The health list of the open model. A small model is checked whenever its values change, and a
/// large one on request.
class HealthCheck : public Analysis<Snapshot, std::vector<Finding>> {
    Q_OBJECT
public:
    HealthCheck(Document& document, Jobs& jobs);

    void start() { run(asked(), tr("Checking the weights")); }

private:
    void reset(const Snapshot& network);
};

} // namespace moduscope
