#include "widgets/shell/panel_registry.h"

#include "model/document/workspace.h"
#include "widgets/panels/activations/activations_panel.h"
#include "widgets/panels/calibration/calibration_panel.h"
#include "widgets/panels/check/check_panel.h"
#include "widgets/panels/classes/classes_panel.h"
#include "widgets/panels/compare/compare_panel.h"
#include "widgets/panels/costs/costs_panel.h"
#include "widgets/panels/dataflow/dataflow_panel.h"
#include "widgets/panels/details/details_panel.h"
#include "widgets/panels/embedding/embedding_panel.h"
#include "widgets/panels/evaluation/evaluation_panel.h"
#include "widgets/panels/history/history_panel.h"
#include "widgets/panels/layers/layers_panel.h"
#include "widgets/panels/lens/lens_panel.h"
#include "widgets/panels/map/map_panel.h"
#include "widgets/panels/matrix/matrix_panel.h"
#include "widgets/panels/memory/memory_panel.h"
#include "widgets/panels/modules/tree_panel.h"
#include "widgets/panels/neighbours/neighbours_panel.h"
#include "widgets/panels/notices/notices_panel.h"
#include "widgets/panels/probes/probes_panel.h"
#include "widgets/panels/prompt/prompt_panel.h"
#include "widgets/panels/runs/runs_panel.h"
#include "widgets/panels/sample/sample_panel.h"
#include "widgets/panels/samples/samples_panel.h"
#include "widgets/panels/slices/slices_panel.h"
#include "widgets/panels/sweep/sweep_panel.h"
#include "widgets/panels/trials/trials_panel.h"
#include "widgets/panels/weights/weights_panel.h"

namespace moduscope {

const std::vector<PanelType>& allPanels()
{
    using Need = PanelType::Need;
    static const std::vector<PanelType> all = {
        {"modules", QObject::tr("Modules"), "list-nested", Need::Model,
         [](Workspace& w, const Commands& c) {
             return new TreePanel(w.document, w.selection, w.preview, w.draft, w.times, c);
         }},
        {"map", QObject::tr("Parameter map"), "grid-1x2", Need::Model,
         [](Workspace& w, const Commands& c) {
             return new MapPanel(w.document, w.selection, w.draft, c);
         }},
        {"history", QObject::tr("History"), "clock-history", Need::Model,
         [](Workspace& w, const Commands& c) { return new HistoryPanel(w.document, c); }},
        {"details", QObject::tr("Details"), "info-circle", Need::Model,
         [](Workspace& w, const Commands&) {
             return new DetailsPanel(w.document, w.selection, w.preview);
         }},
        {"sample", QObject::tr("Sample"), "image", Need::Forward,
         [](Workspace& w, const Commands& c) {
             return new SamplePanel(w.document, w.data, w.preview, w.pins, w.saliency, w.words,
                                    w.wordSaliency, w.evaluator, w.classTitles, w.review, w.player,
                                    c);
         }},
        {"prompt", QObject::tr("Prompt"), "chat-left-text", Need::Text,
         [](Workspace& w, const Commands& c) {
             return new PromptPanel(w.data, w.words, w.prompter, w.pins, w.wordSaliency,
                                    w.classTitles, c);
         }},
        {"activations", QObject::tr("Activations"), "activity", Need::Forward,
         [](Workspace& w, const Commands& c) {
             return new ActivationsPanel(w.document, w.selection, w.preview, w.pins, w.inspection,
                                         w.words, w.classTitles, w.review, w.jobs, w.reporter, c);
         }},
        {"dataflow", QObject::tr("Dataflow"), "diagram-3", Need::Forward,
         [](Workspace& w, const Commands&) {
             return new DataflowPanel(w.document, w.selection, w.dataflow, w.jobs);
         }},
        {"weights", QObject::tr("Weights"), "box", Need::Model,
         [](Workspace& w, const Commands& c) {
             return new WeightsPanel(w.document, w.selection, w.tensors, w.health, w.comparer, c);
         }},
        {"layers", QObject::tr("Layers"), "graph-up", Need::Forward,
         [](Workspace& w, const Commands& c) {
             return new LayersPanel(w.document, w.selection, w.data, w.layers, c);
         }},
        {"lens", QObject::tr("Lens"), "eyeglasses", Need::Text,
         [](Workspace& w, const Commands& c) { return new LensPanel(w.selection, w.lens, c); }},
        {"probes", QObject::tr("Probes"), "bar-chart-steps", Need::Forward,
         [](Workspace& w, const Commands& c) {
             return new ProbesPanel(w.document, w.selection, w.data, w.studies.settings,
                                    w.studies.prober, w.studies.costs, c);
         }},
        {"trials", QObject::tr("Trials"), "lightning-charge", Need::Forward,
         [](Workspace& w, const Commands& c) {
             return new TrialsPanel(w.document, w.data, w.evaluator, w.baseline, w.studies.settings,
                                    w.studies.tuner, c);
         }},
        {"check", QObject::tr("Check"), "check2-square", Need::Model,
         [](Workspace& w, const Commands&) {
             return new CheckPanel(w.document, w.selection, w.rule);
         }},
        {"memory", QObject::tr("Memory"), "memory", Need::Model,
         [](Workspace& w, const Commands&) { return new MemoryPanel(w.memory); }},
        {"evaluation", QObject::tr("Evaluation"), "speedometer2", Need::Nothing,
         [](Workspace& w, const Commands& c) {
             return new EvaluationPanel(w.document, w.data, w.evaluator, w.live, w.baseline,
                                        w.scratch, c);
         }},
        {"matrix", QObject::tr("Matrix"), "grid-3x3", Need::Run,
         [](Workspace& w, const Commands& c) {
             return new MatrixPanel(w.evaluator, w.review, w.folding, w.jobs, w.reporter, c);
         }},
        {"samples", QObject::tr("Samples"), "images", Need::Run,
         [](Workspace& w, const Commands& c) {
             return new SamplesPanel(w.review, w.samples, w.words, c);
         }},
        {"embedding", QObject::tr("Sample map"), "stars", Need::Run,
         [](Workspace& w, const Commands&) {
             return new EmbeddingPanel(w.diagnosis.map, w.review, w.data);
         }},
        {"neighbours", QObject::tr("Neighbours"), "intersect", Need::Run,
         [](Workspace& w, const Commands&) {
             return new NeighboursPanel(w.diagnosis.neighbours, w.review, w.data, w.samples);
         }},
        {"slices", QObject::tr("Slices"), "pie-chart", Need::Run,
         [](Workspace& w, const Commands&) {
             return new SlicesPanel(w.diagnosis.slices, w.review);
         }},
        {"classes", QObject::tr("Classes"), "table", Need::Run,
         [](Workspace& w, const Commands& c) {
             return new ClassesPanel(w.evaluator, w.curves, w.review, c);
         }},
        {"calibration", QObject::tr("Calibration"), "bullseye", Need::Run,
         [](Workspace& w, const Commands&) { return new CalibrationPanel(w.evaluator); }},
        {"runs", QObject::tr("Runs"), "list-ol", Need::Run,
         [](Workspace& w, const Commands&) { return new RunsPanel(w.evaluator); }},
        {"compare", QObject::tr("Compare"), "arrow-left-right", Need::Run,
         [](Workspace& w, const Commands& c) {
             return new ComparePanel(w.evaluator, w.baseline, w.review, w.jobs, w.reporter, c);
         }},
        {"sweep", QObject::tr("Sweep"), "sliders", Need::Forward,
         [](Workspace& w, const Commands& c) {
             return new SweepPanel(w.document, w.selection, w.data, w.evaluator, w.studies.sweeper,
                                   c);
         }},
        {"costs", QObject::tr("Size and speed"), "arrows-angle-contract", Need::Run,
         [](Workspace& w, const Commands&) {
             return new CostsPanel(w.evaluator, w.runCosts, w.shrinker);
         }},
        {"notices", QObject::tr("Notices"), "bell", Need::Nothing,
         [](Workspace& w, const Commands&) { return new NoticesPanel(w.reporter); }},
    };
    return all;
}

} // namespace moduscope
