#pragma once

#include "model/document/cut_meter.h"
#include "model/document/prober.h"
#include "model/document/sweeper.h"
#include "model/document/tuner.h"

namespace moduscope {

/// The studies that a project keeps beside its runs.
struct StudySet {
    StudySet(Document& document, DataSource& data, Evaluator& evaluator, Jobs& jobs,
             Reporter& reporter, ScratchFolder& scratch)
        : prober(document, data, evaluator, settings, jobs, reporter, scratch)
        , costs(document, data, prober, settings, jobs)
        , tuner(document, data, evaluator, jobs, reporter, scratch)
        , sweeper(document, data, evaluator, jobs)
    {
    }

    TuningSettings settings;
    Prober prober;
    CutMeter costs;
    Tuner tuner;
    Sweeper sweeper;
};

} // namespace moduscope
