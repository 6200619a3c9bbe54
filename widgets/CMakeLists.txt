add_library(moduscope_widgets STATIC
    activations/exhibit.cpp
    activations/input_bar.cpp
    activations/pins_view.cpp
    activations/saving.cpp
    activations/slice_picker.cpp
    activations/tensor_browser.cpp
    common/banner.cpp
    common/fields.cpp
    common/file_dialogs.cpp
    common/focus.cpp
    common/offer_bar.cpp
    common/palette.cpp
    common/plain_text.cpp
    common/settings.cpp
    common/steady_box.cpp
    common/tables.cpp
    data/data_form.cpp
    data/mapping_editor.cpp
    data/mapping_model.cpp
    dataflow/dataflow_panel.cpp
    dataflow/flow_drawing.cpp
    dataflow/flow_items.cpp
    dataflow/flow_view.cpp
    dataflow/graph_layout.cpp
    dialogs/data_settings_dialog.cpp
    dialogs/export_dialog.cpp
    dialogs/import_dialog.cpp
    dialogs/import_form.cpp
    dialogs/load_weights_dialog.cpp
    dialogs/option_field.cpp
    dialogs/transform_dialog.cpp
    dialogs/transform_menu.cpp
    dialogs/trial_view.cpp
    evaluation/calibration_page.cpp
    evaluation/classes_page.cpp
    evaluation/compare_page.cpp
    evaluation/evaluation_panel.cpp
    evaluation/matrix_controls.cpp
    evaluation/matrix_page.cpp
    evaluation/matrix_view.cpp
    evaluation/predictions_dialog.cpp
    evaluation/report_table.cpp
    evaluation/results_view.cpp
    evaluation/runs_page.cpp
    evaluation/sample_delegate.cpp
    evaluation/sample_list.cpp
    evaluation/sample_model.cpp
    evaluation/save_menu.cpp
    evaluation/sorted_table.cpp
    evaluation/what_if_bar.cpp
    freeze_plan/cut_table.cpp
    freeze_plan/freeze_plan_panel.cpp
    freeze_plan/loss_plot.cpp
    freeze_plan/plan_settings.cpp
    freeze_plan/probe_page.cpp
    freeze_plan/probe_plot.cpp
    freeze_plan/probe_results.cpp
    freeze_plan/trial_form.cpp
    freeze_plan/trial_page.cpp
    help/manual_window.cpp
    history/history_model.cpp
    history/history_panel.cpp
    layers/layer_axes.cpp
    layers/layer_plot.cpp
    layers/layer_series.cpp
    layers/layers_panel.cpp
    layers/remark_line.cpp
    map/icicle.cpp
    map/map_canvas.cpp
    map/map_painting.cpp
    map/map_panel.cpp
    map/parameter_map.cpp
    map/part_text.cpp
    map/preset_menu.cpp
    module/comparison_view.cpp
    module/contents_view.cpp
    module/health_view.cpp
    module/module_facts.cpp
    module/module_panel.cpp
    module/portrait_view.cpp
    module/tensor_table_model.cpp
    module/values_model.cpp
    panels/activations_panel.cpp
    panels/check_panel.cpp
    panels/forward_gate.cpp
    panels/notice_bar.cpp
    panels/offer_bars.cpp
    panels/recent_files.cpp
    panels/run_picker.cpp
    panels/status_bar.cpp
    panels/text_table_model.cpp
    panels/welcome_page.cpp
    plots/bar_plot.cpp
    plots/colour_map.cpp
    plots/confusion_plot.cpp
    plots/confusion_plot_input.cpp
    plots/heat_map.cpp
    plots/heat_map_blocks.cpp
    plots/heat_map_overlay.cpp
    plots/histogram_plot.cpp
    plots/index_ticker.cpp
    plots/matrix_display.cpp
    plots/matrix_figure.cpp
    plots/point_plot.cpp
    plots/tensor_view.cpp
    plots/themed_plot.cpp
    plots/unit_plot.cpp
    sweep/sweep_form.cpp
    sweep/sweep_panel.cpp
    sweep/sweep_plot.cpp
    tree/module_filter.cpp
    tree/module_tree_model.cpp
    tree/module_tree_view.cpp
    tree/touch_marks.cpp
    tree/tree_panel.cpp
)
set_target_properties(moduscope_widgets PROPERTIES AUTOMOC ON)
target_link_libraries(moduscope_widgets
    PUBLIC moduscope_document Qt6::Widgets
    PRIVATE QCustomPlotQt6::QCustomPlotQt6)
target_precompile_headers(moduscope_widgets PRIVATE
    <QtWidgets/QtWidgets> <qcustomplot.h> <filesystem> <sstream> <stop_token>)

# The manual is compiled in, so that it matches the program wherever that is.
set(root ${PROJECT_SOURCE_DIR})
file(GLOB manual CONFIGURE_DEPENDS
    ${root}/README.md ${root}/CHANGELOG.md ${root}/docs/*.md ${root}/docs/images/*
    ${root}/docs/example/*.cpp ${root}/resources/demo/NOTICE.txt)
qt_add_resources(moduscope_widgets manual PREFIX /manual BASE ${root} FILES ${manual})
