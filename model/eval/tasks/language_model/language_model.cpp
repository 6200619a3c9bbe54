#include "model/eval/tasks/task.h"

#include "model/data/dataset.h"
#include "model/eval/tasks/language_model/passages.h"

namespace moduscope {

namespace {

/// A token of the vocabulary to predict at each position. The data has lined them up already.
class LanguageModelling : public Task {
public:
    std::string_view name() const override { return "language-model"; }
    std::string_view unit() const override { return "token"; }

    bool fits(const Tensor& output, const Tensor& labels) const override
    {
        const Shape shape = output.shape();
        return shape.size() == 3 && Shape{shape[0], shape[1]} == labels.shape();
    }

    std::string_view scoresNeededFor(const Tensor& /*labels*/) const override { return {}; }

    Aligned align(const Tensor& output, const Tensor& labels, Layout& /*layout*/) const override
    {
        return {output, labels};
    }

    void sumUp(Evaluation& run) const override
    {
        Task::sumUp(run);
        run.perplexity = perplexityOf(run);
    }

    Wording wording() const override
    {
        return {.beforePValue = "Permuting passages, p", .afterUnknownLabel = ""};
    }

    std::string sourceOf(const Prediction& prediction, const Dataset& data) const override
    {
        return concat(data.sourceOf(prediction.sample), '[', prediction.position, ']');
    }
};

} // namespace

const Task& languageModel()
{
    static const LanguageModelling task;
    return task;
}

} // namespace moduscope
