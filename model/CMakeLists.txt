find_package(LibTorch 2.11 REQUIRED)
find_package(ICU REQUIRED COMPONENTS uc)
find_package(nlohmann_json 3.10 REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(PNG REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(libexif REQUIRED IMPORTED_TARGET GLOBAL libexif)
pkg_check_modules(magick REQUIRED IMPORTED_TARGET GLOBAL GraphicsMagick)
pkg_check_modules(webp REQUIRED IMPORTED_TARGET GLOBAL libwebp libwebpdemux)
pkg_check_modules(libzip REQUIRED IMPORTED_TARGET GLOBAL libzip)
pkg_check_modules(turbojpeg REQUIRED IMPORTED_TARGET GLOBAL libturbojpeg)

# The engine is one library. Its files are grouped by the Torch headers that they need, since
# those take most of the time to compile. Torch is PRIVATE: the public headers have none of it.
add_library(moduscope_engine STATIC
    analysis/adapter_config.cpp
    analysis/adapters.cpp
    analysis/changes.cpp
    analysis/check.cpp
    analysis/classifier.cpp
    analysis/flow_graph.cpp
    analysis/flow_scope.cpp
    analysis/flow_sites.cpp
    analysis/hyperparameters.cpp
    analysis/key_match.cpp
    analysis/presets.cpp
    analysis/roles.cpp
    analysis/score_kind.cpp
    analysis/shares.cpp
    analysis/short_selector.cpp
    analysis/site_shapes.cpp
    analysis/training_state.cpp
    analysis/weight_norm.cpp
    core/glob.cpp
    core/module.cpp
    core/network.cpp
    core/origin.cpp
    core/outline.cpp
    core/selector.cpp
    core/selector_parser.cpp
    core/text.cpp
    core/totals.cpp
    core/traversal.cpp
    core/unicode.cpp
    data/batch_reader.cpp
    data/class_lists.cpp
    data/class_mapping.cpp
    data/class_names.cpp
    data/column_roles.cpp
    data/columns.cpp
    data/conll.cpp
    data/exif.cpp
    data/footprints.cpp
    data/image.cpp
    data/image_folder.cpp
    data/image_list.cpp
    data/jpeg.cpp
    data/json_lines.cpp
    data/label_map.cpp
    data/label_tally.cpp
    data/magick.cpp
    data/numpy.cpp
    data/png.cpp
    data/preprocessing_json.cpp
    data/resample.cpp
    data/resizing.cpp
    data/text_inputs.cpp
    data/tokeniser.cpp
    data/webp.cpp
    eval/assignment.cpp
    eval/calibration.cpp
    eval/class_order.cpp
    eval/confusion_matrix.cpp
    eval/curves.cpp
    eval/entities.cpp
    eval/evaluate.cpp
    eval/evaluation.cpp
    eval/evaluation_json.cpp
    eval/html.cpp
    eval/matrix_views.cpp
    eval/normalisation.cpp
    eval/page_figures.cpp
    eval/predicted_labels.cpp
    eval/remembering.cpp
    eval/report.cpp
    eval/result_files.cpp
    eval/review_page.cpp
    eval/run_comparison.cpp
    eval/schedule.cpp
    eval/score_table.cpp
    eval/share.cpp
    eval/sweep.cpp
    eval/uncertainty.cpp
    formats/annotations.cpp
    formats/export_notes.cpp
    formats/operator_policy.cpp
    formats/pickle/calls.cpp
    formats/pickle/unpickler.cpp
    formats/pickle/value.cpp
    formats/weights/assembly.cpp
    formats/weights/choice.cpp
    formats/weights/contents.cpp
    formats/weights/hub_config.cpp
    formats/weights/shards.cpp
    import/environments.cpp
    import/library_processor.cpp
    import/process.cpp
    io/atomic_file.cpp
    io/checksum.cpp
    io/files.cpp
    io/json.cpp
    io/mapped_file.cpp
    io/records.cpp
    io/table.cpp
    io/temporary_folder.cpp
    io/zip_reader.cpp
    io/zip_writer.cpp
    plan/plan_files.cpp
    plan/script.cpp
    program/device_status.cpp
    program/listing.cpp
    program/rewrite.cpp
    program/wrappers.cpp
    project/project.cpp
    project/project_json.cpp
    project/run_file.cpp
    ranks/evaluate_together.cpp
    ranks/exchange.cpp
    ranks/group.cpp
    ranks/launch.cpp
    transforms/activation.cpp
    transforms/activation_functions.cpp
    transforms/bypass.cpp
    transforms/fold_pairs.cpp
    transforms/freeze.cpp
    transforms/mode.cpp
    transforms/new_weights.cpp
    transforms/recipe.cpp
    transforms/registry.cpp
    transforms/remove_bias.cpp
    transforms/scores.cpp
    transforms/step.cpp
    transforms/surgery.cpp
    transforms/transform.cpp
    tuning/split.cpp
    tuning/stages.cpp
    tuning/suggestion.cpp
    tuning/tensor_step.cpp
    tuning/timeline.cpp
)
set_source_files_properties(data/resizing.cpp PROPERTIES COMPILE_OPTIONS -fopenmp-simd)
target_include_directories(moduscope_engine PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
target_link_libraries(moduscope_engine
    PUBLIC Threads::Threads ${CMAKE_DL_LIBS}
    PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json> ICU::uc OpenSSL::Crypto PNG::PNG
            PkgConfig::libexif PkgConfig::libzip PkgConfig::magick PkgConfig::turbojpeg
            PkgConfig::webp ZLIB::ZLIB
            $<LINK_ONLY:LibTorch::LibTorch>)

add_library(moduscope_engine_aten OBJECT
    analysis/comparison.cpp
    analysis/health.cpp
    analysis/portrait.cpp
    analysis/score_reading.cpp
    capture/capture.cpp
    capture/explain.cpp
    capture/input_picture.cpp
    capture/mosaic.cpp
    capture/objective.cpp
    capture/pooling.cpp
    capture/predictions.cpp
    capture/random_input.cpp
    capture/spool.cpp
    capture/survey.cpp
    capture/tensor_writer.cpp
    core/error.cpp
    core/statistics.cpp
    core/tensor.cpp
    core/torch_types.cpp
    core/tree_builder.cpp
    data/byte_images.cpp
    data/dataset.cpp
    data/idx.cpp
    data/image_set.cpp
    data/open_data.cpp
    data/pixels.cpp
    data/preprocessing.cpp
    data/safetensors.cpp
    data/table_dataset.cpp
    data/tensor_dataset.cpp
    data/tensor_file.cpp
    data/tensor_labels.cpp
    data/text_dataset.cpp
    data/torch_file.cpp
    data/upload.cpp
    eval/feed.cpp
    eval/forward.cpp
    eval/lanes.cpp
    eval/normalisation_evidence.cpp
    eval/page_keeper.cpp
    eval/prediction_files.cpp
    eval/scores.cpp
    eval/tally.cpp
    fast/attention.cpp
    fast/convolution.cpp
    fast/cuts.cpp
    fast/effects.cpp
    fast/epilogue.cpp
    fast/first_token.cpp
    fast/fusion.cpp
    fast/graph.cpp
    fast/linear.cpp
    fast/memory.cpp
    fast/routine.cpp
    fast/winograd.cpp
    formats/export.cpp
    formats/open.cpp
    formats/pt2/casts.cpp
    formats/pt2/compiler.cpp
    formats/pt2/dataflow.cpp
    formats/pt2/editor.cpp
    formats/pt2/exported_program.cpp
    formats/pt2/inference.cpp
    formats/pt2/interpreter.cpp
    formats/pt2/lowering.cpp
    formats/pt2/modes.cpp
    formats/pt2/nodes.cpp
    formats/pt2/operands.cpp
    formats/pt2/plan.cpp
    formats/pt2/provenance.cpp
    formats/pt2/reader.cpp
    formats/pt2/resizing.cpp
    formats/pt2/rewriter.cpp
    formats/pt2/schema.cpp
    formats/pt2/signature.cpp
    formats/pt2/sites.cpp
    formats/pt2/sources.cpp
    formats/pt2/symbolic.cpp
    formats/pt2/weight_uses.cpp
    formats/pt2/writer.cpp
    formats/pt2/zeros.cpp
    formats/weights/checkpoint_reader.cpp
    formats/weights/legacy_container.cpp
    formats/weights/numpy_recipes.cpp
    formats/weights/old_export_reader.cpp
    formats/weights/pickled_items.cpp
    formats/weights/safetensors_reader.cpp
    formats/weights/script_reader.cpp
    formats/weights/state_dict.cpp
    formats/weights/storage.cpp
    formats/weights/tensor_recipes.cpp
    formats/weights/zip_container.cpp
    import/importer.cpp
    import/python.cpp
    plan/plan.cpp
    program/batch_rows.cpp
    program/device.cpp
    program/flops.cpp
    program/inputs.cpp
    program/meter.cpp
    program/pass.cpp
    program/provenance.cpp
    program/recorder.cpp
    program/rewrite_rules.cpp
    program/run_support.cpp
    program/runner.cpp
    project/fingerprint.cpp
    ranks/store.cpp
    transforms/cast.cpp
    transforms/expression.cpp
    transforms/fold_batchnorm.cpp
    transforms/formula.cpp
    transforms/formula_functions.cpp
    transforms/head.cpp
    transforms/load_weights.cpp
    transforms/lora.cpp
    transforms/merge_lora.cpp
    transforms/prune.cpp
    transforms/quantize.cpp
    transforms/reinit.cpp
    transforms/scale.cpp
    transforms/set_tensors.cpp
    transforms/trial.cpp
    transforms/value_edit.cpp
    tuning/cut_cost.cpp
    tuning/feature_program.cpp
    tuning/fine_tuning.cpp
    tuning/optimiser.cpp
    tuning/probe.cpp
    tuning/regression.cpp
    tuning/saved_memory.cpp
    tuning/trainee.cpp
    tuning/training_pass.cpp
)
target_precompile_headers(moduscope_engine_aten PRIVATE
    <ATen/core/Tensor.h> <ATen/core/dispatch/Dispatcher.h> <nlohmann/json.hpp> <filesystem>)

# The importer is compiled in, so the programs need no files beside them.
set(importer ${PROJECT_SOURCE_DIR}/resources/importer)
file(GLOB importer_names CONFIGURE_DEPENDS RELATIVE ${importer} ${importer}/*.py
    ${importer}/moduscope/*.py)
foreach(name IN LISTS importer_names)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${importer}/${name})
    file(READ ${importer}/${name} text)
    string(APPEND importer_files "{\"${name}\", R\"python(${text})python\"},\n")
endforeach()
file(CONFIGURE OUTPUT importer_files.inc CONTENT "@importer_files@" @ONLY)
target_include_directories(moduscope_engine_aten PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

# So is the script that every exported plan is made from.
set(plan_template ${PROJECT_SOURCE_DIR}/resources/plan/template.py)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${plan_template})
file(READ ${plan_template} text)
file(CONFIGURE OUTPUT plan_template.inc CONTENT "R\"python(@text@)python\"" @ONLY)
set_source_files_properties(plan/script.cpp PROPERTIES INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})

add_library(moduscope_engine_jit OBJECT
    formats/torchscript/archive.cpp
    formats/torchscript/arguments.cpp
    formats/torchscript/casts.cpp
    formats/torchscript/conversions.cpp
    formats/torchscript/debug_records.cpp
    formats/torchscript/defaults.cpp
    formats/torchscript/flatten.cpp
    formats/torchscript/guard.cpp
    formats/torchscript/loader.cpp
    formats/torchscript/lowering.cpp
    formats/torchscript/method_editor.cpp
    formats/torchscript/nodes.cpp
    formats/torchscript/objects.cpp
    formats/torchscript/probes.cpp
    formats/torchscript/provenance.cpp
    formats/torchscript/reader.cpp
    formats/torchscript/rewriter.cpp
    formats/torchscript/script_program.cpp
    formats/torchscript/sources.cpp
    formats/torchscript/writer.cpp
    formats/torchscript/zeros.cpp
)
target_precompile_headers(moduscope_engine_jit PRIVATE
    <torch/csrc/jit/api/module.h> <torch/csrc/jit/ir/ir.h>)

foreach(group moduscope_engine_aten moduscope_engine_jit)
    target_include_directories(${group} PRIVATE ${PROJECT_SOURCE_DIR})
    target_link_libraries(${group} PRIVATE LibTorch::LibTorch nlohmann_json::nlohmann_json)
    target_sources(moduscope_engine PRIVATE $<TARGET_OBJECTS:${group}>)
endforeach()

if(MODUSCOPE_INSTALL)
    include(InstallEngine)
endif()
