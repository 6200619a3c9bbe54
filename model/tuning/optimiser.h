#pragma once

#include "model/tuning/fine_tuning.h"

namespace moduscope {

/// LibTorch's AdamW or SGD, with the loss scaling that float16 needs.
class Optimiser {
public:
    /// `options` must have the learning rate and the weight decay filled in.
    Optimiser(const std::vector<Tensor>& body, const std::vector<Tensor>& head,
              const TuningOptions& options);
    ~Optimiser();
    Optimiser(const Optimiser&) = delete;
    Optimiser& operator=(const Optimiser&) = delete;

    /// Adds the gradients of a loss.
    void add(const Tensor& loss) const;
    /// Updates the parameters by those gradients times `factor`, and forgets them.
    void step(double factor);

    /// Of the gradients that the last step had, and of the state that is kept between steps.
    int64_t gradientBytes() const { return m_gradientBytes; }
    int64_t stateBytes() const { return m_gradientBytes * m_moments; }

private:
    struct Inner;

    std::unique_ptr<Inner> m_inner;
    int64_t m_moments;
    double m_lossScale;
    int64_t m_gradientBytes = 0;
};

} // namespace moduscope
