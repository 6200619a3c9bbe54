#pragma once

// Private to the engine: this header includes Torch.

#include "model/formats/weights/container.h"
#include "model/formats/weights/item.h"

namespace moduscope::weights {

/// Recognises the calls by which pickles describe tensors and NumPy arrays, and makes the tensors
/// itself.
class TensorRecipes {
public:
    explicit TensorRecipes(const Container& container);

    /// The tensor that a value describes, without a name. Nothing if it describes none, and a
    /// plain item for a NumPy scalar or a tensor without values. Throws Error if it is damaged.
    std::optional<Item> read(const pickle::Value& value);
    /// How many tensors were saved from the meta device.
    int64_t valuelessCount() const { return m_valueless; }

private:
    std::optional<Item> readCall(const pickle::Value& call, int depth);
    /// The tensor inside a parameter, a subclass or a sparse tensor.
    Item readInner(const pickle::Value& value, int depth);
    at::Tensor strided(const pickle::Value& call, std::optional<at::ScalarType> type = {});
    at::Tensor quantised(const pickle::Value& call, int depth);
    at::Tensor sparse(const pickle::Value& call, int depth);
    std::pair<Bytes, at::ScalarType> storageOf(const pickle::Value& reference);
    /// Charges for a tensor that does not lie in the file's own bytes.
    void countCopy(const at::Tensor& tensor);

    const Container& m_container;
    /// A pickle can ask for the same conversion any number of times.
    Allowance m_copies{limit::growthBytes, "bytes of converted tensors", "the file"};
    /// Storages that had to be converted, so that all their tensors share one copy.
    std::unordered_map<const void*, std::pair<Bytes, at::ScalarType>> m_converted;
    int64_t m_valueless = 0;
};

} // namespace moduscope::weights
