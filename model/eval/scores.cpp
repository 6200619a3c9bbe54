#include "model/eval/scores.h"

#include "model/base/error.h"
#include "model/inspect/classifier.h"

#include <ATen/core/Tensor.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/where.h>
#include <ATen/ops/zeros_like.h>

#include <algorithm>
#include <array>

namespace moduscope {
namespace {

/// Masks are often saved with an axis for their one channel.
Tensor withoutChannel(const Tensor& labels)
{
    at::Tensor ids = labels.torch();
    for (const int64_t axis : {1, -1}) {
        if (ids.dim() > 3 && ids.size(axis) == 1)
            ids = ids.squeeze(axis);
    }
    return Tensor(ids);
}

[[noreturn]] void failToFind(const std::vector<const Task*>& tasks, const NamedTensors& outputs,
                             const Tensor& labels)
{
    std::string wanted;
    for (const Task* task : tasks)
        wanted += task->scoresNeededFor(labels);
    std::vector<Shape> shapes;
    for (const NamedTensor& output : outputs)
        shapes.push_back(output.value.shape());
    fail("labels of shape ", shapeText(labels.shape()),
         wanted.empty() ? " do not suit the task " + std::string(tasks.front()->name())
                        : " need scores of shape " + wanted,
         wanted.empty() ? ". The model gives " : ", but the model gives ",
         shapes.empty() ? "no tensor" : shapesText(shapes));
}

} // namespace

ScoreFinder::ScoreFinder(const Network& network, const Dataset& data)
    : m_network(network)
    , m_tasks(data.taskName().empty() ? allTasks() : std::vector{&taskNamed(data.taskName())})
    , m_layout{.isCausal = data.kind() == Dataset::Kind::Tensors && isCausalLanguageModel(network)}
{
    if (data.taskName().empty())
        std::erase(m_tasks, &multiLabel());
    for (const MappedLabel& label : data.mapping())
        m_classes = std::max(m_classes, label.id.value_or(0) + 1);
}

const Task* ScoreFinder::taskFitting(const Tensor& output, const Tensor& labels) const
{
    const auto found =
        std::ranges::find_if(m_tasks, [&](const Task* task) { return task->fits(output, labels); });
    return found == m_tasks.end() ? nullptr : *found;
}

Scored ScoreFinder::find(const NamedTensors& outputs, const Tensor& labels)
{
    const Tensor ids = withoutChannel(labels);
    const auto suits = [&](const Tensor& output) { return taskFitting(output, ids) != nullptr; };
    const bool isFirst = !m_reading;
    if (isFirst)
        m_reading = ScoreReading::of(m_network, outputs, suits, m_classes);
    const Task* task =
        m_reading ? taskFitting(outputs.at(m_reading->output()).value, ids) : nullptr;
    if (task == nullptr)
        failToFind(m_tasks, outputs, labels);

    const Task::Aligned aligned = task->align(outputs[m_reading->output()].value, ids, m_layout);
    if (isFirst && !aligned.note.empty())
        m_notes.push_back(aligned.note);
    const at::Tensor& scores = aligned.scores.torch();
    const int64_t rows = ids.shape().front();
    const int64_t positions = aligned.labels.elementCount() / rows;
    return {task,
            m_reading->forEachClass(Tensor(scores.reshape({rows, positions, scores.size(-1)})),
                                    task == &multiLabel() ? 2 : m_classes),
            Tensor(aligned.labels.torch().reshape({rows, positions})), m_reading->kind(),
            aligned.firstPosition};
}

} // namespace moduscope
