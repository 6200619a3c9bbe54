#pragma once

#include "model/document/baseline.h"
#include "model/document/class_curves.h"
#include "model/document/class_folding.h"
#include "model/document/class_titles.h"
#include "model/document/comparer.h"
#include "model/document/dataflow.h"
#include "model/document/diagnosis.h"
#include "model/document/evaluator.h"
#include "model/document/health_check.h"
#include "model/document/layer_study.h"
#include "model/document/live_evaluation.h"
#include "model/document/memory_meter.h"
#include "model/document/model_builder.h"
#include "model/document/preview.h"
#include "model/document/prompter.h"
#include "model/document/recovery.h"
#include "model/document/rule_check.h"
#include "model/document/run_costs.h"
#include "model/document/saliency.h"
#include "model/document/sample_review.h"
#include "model/document/sample_shelf.h"
#include "model/document/shrinker.h"
#include "model/document/sound_player.h"
#include "model/document/source_watcher.h"
#include "model/document/step_draft.h"
#include "model/document/study_set.h"
#include "model/document/tensor_inspector.h"
#include "model/document/time_shares.h"
#include "model/document/word_saliency.h"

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
        Architecture architecture;
        /// Called once the data is open.
        Document::Callback onData;
    };

    /// What a file that was dropped is meant as.
    enum class FileRole { Model, Recipe, Data, Input, Predictions };
    static FileRole roleOf(const QString& path);

    void open(const Request& request);
    /// The embedded model and data, as files that last as long as the workspace.
    Request demo();
    /// As the demo's is, and one from `moduscope.show`.
    bool showsTemporaryModel() const;
    /// Moves the model into the scratch folder, with data that lies beside it, and removes the
    /// folder that they were in.
    void takeOver(Request& request);

    /// Before the jobs, so that it is removed after the last of them has ended.
    ScratchFolder scratch;
    Jobs jobs;
    Reporter reporter;
    Document document{jobs, reporter};
    ModuleSelection selection{document};
    DataSource data{document, jobs, reporter};

    // Before the preview, so that what is typed gets its answer first.
    Words words{document, data, jobs};
    Prompter prompter{document, data, jobs};
    LogitLens lens{document, prompter, jobs};

    // What follows the selection and the current sample.
    Preview preview{document, data, selection, jobs};
    HookRunner pins{document, data, preview, jobs};
    /// Whatever else than its outputs is shown of the current node.
    HookRunner inspection{document, data, preview, jobs};
    Saliency saliency{document, data, preview, pins, jobs};
    WordSaliency wordSaliency{preview, pins, words, jobs};
    SoundPlayer player{preview, reporter};
    Dataflow dataflow{document, data, selection, jobs};
    LayerStudy layers{document, data, jobs};
    StepDraft draft{document, data, words, jobs};

    // What follows the weights.
    TensorInspector tensors{document, selection, jobs};
    HealthCheck health{document, jobs};
    Comparer comparer{document, jobs, reporter};
    RuleCheck rule{document, jobs};
    MemoryMeter memory{document, jobs};
    TimeShares times{document, data, jobs};

    // Runs, and their review.
    Evaluator evaluator{document, data, jobs, reporter};
    const ClassTitles classTitles{document, data, evaluator, words};
    LiveEvaluation live{document, data, evaluator};
    Baseline baseline{evaluator, jobs};
    ClassCurves curves{evaluator, jobs};
    ClassFolding folding{evaluator, jobs, reporter};
    Diagnosis diagnosis{evaluator, selection, jobs};
    SampleReview review{data, evaluator, baseline, diagnosis.suspects, jobs, reporter};
    SampleShelf samples{jobs};
    RunCosts runCosts{evaluator, jobs};
    Shrinker shrinker{document, data, evaluator, jobs};
    StudySet studies{document, data, evaluator, jobs, reporter, scratch};

    // Keeping it all.
    ProjectKeeper project{document, data, pins, evaluator, studies, reporter, scratch};
    ModelBuilder builder{document, project, selection, data, jobs, reporter};
    Autosaver autosaver{project, document, evaluator, reporter, scratch};
    Recovery recovery{project, autosaver, jobs, reporter, scratch};
    SourceWatcher source{document, jobs};
};

} // namespace moduscope
