#pragma once

#include "model/base/progress.h"
#include "model/core/tensor.h"

namespace moduscope {

/// Scores are `features @ weight.T + bias`.
struct LinearClassifier {
    Tensor weight;
    Tensor bias;
};

/// What scikit-learn's StandardScaler and LogisticRegression(C=1) converge to, with the scaling
/// folded into the result. `labels` count from 0, and each of `classes` occurs.
LinearClassifier fitLogisticRegression(const Tensor& features, const Tensor& labels,
                                       int64_t classes, const Progress& progress);

} // namespace moduscope
