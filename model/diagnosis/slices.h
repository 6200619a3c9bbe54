#pragma once

#include "model/diagnosis/facets.h"

namespace moduscope {

/// The samples of a run that share one value of a facet.
struct Slice {
    std::string column;
    std::string value;
    std::vector<int64_t> samples;
    /// See SampleOutcome.
    double accuracy = 0;
    std::pair<double, double> interval;
    /// The chance that as many samples drawn at random do this badly.
    double pValue = 1;
    /// That holds at the 5% level among all slices, by Holm's method.
    bool isWorse = false;

    /// "site: b".
    std::string title() const { return concat(column, ": ", value.empty() ? "empty" : value); }
};

/// Those that are worse than chance would make them come first, the surest first. The others are in
/// the order of the facets and of their values.
std::vector<Slice> slicesOf(const Evaluation& run, const std::vector<Facet>& facets);

/// The slice, its samples, its accuracy and its interval, as text for a table.
Strings cellsOf(const Slice& slice);

} // namespace moduscope
