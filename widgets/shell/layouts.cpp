#include "widgets/shell/layouts.h"

#include <QObject>

namespace moduscope {

const std::vector<Layout>& allLayouts()
{
    // clang-format off
    static const std::vector<Layout> all = {
        {"explore", QObject::tr("Explore"), "compass", "activations", {1, {}, {
            {0.30, {}, {{0.80, {"modules"}}, {0.20, {"history"}}}},
            {0.48, {"activations", "dataflow", "weights", "layers", "lens"}},
            {0.22, {}, {{0.66, {"sample", "prompt"}}, {0.34, {"details"}}}}}}},
        {"freeze", QObject::tr("Freeze"), "snow", "probes", {1, {}, {
            {0.30, {}, {{0.80, {"modules"}}, {0.20, {"history"}}}},
            {0.70, {}, {{0.42, {"map"}}, {0.58, {"probes", "trials", "memory", "check"}}}}}}},
        {"evaluate", QObject::tr("Evaluate"), "grid-3x3", "matrix", {1, {}, {
            {0.22, {}, {{0.62, {"evaluation"}}, {0.38, {"history", "modules"}}}},
            {0.78, {}, {
                {0.62, {}, {{0.73, {"matrix", "classes", "calibration", "runs", "compare", "sweep",
                                    "costs"}},
                            {0.27, {"sample"}}}},
                {0.38, {"samples"}}}}}}},
        {"diagnose", QObject::tr("Diagnose"), "binoculars", "embedding", {1, {}, {
            {0.22, {}, {{0.50, {"modules"}}, {0.50, {"sample"}}}},
            {0.78, {}, {
                {0.60, {}, {{0.40, {"embedding"}}, {0.60, {"matrix", "slices"}}}},
                {0.40, {"samples", "neighbours"}}}}}}},
    };
    // clang-format on
    return all;
}

} // namespace moduscope
