#pragma once

#include "model/diagnosis/embedding.h"

namespace moduscope {

/// A way to divide the samples of a data set.
struct Facet {
    std::string name;
    Strings values;
    /// By sample, an index into `values`, or -1.
    std::vector<int32_t> valueOf;
};

/// By a column of the data's table, or else by something that can be measured: "brightness".
/// Numbers with many values are put into five ranges. Throws Error that lists what there is.
Facet facetNamed(const Dataset& data, const std::string& name, const Progress& progress);

/// By all that can be measured, and by each spare column that does more than name the samples.
std::vector<Facet> usualFacets(const Dataset& data, const Progress& progress);

/// By clustersIn(). A cluster is named after the one or two labels that most of its samples have,
/// if any.
Facet clusterFacet(const Embedding& embedding, const Dataset& data, const Progress& progress);

} // namespace moduscope
