#pragma once

#include "model/document/baseline.h"
#include "model/document/comparer.h"
#include "model/document/evaluator.h"
#include "model/document/health_check.h"
#include "model/document/live_evaluation.h"
#include "model/document/preview.h"
#include "model/document/prober.h"
#include "model/document/recovery.h"
#include "model/document/sample_shelf.h"
#include "model/document/source_watcher.h"
#include "model/document/step_draft.h"
#include "model/document/sweeper.h"
#include "model/document/tensor_inspector.h"
#include "model/document/tuner.h"

namespace moduscope {

/// Everything that one window shows, and the ways of filling it that take several steps.
class Workspace {
public:
    /// Files to open one after the other. Any may be empty; with no model, the others go to the
    /// open one.
    struct Request {
        /// Or a project.
        QString model;
        QString recipe;
        QString data;
        QString input;
        bool evaluate = false;
        /// The network to take from the model's file.
        QString key;
    };

    /// What a file that was dropped is meant as.
    enum class FileRole { Model, Recipe, Data, Input, Predictions };
    static FileRole roleOf(const QString& path);

    void open(const Request& request);
    /// The embedded model and data, as files that last as long as the workspace.
    Request demo();
    bool showsDemo() const;

    /// Makes the setting that an answer stands for, and calls back once it has taken effect.
    void answer(const Answer& given, const Document::Callback& then = {});

    /// Ways to leave what is open. Each loses all that those before it do.
    enum class Departure { Reload, OtherModel, OtherProject, Quit };
    /// What that would lose besides ProjectKeeper::hasUnsavedChanges(), a phrase for each: "2
    /// runs".
    QStringList resultsAtRisk(Departure departure) const;
    /// Whether saving a project would keep any of them.
    bool hasUnsavedRuns() const;

    /// Before the jobs, so that it is removed after the last of them has ended.
    ScratchFolder scratch;
    Jobs jobs;
    Reporter reporter;
    Document document{jobs, reporter};
    DataSource data{document, jobs, reporter};
    Preview preview{document, data, jobs};
    StepDraft draft{document, data, jobs};
    Evaluator evaluator{document, data, jobs, reporter};
    LiveEvaluation live{document, data, evaluator};
    Baseline baseline{evaluator, jobs};
    SampleShelf samples{jobs};
    TensorInspector tensors{document, preview, jobs};
    HealthCheck health{document, jobs};
    Comparer comparer{document, jobs, reporter};
    HookRunner pins{document, data, preview, jobs};
    ProjectKeeper project{document, data, pins, evaluator, reporter, scratch};
    Autosaver autosaver{project, document, evaluator, reporter, scratch};
    Recovery recovery{project, autosaver, jobs, reporter, scratch};
    SourceWatcher source{document, jobs};
    Prober prober{document, data, evaluator, jobs, reporter, scratch};
    Tuner tuner{document, data, evaluator, jobs, reporter, scratch};
    Sweeper sweeper{document, data, evaluator, jobs};
};

} // namespace moduscope
