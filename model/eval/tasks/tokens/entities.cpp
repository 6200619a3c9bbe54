#include "model/eval/tasks/tokens/entities.h"

#include "model/data/dataset.h"

#include <algorithm>
#include <map>
#include <set>
#include <span>

namespace moduscope {
namespace {

using Tags = std::map<int64_t, Tag>;

/// Empty unless every class is a tag.
Tags tagsOf(const ConfusionMatrix& matrix)
{
    Tags tags;
    for (size_t i = 0; i < matrix.size(); ++i) {
        const std::optional<Tag> tag = Tag::from(matrix.nameAt(i));
        if (!tag)
            return {};
        tags[matrix.labels[i]] = *tag;
    }
    // Classes such as S, M and L are no tags, as none of them begins anything.
    const bool hasSpans = std::ranges::any_of(tags, [](const auto& entry) {
        return entry.second.type != Tag::untyped || entry.second.prefix == 'B';
    });
    return hasSpans ? tags : Tags();
}

/// Sorted by name.
Strings typesOf(const Tags& tags)
{
    std::set<std::string> types;
    for (const auto& [id, tag] : tags) {
        if (tag.prefix != 'O')
            types.insert(tag.type);
    }
    return {types.begin(), types.end()};
}

/// A run of the labelled tokens of one sample.
struct Entity {
    /// An index into the sorted types.
    int64_t type = 0;
    size_t first = 0;
    size_t last = 0;

    bool overlaps(const Entity& other) const { return first <= other.last && other.first <= last; }
};

/// An I- tag that continues nothing starts an entity, as in the CoNLL scorer.
std::vector<Entity> entitiesIn(std::span<const Prediction> tokens, int64_t Prediction::*side,
                               const Tags& tags, const Strings& types)
{
    std::vector<Entity> found;
    Tag previous;
    for (size_t i = 0; i < tokens.size(); ++i) {
        const Tag& tag = tags.at(tokens[i].*side);
        const bool continues = tag.isInner() && previous.isOpen() && tag.type == previous.type;
        if (continues)
            found.back().last = i;
        else if (tag.prefix != 'O')
            found.push_back({std::ranges::lower_bound(types, tag.type) - types.begin(), i, i});
        previous = tag;
    }
    return found;
}

/// Sorts the entities of one sample into the cells of the matrix.
void judge(std::span<const Prediction> tokens, const std::vector<Entity>& truths,
           const std::vector<Entity>& guesses, int64_t types, Entities& result)
{
    const int64_t boundary = types;
    const int64_t none = types + 1;
    const auto add = [&](const Entity& entity, int64_t row, int64_t column, int64_t& kind) {
        float confidence = 0;
        for (size_t i = entity.first; i <= entity.last; ++i)
            confidence += tokens[i].confidence / float(entity.last - entity.first + 1);
        result.predictions.push_back({tokens.front().sample, row, column, confidence,
                                      tokens[entity.first].position, tokens[entity.last].position});
        result.matrix.cells.push_back({size_t(row), size_t(column), 1});
        ++kind;
    };
    for (const Entity& truth : truths) {
        const auto guess = std::ranges::find_if(
            guesses, [&](const Entity& other) { return truth.overlaps(other); });
        if (guess == guesses.end())
            add(truth, truth.type, none, result.missed);
        else if (guess->first != truth.first || guess->last != truth.last)
            add(truth, truth.type, boundary, result.wrongBoundary);
        else
            add(truth, truth.type, guess->type,
                guess->type == truth.type ? result.correct : result.wrongType);
    }
    for (const Entity& guess : guesses) {
        if (std::ranges::none_of(truths,
                                 [&](const Entity& other) { return guess.overlaps(other); }))
            add(guess, none, guess.type, result.spurious);
    }
}

std::string wordsOf(const Passage& passage, size_t first, size_t last)
{
    if (first > last || last >= passage.words.size())
        return {};
    const size_t begin = std::min(passage.words[first].begin, passage.text.size());
    return passage.text.substr(begin, passage.words[last].end - begin);
}

/// seqeval takes F1 from the two ratios, which can differ from scikit-learn's in the last bit.
Report::Row rowOf(std::string name, int64_t hits, int64_t guessed, int64_t support)
{
    Report::Row row = Report::Row::of(std::move(name), hits, guessed, support);
    row.f1 = hits == 0 ? 0 : 2 * row.precision * row.recall / (row.precision + row.recall);
    return row;
}

} // namespace

std::string Entities::text() const
{
    return reportText(types, totals());
}

std::string Entities::summary() const
{
    return concat(groupedDigits(correct), " correct, ", groupedDigits(wrongType),
                  " of the wrong type, ", groupedDigits(wrongBoundary), " with a wrong boundary, ",
                  groupedDigits(missed), " missed, ", groupedDigits(spurious), " spurious.");
}

std::shared_ptr<const Entities> findEntities(const Evaluation& evaluation)
{

    const Tags tags = tagsOf(evaluation.matrix);
    const Strings types = typesOf(tags);
    if (types.empty())
        return nullptr;

    const auto result = std::make_shared<Entities>();
    ConfusionMatrix& matrix = result->matrix;
    matrix.names = types;
    matrix.names.insert(matrix.names.end(), {"(wrong boundary)", "(none)"});
    while (matrix.size() < matrix.names.size())
        matrix.labels.push_back(int64_t(matrix.size()));

    std::vector<int64_t> guessed(types.size());
    int64_t allGuessed = 0;
    for (std::span<const Prediction> rest = evaluation.predictions; !rest.empty();) {
        const std::span<const Prediction> tokens = firstSampleOf(rest);
        const std::vector<Entity> guesses = entitiesIn(tokens, &Prediction::predicted, tags, types);
        judge(tokens, entitiesIn(tokens, &Prediction::truth, tags, types), guesses,
              std::ssize(types), *result);
        for (const Entity& guess : guesses)
            ++guessed[guess.type];
        allGuessed += std::ssize(guesses);
        rest = rest.subspan(tokens.size());
    }
    matrix.setCells(matrix.cells);
    for (size_t i = 0; i < types.size(); ++i)
        result->types.push_back(rowOf(types[i], matrix.at(i, i), guessed[i], matrix.rowSum(i)));
    result->macroAverage = macroAverageOf(result->types);
    result->weightedAverage = weightedAverageOf(result->types);
    result->microAverage =
        rowOf(result->microAverage.name, result->correct, allGuessed, result->macroAverage.support);
    return result;
}

std::string guessText(const Evaluation& evaluation, const Prediction& entity,
                      const Passage& passage)
{
    const Tags tags = tagsOf(evaluation.matrix);
    const Strings types = typesOf(tags);
    if (entity.predicted != std::ssize(types))
        return {};
    const std::span<const Prediction> tokens(
        std::ranges::equal_range(evaluation.predictions, entity.sample, {}, &Prediction::sample));
    Strings guesses;
    for (const Entity& guess : entitiesIn(tokens, &Prediction::predicted, tags, types)) {
        const int32_t first = tokens[guess.first].position;
        const int32_t last = tokens[guess.last].position;
        if (first <= entity.lastPosition && entity.position <= last)
            guesses.push_back(
                concat(types[guess.type], ' ', inQuotes(wordsOf(passage, first, last))));
    }
    return "predicted " + join(guesses);
}

} // namespace moduscope
