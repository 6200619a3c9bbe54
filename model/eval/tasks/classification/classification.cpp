#include "model/eval/tasks/task.h"

#include "model/base/error.h"
#include "model/eval/metrics/uncertainty.h"

#include <ATen/core/Tensor.h>

#include <algorithm>

namespace moduscope {

namespace {

/// Whether it has one row of scores for each sample. Axes of length 1, as a convolutional head
/// leaves, do not matter, and a model that ends in squeeze() loses the batch axis with one sample.
bool hasRowOfScores(const at::Tensor& value, int64_t rows)
{
    if (value.dim() == 0 || value.size(0) != rows)
        return rows == 1 && value.dim() < 2;
    return std::ranges::count_if(value.sizes().slice(1), [](int64_t n) { return n != 1; }) <= 1;
}

at::Tensor classesOfOneHot(const at::Tensor& ids)
{
    if (!ids.eq(1).sum(1).eq(1).logical_and(ids.ne(0).sum(1).eq(1)).all().item<bool>())
        fail("the labels have the shape of the scores, ", shapeText(ids.sizes().vec()),
             ", but are not one-hot. If they are tags of 0 and 1, give --task multi-label");
    return ids.argmax(1);
}

/// One class for each sample, given as an id or one-hot.
class Classification : public Task {
public:
    std::string_view name() const override { return "classification"; }
    std::string_view unit() const override { return "sample"; }

    bool fits(const Tensor& output, const Tensor& labels) const override
    {
        const Shape shape = labels.shape();
        return shape.size() == 1 ? hasRowOfScores(output.torch(), shape.front())
                                 : shape.size() == 2 && output.shape() == shape;
    }

    std::string_view scoresNeededFor(const Tensor& labels) const override
    {
        return labels.shape().size() == 1 ? "[samples, classes], or one score a sample" : "";
    }

    Aligned align(const Tensor& output, const Tensor& labels, Layout& /*layout*/) const override
    {
        const at::Tensor& given = labels.torch();
        return {Tensor(output.torch().reshape({given.size(0), -1})),
                Tensor(given.dim() == 1 ? given : classesOfOneHot(given))};
    }

    // Samples are independent, so there are formulas.

    void sumUp(Evaluation& run) const override
    {
        run.accuracyInterval = wilsonInterval(run.matrix.accuracy(), run.matrix.total());
    }

    double pValueOf(std::vector<int64_t> gains) const override
    {
        return mcNemarTest(std::ranges::count(gains, 1), std::ranges::count(gains, -1));
    }

    Wording wording() const override { return {"", "McNemar's p", ""}; }
};

} // namespace

const Task& classification()
{
    static const Classification task;
    return task;
}

} // namespace moduscope
