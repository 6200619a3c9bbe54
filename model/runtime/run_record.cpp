#include "model/runtime/run_record.h"

#include "model/base/error.h"

#include <ATen/core/Tensor.h>
#include <ATen/ops/cat.h>

#include <algorithm>
#include <cmath>

namespace moduscope {
namespace {

Tensor joinTensors(const std::vector<PartialPass>& parts,
                   const std::function<const Tensor&(const PassResult&)>& pick)
{
    std::vector<at::Tensor> pieces;
    std::vector<Shape> shapes;
    std::vector<int64_t> rows;
    for (const PartialPass& part : parts) {
        if (!pick(part.pass).defined())
            return {};
        pieces.push_back(pick(part.pass).torch());
        shapes.push_back(pieces.back().sizes().vec());
        rows.push_back(part.rows);
    }
    const std::optional<BatchAxis> batch = batchAxisOf(shapes, rows);
    if (!batch)
        return Tensor(pieces.front());
    for (size_t i = 0; i < parts.size(); ++i)
        pieces[i] = pieces[i].narrow(batch->axis, 0, parts[i].kept * batch->factor);
    return Tensor(at::cat(pieces, batch->axis));
}

void joinRecord(const std::vector<PartialPass>& parts, size_t index, CallRecord& record)
{
    for (const auto list : {&CallRecord::tensors, &CallRecord::inputs, &CallRecord::gradients}) {
        for (size_t member = 0; member < (record.*list).size(); ++member)
            (record.*list)[member] =
                joinTensors(parts, [&](const PassResult& pass) -> const Tensor& {
                    return (pass.records[index].*list).at(member);
                });
    }
    for (size_t member = 0; member < record.tensors.size(); ++member)
        record.shapes[member] = record.tensors[member].shape();
    for (size_t part = 1; part < parts.size(); ++part) {
        const CallRecord& next = parts[part].pass.records[index];
        record.seconds += next.seconds;
        if (next.gradientNorm)
            record.gradientNorm = std::hypot(record.gradientNorm.value_or(0), *next.gradientNorm);
    }
}

} // namespace

std::optional<BatchAxis> batchAxisOf(const std::vector<Shape>& shapes,
                                     const std::vector<int64_t>& rows)
{
    const auto fits = [&](const BatchAxis& batch) {
        return batch.factor > 0
            && std::ranges::equal(shapes, rows, [&](const Shape& shape, int64_t count) {
                   return std::ssize(shape) > batch.axis
                       && shape[batch.axis] == count * batch.factor;
               });
    };
    const Shape& first = shapes.front();
    for (int64_t axis = 0; axis < std::ssize(first); ++axis) {
        if (fits({axis}))
            return BatchAxis{axis};
    }
    const BatchAxis folded{0, first.empty() ? 0 : first.front() / rows.front()};
    return fits(folded) ? std::optional(folded) : std::nullopt;
}

PassResult joinPasses(std::vector<PartialPass> parts)
{
    if (parts.size() == 1 && parts.front().kept == parts.front().rows)
        return std::move(parts.front().pass);

    PassResult joined = parts.front().pass;
    for (const PartialPass& part : parts) {
        const auto& records = part.pass.records;
        if (part.pass.outputs.size() != joined.outputs.size()
            || !std::ranges::equal(records, joined.records, {}, &CallRecord::site,
                                   &CallRecord::site)) {
            fail("the model takes different branches for different batches, so what it computes "
                 "for them cannot be joined; run the samples as one batch");
        }
    }
    for (size_t i = 0; i < joined.outputs.size(); ++i) {
        joined.outputs[i].value = joinTensors(
            parts, [&](const PassResult& pass) -> const Tensor& { return pass.outputs[i].value; });
    }
    for (size_t i = 0; i < joined.records.size(); ++i)
        joinRecord(parts, i, joined.records[i]);
    joined.keptBytes *= std::ssize(parts);
    return joined;
}

} // namespace moduscope
