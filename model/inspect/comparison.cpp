#include "model/inspect/comparison.h"

#include "model/core/torch_types.h"
#include "model/formats/open.h"

#include <ATen/ops/view_as_real.h>

namespace moduscope {
namespace {

Movement movementOf(at::Tensor ours, at::Tensor theirs, const Progress& progress)
{
    if (ours.is_complex() && theirs.is_complex()) {
        ours = at::view_as_real(packed(ours));
        theirs = at::view_as_real(packed(theirs));
    } else if (ours.is_floating_point() && theirs.is_floating_point()) {
        at::Tensor& finer = ours.element_size() > theirs.element_size() ? ours : theirs;
        finer = finer.to((&finer == &ours ? theirs : ours).scalar_type());
    }

    Movement movement{.tensors = 1};
    forEachPiece(std::vector{ours, theirs}, progress,
                 [&](const std::vector<std::span<const double>>& pieces) {
                     for (size_t i = 0; i < std::min(pieces[0].size(), pieces[1].size()); ++i) {
                         const double mine = pieces[0][i];
                         const double other = pieces[1][i];
                         if (std::isfinite(mine) && std::isfinite(other)) {
                             movement.largestChange =
                                 std::max(movement.largestChange, std::abs(mine - other));
                             movement.squaredChange += (mine - other) * (mine - other);
                             movement.ourSquares += mine * mine;
                             movement.theirSquares += other * other;
                         } else if (mine != other && !(std::isnan(mine) && std::isnan(other))) {
                             ++movement.nonFinite;
                         }
                     }
                 });
    movement.moved = movement.largestChange > 0 || movement.nonFinite > 0 ? 1 : 0;
    return movement;
}

using Movements = std::unordered_map<TensorId, Movement>;

Movements measure(const Network& network, const Network& other, const KeyMatch& match,
                  const Progress& progress)
{
    Movements movements;
    int64_t done = 0;
    for (const KeyMatch::Pair& pair : match.matched) {
        progress.advance(done++, std::ssize(match.matched));
        const TensorId id = network.outline().findTensor(pair.ours).value();
        if (movements.contains(id))
            continue;
        const Tensor& value = network.tensor(id).value;
        Movement& movement = movements[id] = inContext(pair.ours, [&] {
            return movementOf(value.torch(), other.tensor(pair.theirs).value.torch(), progress);
        });
        // A count of batches would swamp the statistics beside it.
        if (lastComponent(pair.ours) == "num_batches_tracked")
            movement = {movement.tensors, movement.moved};
    }
    return movements;
}

Comparison::Row rowOf(const Network& network, const Outline::Node& node, const Movements& movements)
{
    Comparison::Row row{node.path};
    std::set<TensorId> seen;
    for (size_t i = node.tensorsBegin; i < node.tensorsEnd; ++i) {
        const TensorId id = network.outline().tensorNames()[i].tensor;
        if (const auto found = movements.find(id);
            found != movements.end() && seen.insert(id).second)
            (network.tensor(id).isParameter() ? row.parameters : row.buffers) += found->second;
    }
    return row;
}

} // namespace

double Movement::relativeChange() const
{
    return squaredChange == 0 ? 0 : std::sqrt(squaredChange / std::max(ourSquares, theirSquares));
}

Movement& Movement::operator+=(const Movement& other)
{
    tensors += other.tensors;
    moved += other.moved;
    nonFinite += other.nonFinite;
    largestChange = std::max(largestChange, other.largestChange);
    squaredChange += other.squaredChange;
    ourSquares += other.ourSquares;
    theirSquares += other.theirSquares;
    return *this;
}

std::string_view Comparison::Row::verdict() const
{
    if (parameters.nonFinite + buffers.nonFinite > 0)
        return "NaN or infinity";
    if (parameters.moved == 0)
        return buffers.moved == 0 ? "unchanged" : "only buffers moved";
    return parameters.moved < parameters.tensors ? "partly moved" : "moved";
}

std::string Comparison::summary() const
{
    const Row& all = rows.front();
    return concat(groupedDigits(all.parameters.moved), " of ",
                  counted(all.parameters.tensors, "parameter tensor"), " moved",
                  all.buffers.tensors == 0 ? ""
                                           : concat(", and ", groupedDigits(all.buffers.moved),
                                                    " of ", counted(all.buffers.tensors, "buffer")),
                  '.');
}

Network openCounterpart(const Network& network, const std::filesystem::path& path,
                        const std::string& key, const Progress& progress)
{
    Network picked = openModelAt(path, key, progress);
    if (key.empty() && KeyMatch(network, picked).matched.empty()) {
        for (const std::string& otherKey : picked.origin().otherKeys) {
            if (Network other = openModelAt(path, otherKey, progress);
                !KeyMatch(network, other).matched.empty())
                return other;
        }
    }
    return picked;
}

Comparison compareWeights(const Network& network, const Network& other, const Progress& progress)
{
    const KeyMatch match(network, other);
    if (match.matched.empty()) {
        fail(other.origin().path.string(),
             ": none of its tensors has the name and shape of one in the model",
             match.unexpected.empty() ? "" : "; it has " + abridged(match.unexpected, 3));
    }
    const Movements movements = network.origin().reading([&] {
        return other.origin().reading([&] { return measure(network, other, match, progress); });
    });

    Comparison comparison{.warnings = match.notes};
    for (const Outline::Node& node : network.outline().nodes()) {
        if (Comparison::Row row = rowOf(network, node, movements);
            row.parameters.tensors + row.buffers.tensors > 0)
            comparison.rows.push_back(std::move(row));
    }
    const auto note = [&](std::string_view why, const Strings& names) {
        if (!names.empty())
            comparison.warnings.push_back(
                concat("Not compared, ", why, ": ", abridged(names, 3), '.'));
    };
    note("only in this model", match.missing);
    note("only in the other file", match.unexpected);
    note("another shape", match.shapeConflicts(network, other));
    return comparison;
}

} // namespace moduscope
