#include "model/runtime/resume_points.h"

#include <algorithm>
#include <numeric>
#include <set>

namespace moduscope::ir {
namespace {

/// The place just before a node, or after the last.
struct Place {
    std::vector<Key> crossing;
    bool canResume = true;
    /// Of all that comes before.
    double work = 0;
    int layers = 0;
};

std::vector<Place> placesIn(const Graph& graph, const Measures& measures)
{
    const Wiring wiring(graph);
    const int end = int(graph.nodes.size());
    std::vector<Place> places(end + 1);
    std::vector<double> work(end);
    for (ValueId id = 0; id < std::ssize(graph.values); ++id) {
        const Value& value = graph.values[id];
        const auto measure = measures.find(value.key);
        // What was never made is not needed.
        if (value.isFixed || measure == measures.end()
            || (wiring.maker[id] == Wiring::outside && id != graph.input))
            continue;
        if (id != graph.input)
            work[wiring.maker[id]] += measure->second.work;
        int last = std::ranges::count(graph.outputs, id) > 0 ? end : -1;
        for (const int reader : wiring.readers[id])
            last = std::max(last, reader);
        for (int i = wiring.maker[id] + 1; i <= last; ++i) {
            places[i].crossing.push_back(value.key);
            places[i].canResume = places[i].canResume && value.aliasGroup < 0;
        }
    }
    // Reading and decoding the input counts as a tenth of the pass.
    places.front().work = 1 + std::reduce(work.begin(), work.end()) / 10;
    for (int i = 0; i < end; ++i) {
        const bool hasWeights =
            work[i] > 0 && std::ranges::any_of(graph.nodes[i].inputs, [&](ValueId id) {
                return graph.values[id].isFixed && graph.values[id].isMutable;
            });
        places[i + 1].work = places[i].work + work[i];
        places[i + 1].layers = places[i].layers + (hasWeights ? 1 : 0);
    }
    return places;
}

} // namespace

std::unordered_set<Key> chooseResumePoints(const Graph& graph, const Measures& measures,
                                           int64_t budget)
{
    const std::vector<Place> places = placesIn(graph, measures);
    std::unordered_set<Key> kept;
    std::set<size_t> points;
    const auto bytesFor = [&](const Place& place) {
        int64_t bytes = 0;
        for (const Key key : place.crossing)
            bytes += kept.contains(key) ? 0 : measures.at(key).bytes;
        return bytes;
    };
    for (;;) {
        size_t best = 0;
        double bestYield = 0;
        for (size_t i = 0; i < places.size(); ++i) {
            const auto next = points.lower_bound(i);
            const double before = next == points.begin() ? 0 : places[*std::prev(next)].work;
            const double saved = places[i].work - before;
            // The end counts as a layer, for edits that change no output.
            const int layers =
                (next == points.end() ? places.back().layers + 1 : places[*next].layers)
                - places[i].layers;
            const int64_t bytes = bytesFor(places[i]);
            const double yield = saved * layers / double(bytes + 1);
            if (places[i].canResume && bytes <= budget
                && saved >= (places.back().work - before) / 10 && yield > bestYield) {
                best = i;
                bestYield = yield;
            }
        }
        if (bestYield == 0)
            return kept;
        budget -= bytesFor(places[best]);
        kept.insert(places[best].crossing.begin(), places[best].crossing.end());
        points.insert(best);
    }
}

} // namespace moduscope::ir
