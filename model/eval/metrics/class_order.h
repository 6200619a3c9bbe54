#pragma once

#include "model/data/dataset.h"
#include "model/eval/evaluation.h"
#include "model/eval/metrics/confusion_matrix.h"

namespace moduscope {

/// By a class id of the data, the model's class that it should have instead.
using Reordering = std::map<int64_t, int64_t>;

/// How unlikely `hits` of `trials` are where each succeeds by `chance`: the negative logarithm of
/// Chernoff's bound. 0 if they are no more than chance gives.
double surprise(double hits, double trials, double chance);

/// The changes to the order of classes that score far higher than the diagonal, and higher than
/// chance would make the best of all orders. Mostly empty.
Reordering betterOrder(const ConfusionMatrix& matrix);

/// Throws Error, as a question that offers a label map, if the data's order of classes cannot be
/// trusted: it assumed another number of `classes`, or it was guessed and there is a better one.
void requireClassOrder(const ConfusionMatrix& matrix, const Dataset& data, int64_t classes);

/// The same for a run of tags, whose orders are scored by their micro F1.
void requireTagOrder(const Evaluation& run, const Dataset& data);

} // namespace moduscope
