#include "model/eval/tasks/task.h"

#include "model/data/dataset.h"
#include "model/eval/metrics/uncertainty.h"

#include <algorithm>

namespace moduscope {

const std::vector<const Task*>& allTasks()
{
    static const std::vector<const Task*> tasks = {
        &classification(), &tokenClassification(), &segmentation(),
        &languageModel(),  &multiLabel(),          &detection(),
    };
    return tasks;
}

const Task& taskNamed(std::string_view name)
{
    Strings names;
    for (const Task* task : allTasks()) {
        if (task->name() == name)
            return *task;
        names.emplace_back(task->name());
    }
    fail("unknown task ", inQuotes(name), "; there are ", join(names));
}

void Task::keep(std::vector<Prediction> predictions, Evaluation& run) const
{
    std::ranges::move(predictions, std::back_inserter(run.predictions));
}

void Task::sumUp(Evaluation& run) const
{
    run.accuracyInterval = resampledInterval(run.predictions);
}

bool Task::isRight(const Evaluation& run, size_t thing) const
{
    return run.predictions[thing].isRight();
}

bool Task::haveSameLabels(std::span<const Prediction> first,
                          std::span<const Prediction> second) const
{
    return std::ranges::equal(first, second, {}, &Prediction::truth, &Prediction::truth);
}

double Task::pValueOf(std::vector<int64_t> gains) const
{
    return permutationTest(std::move(gains));
}

std::string Task::sourceOf(const Prediction& prediction, const Dataset& data) const
{
    return data.sourceOf(prediction.sample);
}

std::string Task::ignoredNote(const Evaluation& run, const Dataset& /*data*/) const
{
    return run.ignoredText();
}

} // namespace moduscope
