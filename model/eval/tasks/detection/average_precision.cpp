#include "model/eval/tasks/detection/average_precision.h"

#include "model/eval/tasks/detection/matching.h"

#include <bitset>

namespace moduscope {
namespace {

constexpr size_t overlapCount = 10;

/// As NumPy's linspace rounds them.
double overlapAt(size_t index)
{
    return index + 1 == overlapCount ? 0.95
                                     : 0.5 + double(index) * ((0.95 - 0.5) / (overlapCount - 1));
}

struct RankedBox {
    double score = 0;
    /// By the overlap that is asked for.
    std::bitset<overlapCount> isHit;
    std::bitset<overlapCount> isInCrowd;
};

struct ClassRanking {
    int64_t objects = 0;
    /// The best first, and equal ones in the order of their images.
    std::vector<RankedBox> boxes;
};

std::vector<ClassRanking> rankingsOf(const Findings& findings, size_t overlaps)
{
    constexpr int mostInAnImage = 100;
    std::vector<ClassRanking> rankings(findings.classes.size());
    std::vector<int32_t> matches;
    forEachImage(findings, [&](const ImageObjects& image) {
        std::map<int32_t, int> counts;
        std::vector<Object> best;
        std::ranges::copy_if(image.found, std::back_inserter(best), [&](const Object& one) {
            return std::ssize(image.found) <= mostInAnImage
                || ++counts[one.classId] <= mostInAnImage;
        });
        std::vector<RankedBox> boxes(best.size());
        for (size_t overlap = 0; overlap < overlaps; ++overlap) {
            matchByClass({image.truths, best}, overlapAt(overlap), matches);
            for (size_t index = 0; index < best.size(); ++index) {
                boxes[index].isHit[overlap] = matches[index] >= 0;
                boxes[index].isInCrowd[overlap] = matches[index] == matchesCrowd;
            }
        }
        for (size_t index = 0; index < best.size(); ++index) {
            boxes[index].score = best[index].score;
            rankings[findings.indexOf(best[index].classId)].boxes.push_back(boxes[index]);
        }
        for (const Object& truth : image.truths)
            rankings[findings.indexOf(truth.classId)].objects += truth.isCrowd == 0 ? 1 : 0;
    });
    for (ClassRanking& ranking : rankings)
        std::ranges::stable_sort(ranking.boxes, std::greater(), &RankedBox::score);
    return rankings;
}

double averagePrecisionAt(const ClassRanking& ranking, size_t overlap)
{
    constexpr int steps = 100;
    if (ranking.objects == 0)
        return NAN;
    // At each hit, and then the best from there on.
    std::vector<double> precisions;
    double taken = 0;
    for (const RankedBox& box : ranking.boxes) {
        taken += box.isInCrowd[overlap] ? 0 : 1;
        if (box.isHit[overlap])
            precisions.push_back(double(precisions.size() + 1) / taken);
    }
    for (size_t hit = precisions.size(); hit-- > 1;)
        precisions[hit - 1] = std::max(precisions[hit - 1], precisions[hit]);
    double sum = 0;
    size_t hit = 0;
    for (int step = 0; step <= steps; ++step) {
        while (hit < precisions.size()
               && double(hit + 1) / double(ranking.objects) < step * (1.0 / steps))
            ++hit;
        sum += hit < precisions.size() ? precisions[hit] : 0;
    }
    return sum / (steps + 1);
}

} // namespace

std::vector<Findings::ClassFigures> averagePrecisions(const Findings& findings)
{
    std::vector<Findings::ClassFigures> all;
    for (const ClassRanking& ranking : rankingsOf(findings, overlapCount)) {
        Findings::ClassFigures& figures = all.emplace_back();
        for (size_t overlap = 0; overlap < overlapCount; ++overlap) {
            const double own = averagePrecisionAt(ranking, overlap);
            figures.averagePrecision += own / overlapCount;
            figures.at50 = overlap == 0 ? own : figures.at50;
            figures.at75 = overlap == 5 ? own : figures.at75;
        }
    }
    return all;
}

std::optional<Curves> precisionCurve(const Findings& findings, int64_t classId)
{
    if (!std::ranges::binary_search(findings.classes, classId))
        return std::nullopt;
    const auto isOfClass = [&](const Object& object) { return object.classId == classId; };
    Findings own{.samples = findings.samples, .classes = {classId}};
    std::ranges::copy_if(findings.truths, std::back_inserter(own.truths), isOfClass);
    std::ranges::copy_if(findings.found, std::back_inserter(own.found), isOfClass);
    const ClassRanking ranking = rankingsOf(own, 1).front();
    std::vector<std::pair<float, bool>> ranked;
    for (const RankedBox& box : ranking.boxes) {
        if (!box.isInCrowd[0])
            ranked.emplace_back(box.score, box.isHit[0]);
    }
    if (ranking.objects == 0 || ranked.empty())
        return std::nullopt;
    Curves curves = curvesOfScores(std::move(ranked), double(ranking.objects));
    curves.averagePrecision = averagePrecisionAt(ranking, 0);
    curves.rocArea = NAN;
    return curves;
}

} // namespace moduscope
