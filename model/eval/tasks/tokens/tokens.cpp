#include "model/eval/tasks/task.h"

#include "model/data/dataset.h"
#include "model/eval/tasks/class_axis.h"
#include "model/eval/tasks/tokens/entities.h"

namespace moduscope {

namespace {

/// A class for each position of a sequence: a tag, or the next token.
class TokenClassification : public Task {
public:
    std::string_view name() const override { return "tokens"; }
    std::string_view unit() const override { return "token"; }

    bool fits(const Tensor& output, const Tensor& labels) const override
    {
        return labels.shape().size() == 2 && hasScoresForEach(output.torch(), labels.torch());
    }

    std::string_view scoresNeededFor(const Tensor& labels) const override
    {
        return labels.shape().size() == 2 ? "[samples, tokens, classes]" : "";
    }

    Aligned align(const Tensor& output, const Tensor& labels, Layout& layout) const override
    {
        const at::Tensor scores =
            classesLast(output.torch(), labels.torch(), layout.hasClassesFirst);
        if (!layout.isCausal)
            return {Tensor(scores), labels};
        return {Tensor(scores.narrow(1, 0, scores.size(1) - 1)), Tensor(labels.torch().slice(1, 1)),
                1,
                "The model is causal, so each label is compared with the scores at the token "
                "before it, as in transformers."};
    }

    void sumUp(Evaluation& run) const override
    {
        Task::sumUp(run);
        run.entities = findEntities(run);
    }

    std::string sourceOf(const Prediction& prediction, const Dataset& data) const override
    {
        const std::string source = data.sourceOf(prediction.sample);
        const std::optional<Passage> passage = data.passageOf(prediction.sample);
        if (!passage || prediction.position >= std::ssize(passage->words))
            return concat(source, '[', prediction.position, ']');
        const Passage::Span word = passage->words[prediction.position];
        return concat(source, ' ', passage->text.substr(word.begin, word.end - word.begin));
    }

    std::string ignoredNote(const Evaluation& run, const Dataset& data) const override
    {
        if (data.kind() != Dataset::Kind::Text)
            return run.ignoredText();
        return concat(counted(run.ignored, "token"),
                      " without a label, such as special tokens and the later parts of words, did "
                      "not count.");
    }

    std::optional<Figure> leadingFigure(const Evaluation& run) const override
    {
        if (!run.entities)
            return std::nullopt;
        return Figure{"Entity F1", "entity_f1", run.entities->microAverage.f1};
    }

    Figures ownFigures(const Evaluation& run) const override
    {
        return {{"truncated_words", run.truncatedWords}};
    }

    std::string figuresText(const Evaluation& run) const override
    {
        return run.entities
            ? concat("\nEntities: ", run.entities->summary(), "\n\n", run.entities->text())
            : "";
    }
};

} // namespace

const Task& tokenClassification()
{
    static const TokenClassification task;
    return task;
}

} // namespace moduscope
