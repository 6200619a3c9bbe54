#pragma once

#include "model/core/network.h"

namespace moduscope {

/// For each input of the program, the index in `names` of the tensor that feeds it; nothing for
/// an input that has a default. A lone name feeds the only input whatever it is called.
std::vector<std::optional<size_t>> matchInputs(const Network& network, const Strings& names);

/// Orders tensors as the program's inputs, converts them to the types that it expects, and
/// checks every size that the file records, except for the batch size.
std::vector<Tensor> bindInputs(const Network& network, const NamedTensors& given,
                               Strings& warnings);

/// Something to run the model on when the user has given nothing.
struct ExampleInput {
    NamedTensors tensors;
    /// False when the file has only shapes, and the values are seeded random ones.
    bool stored = true;
};

/// Nothing for a scripted file, which records neither values nor shapes.
std::optional<ExampleInput> exampleInput(const Network& network);

} // namespace moduscope
