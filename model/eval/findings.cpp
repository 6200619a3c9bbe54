#include "model/eval/findings.h"

#include <cmath>

namespace moduscope {

double Findings::meanOf(double ClassFigures::*figure) const
{
    double sum = 0;
    double count = 0;
    for (const ClassFigures& own : figures) {
        if (!std::isnan(own.*figure)) {
            sum += own.*figure;
            ++count;
        }
    }
    return sum / std::max(1.0, count);
}

void Findings::setClasses(const std::vector<int64_t>& ids, const Strings& namesById)
{
    classes = ids;
    names.clear();
    for (const int64_t id : ids)
        names.push_back(id < std::ssize(namesById) ? namesById[id] : concat(id));
}

void Findings::append(const Findings& more)
{
    std::ranges::copy(more.samples, std::back_inserter(samples));
    std::ranges::copy(more.tags, std::back_inserter(tags));
    std::ranges::copy(more.truths, std::back_inserter(truths));
    std::ranges::copy(more.found, std::back_inserter(found));
}

void Findings::restrictTo(const std::vector<int64_t>& kept)
{
    const auto isOther = [&](const auto& one) {
        return !std::ranges::binary_search(kept, one.sample);
    };
    samples = kept;
    std::erase_if(tags, isOther);
    std::erase_if(truths, isOther);
    std::erase_if(found, isOther);
}

} // namespace moduscope
