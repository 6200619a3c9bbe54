#pragma once

#include "model/document/data_source.h"
#include "model/image/box.h"

namespace moduscope {

/// What a detector finds in one sample, and what is there, in pixels of the model's input.
struct SampleObjects {
    /// Null if the outputs are no detector's. `size` is that of the input.
    static std::shared_ptr<const SampleObjects> of(const Network& network,
                                                   const DataSource::Sample& sample,
                                                   const NamedTensors& outputs,
                                                   Preprocessing::Size size);

    /// Whether the sample is of data with boxes. `found` then has only its classes.
    bool hasTruths = false;
    std::vector<Object> truths;
    /// The best first.
    std::vector<Object> found;
};

} // namespace moduscope
