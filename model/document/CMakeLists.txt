add_library(moduscope_document STATIC
    autosaver.cpp
    baseline.cpp
    comparer.cpp
    cut_meter.cpp
    data_preview.cpp
    data_source.cpp
    dataflow.cpp
    document.cpp
    document_edits.cpp
    evaluation_result.cpp
    evaluator.cpp
    fixed_text.cpp
    health_check.cpp
    history.cpp
    hook_runner.cpp
    indexed_matrix.cpp
    jobs.cpp
    layer_study.cpp
    live_evaluation.cpp
    prediction_drop.cpp
    preview.cpp
    prober.cpp
    project_keeper.cpp
    project_state.cpp
    recovery.cpp
    reporter.h
    revisions.cpp
    sample_shelf.cpp
    scratch_folder.cpp
    short_count.cpp
    source_watcher.cpp
    step_trial.cpp
    sweeper.cpp
    tensor_inspector.cpp
    tuner.cpp
    workspace.cpp
)
set_target_properties(moduscope_document PROPERTIES AUTOMOC ON)
target_link_libraries(moduscope_document PUBLIC moduscope_engine Qt6::Gui)

qt_add_big_resources(demo_resources ${PROJECT_SOURCE_DIR}/resources/demo/demo.qrc)
target_sources(moduscope_document PRIVATE ${demo_resources})
