#pragma once

#include "model/diagnosis/embedding.h"

namespace moduscope {

struct MapPoint {
    float x = 0;
    float y = 0;
};
using MapPoints = std::vector<MapPoint>;

/// A point for each row, by t-SNE with affinities that go by the ranks of each row's neighbours. It
/// starts from the first two principal components, so it draws no random numbers. `onStep`, which
/// may be empty, gets the points now and then.
MapPoints mapOf(const Embedding& embedding, const Progress& progress,
                const std::function<void(MapPoints)>& onStep = {});

} // namespace moduscope
