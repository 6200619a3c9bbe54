#include "model/capture/spool.h"

#include "model/core/torch_types.h"
#include "model/formats/arrays/safetensors.h"
#include "model/runtime/run_record.h"

#include <ATen/ops/empty.h>
#include <c10/util/accumulate.h>

#include <algorithm>

namespace moduscope {

Spool::Spool(const std::filesystem::path& target)
    : m_place(target)
    , m_file(m_place.temporaryPath(), std::ios::in | std::ios::out | std::ios::binary)
{
}

void Spool::add(const NamedTensors& tensors, int64_t rows)
{
    for (size_t i = 0; m_rows.empty() && i < tensors.size(); ++i)
        m_series.push_back({tensors[i].name});
    if (!std::ranges::equal(tensors, m_series, {}, &NamedTensor::name, &Series::name))
        fail("the model takes different branches for different batches, so what it computes for "
             "them cannot be joined; run the samples as one batch");
    m_rows.push_back(rows);
    for (size_t i = 0; i < tensors.size(); ++i) {
        const at::Tensor& given = tensors[i].value.torch();
        const at::Tensor values = packed(given.is_quantized() ? given.dequantize() : given);
        m_series[i].sample = Tensor(at::empty({0}, values.scalar_type()));
        m_series[i].shapes.push_back(values.sizes().vec());
        m_series[i].offsets.push_back(m_file.tellp());
        m_file.write(static_cast<const char*>(values.const_data_ptr()),
                     std::streamsize(values.nbytes()));
    }
    if (!m_file.flush())
        fail("the captures cannot be written: ", causeOf(errno));
}

std::vector<Spool::Joined> Spool::write(std::ostream& stream, const Progress& progress)
{
    std::vector<Joined> joined;
    std::map<std::string, std::pair<const Series*, std::optional<int64_t>>> parts;
    NamedTensors layout;
    for (const Series& series : m_series) {
        const std::optional<BatchAxis> batch = batchAxisOf(series.shapes, m_rows);
        Shape shape = series.shapes.front();
        for (size_t i = 1; batch && i < series.shapes.size(); ++i) {
            Shape next = series.shapes[i];
            const int64_t length = std::exchange(next[batch->axis], shape[batch->axis]);
            if (next != shape)
                fail(series.name, " is ", shapeText(series.shapes.front()), " for one batch and ",
                     shapeText(series.shapes[i]),
                     " for another; pool it, or give all samples one size");
            shape[batch->axis] += length;
        }
        joined.push_back({series.name, series.sample.dtype(), shape});
        layout.push_back(
            {series.name,
             Tensor(at::empty(shape, series.sample.torch().options().device(at::kMeta)))});
        parts[series.name] = {&series, batch ? std::optional(batch->axis) : std::nullopt};
    }
    for (const std::string& name : writeSafetensorsHeader(layout, stream)) {
        progress.throwIfCancelled();
        copyJoined(*parts.at(name).first, parts.at(name).second, stream);
    }
    return joined;
}

/// Without an axis the tensor does not depend on the batch, and comes from the first.
void Spool::copyJoined(const Series& series, std::optional<int64_t> axis, std::ostream& stream)
{
    const int64_t outer =
        c10::multiply_integers(at::IntArrayRef(series.shapes.front()).slice(0, axis.value_or(0)));
    std::vector<char> run;
    for (int64_t index = 0; index < outer; ++index) {
        for (size_t batch = 0; batch < (axis ? series.shapes.size() : 1); ++batch) {
            run.resize(c10::multiply_integers(series.shapes[batch]) / outer
                       * series.sample.torch().element_size());
            if (!m_file.seekg(series.offsets[batch] + index * std::ssize(run))
                     .read(run.data(), std::ssize(run)))
                fail("the captures cannot be read back");
            stream.write(run.data(), std::ssize(run));
        }
    }
}

} // namespace moduscope
