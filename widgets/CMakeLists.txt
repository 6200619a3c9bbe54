add_library(moduscope_widgets STATIC
    common/banner.cpp
    common/fields.cpp
    common/file_dialogs.cpp
    common/palette.cpp
    common/plain_text.cpp
    common/steady_box.cpp
    common/tables.cpp
    dialogs/data_settings_dialog.cpp
    dialogs/export_dialog.cpp
    dialogs/import_dialog.cpp
    dialogs/import_form.cpp
    dialogs/load_weights_dialog.cpp
    dialogs/option_field.cpp
    dialogs/transform_dialog.cpp
    dialogs/transform_menu.cpp
    dialogs/trial_view.cpp
    history/history_model.cpp
    history/history_panel.cpp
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
    panels/evaluation_panel.cpp
    panels/forward_gate.cpp
    panels/notice_bar.cpp
    panels/results_view.cpp
    panels/run_picker.cpp
    panels/status_bar.cpp
    panels/text_table_model.cpp
    panels/welcome_page.cpp
    plots/confusion_plot.cpp
    plots/heat_map.cpp
    plots/histogram_plot.cpp
    plots/index_ticker.cpp
    plots/tensor_view.cpp
    plots/themed_plot.cpp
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
