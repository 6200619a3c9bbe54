#include "model/program/pass.h"

#include "model/core/error.h"

#include <ATen/core/Tensor.h>
#include <ATen/ops/cat.h>

#include <algorithm>

namespace moduscope {
namespace {

/// Whether `axis` grows with the batch in every part.
bool followsBatch(const std::vector<PartialPass>& parts, const std::vector<at::Tensor>& pieces,
                  int64_t axis, int64_t factor)
{
    for (size_t i = 0; i < parts.size(); ++i) {
        if (pieces[i].dim() <= axis || pieces[i].size(axis) != parts[i].rows * factor)
            return false;
    }
    return factor > 0;
}

Tensor joinTensors(const std::vector<PartialPass>& parts,
                   const std::function<const Tensor&(const Pass&)>& pick)
{
    std::vector<at::Tensor> pieces;
    pieces.reserve(parts.size());
    for (const PartialPass& part : parts)
        pieces.push_back(pick(part.pass).torch());
    const at::Tensor first = pieces.front();

    int64_t axis = 0;
    int64_t factor = 1;
    while (axis < first.dim() && !followsBatch(parts, pieces, axis, 1))
        ++axis;
    if (axis == first.dim()) {
        axis = 0;
        factor = first.dim() > 0 ? first.size(0) / parts.front().rows : 0;
        if (!followsBatch(parts, pieces, axis, factor))
            return Tensor(first);
    }
    for (size_t i = 0; i < parts.size(); ++i)
        pieces[i] = pieces[i].narrow(axis, 0, parts[i].kept * factor);
    return Tensor(at::cat(pieces, axis));
}

} // namespace

Pass joinPasses(std::vector<PartialPass> parts)
{
    if (parts.size() == 1 && parts.front().kept == parts.front().rows)
        return std::move(parts.front().pass);

    Pass joined = parts.front().pass;
    for (const PartialPass& part : parts) {
        const auto& records = part.pass.records;
        if (part.pass.outputs.size() != joined.outputs.size()
            || !std::ranges::equal(records, joined.records, {}, &Pass::Record::site,
                                   &Pass::Record::site)) {
            fail("the model takes different branches for different batches, so what it computes "
                 "for them cannot be joined; run the samples as one batch");
        }
    }
    for (size_t i = 0; i < joined.outputs.size(); ++i) {
        joined.outputs[i].value = joinTensors(
            parts, [&](const Pass& pass) -> const Tensor& { return pass.outputs[i].value; });
    }
    for (size_t i = 0; i < joined.records.size(); ++i) {
        Pass::Record& record = joined.records[i];
        for (size_t member = 0; member < record.tensors.size(); ++member) {
            record.tensors[member] = joinTensors(parts, [&](const Pass& pass) -> const Tensor& {
                return pass.records[i].tensors.at(member);
            });
            record.shapes[member] = record.tensors[member].shape();
        }
    }
    return joined;
}

} // namespace moduscope
