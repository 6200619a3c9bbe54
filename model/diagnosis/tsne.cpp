#include "model/diagnosis/tsne.h"

#include <ATen/TensorOperators.h>
#include <ATen/core/Tensor.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/fft_irfft2.h>
#include <ATen/ops/fft_rfft2.h>
#include <ATen/ops/linalg_qr.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/where.h>

#include <algorithm>
#include <cmath>

// Points are [2, rows] here, so that each coordinate lies in one piece.

namespace moduscope {
namespace {

/// Values from -1 to 1 without a pattern.
at::Tensor scattered(int64_t count)
{
    return at::arange(2 * count, at::kDouble).add(1).square().sin().view({2, count}).to(at::kFloat);
}

at::Tensor startingPoints(const at::Tensor& features)
{
    constexpr int powerSteps = 12;
    at::Tensor centred = features - features.mean(0);
    centred = centred / centred.abs().max().clamp_min(1e-30);
    at::Tensor axes = scattered(features.size(1)).t();
    for (int step = 0; step < powerSteps; ++step)
        axes = std::get<0>(at::linalg_qr(centred.t().mm(centred.mm(axes))));
    const at::Tensor points = centred.mm(axes).t();
    // Copies of one sample must not start on one spot, or nothing would ever part them.
    return 1e-2 * points / points.square().mean().sqrt().clamp_min(1e-30)
        + 1e-4 * scattered(features.size(0));
}

/// How all points push each other. They are spread over a grid, on which that is a convolution, so
/// it takes time in line with their number (Linderman and others, 2019).
class Repulsion {
public:
    at::Tensor on(const at::Tensor& points)
    {
        const at::Tensor shifted = points - points.amin(1, true);
        cover(shifted.max().item<double>(), points.options());
        const at::Tensor places = shifted / m_spacing;
        const at::Tensor corners = places.floor();
        const at::Tensor far = places - corners;
        const at::Tensor near = 1 - far;
        const at::Tensor weights =
            at::stack({near[0] * near[1], near[0] * far[1], far[0] * near[1], far[0] * far[1]});
        const at::Tensor first = (corners[0] * m_side + corners[1]).to(at::kLong);
        const at::Tensor cells = at::cat({first, first + 1, first + m_side, first + m_side + 1});
        const at::Tensor density =
            points.new_zeros({m_side * m_side}).index_add_(0, cells, weights.flatten());
        const at::Tensor fields =
            at::fft_irfft2(m_kernels * at::fft_rfft2(density.view({m_side, m_side}))).flatten(1);
        const at::Tensor felt = (fields.index_select(1, cells).view({3, 4, -1}) * weights).sum(1);

        // A point does not push itself, as that kernel is odd, but it is in its own sum.
        const at::Tensor apart = 2 * near * far;
        const double step = m_spacing * m_spacing;
        const at::Tensor both = apart[0] * apart[1];
        const at::Tensor one = apart[0] + apart[1] - 2 * both;
        const at::Tensor own = 1 - one * (step / (1 + step)) - both * (2 * step / (1 + 2 * step));
        return felt.slice(0, 0, 2) / (felt[2] - own).sum().clamp_min(1e-3);
    }

private:
    void cover(double extent, const at::TensorOptions& options)
    {
        constexpr double finestNeeded = 0.7;
        if (extent < m_extent && 2 * extent > m_extent)
            return;
        m_extent = 1.1 * extent + 1e-3;
        const int64_t cells =
            32 * std::clamp<int64_t>(std::llround(std::ceil(m_extent / finestNeeded / 32)), 1, 16);
        m_spacing = m_extent / double(cells - 2);
        m_side = 2 * cells; // half stays empty, or the convolution would wrap around
        const at::Tensor offsets = at::arange(-cells, cells, options).roll(cells) * m_spacing;
        const at::Tensor similarity =
            (1 + offsets.square() + offsets.square().unsqueeze(1)).reciprocal();
        m_kernels = at::fft_rfft2(at::stack({offsets.unsqueeze(1) * similarity.square(),
                                             offsets * similarity.square(), similarity}));
    }

    double m_extent = 0;
    double m_spacing = 0;
    int64_t m_side = 0;
    /// The spectra of the push along each axis, and of the similarity.
    at::Tensor m_kernels;
};

/// How neighbours pull at each other. `others` has those of each point in turn, and `affinities` a
/// value for each rank.
at::Tensor attractionOn(const at::Tensor& points, const at::Tensor& others,
                        const at::Tensor& affinities)
{
    const auto gapsAlong = [&](int64_t axis) {
        return points[axis]
            .index_select(0, others)
            .view({points.size(1), -1})
            .sub_(points[axis].unsqueeze(1));
    };
    const std::array gaps = {gapsAlong(0), gapsAlong(1)};
    const at::Tensor slack = gaps[0].square().addcmul_(gaps[1], gaps[1]).add_(1).div_(affinities);
    const auto pullOf = [&](const at::Tensor& gap) {
        gap.div_(slack);
        return gap.sum(1) - points.new_zeros({points.size(1)}).index_add_(0, others, gap.flatten());
    };
    return at::stack({pullOf(gaps[0]), pullOf(gaps[1])}) / (2 * points.size(1));
}

MapPoints pointsIn(const at::Tensor& points)
{
    const std::vector<float> values = Tensor(points.cpu()).toFloats();
    MapPoints result(values.size() / 2);
    for (size_t row = 0; row < result.size(); ++row)
        result[row] = {values[row], values[result.size() + row]};
    return result;
}

} // namespace

MapPoints mapOf(const Embedding& embedding, const Progress& progress,
                const std::function<void(MapPoints)>& onStep)
{
    constexpr int earlySteps = 125;
    constexpr int allSteps = 500;
    constexpr double earlyExaggeration = 12;
    constexpr double leastSpread = 1e-4;
    const int64_t count = std::ssize(embedding.samples);
    if (count < 2)
        return MapPoints(count);
    progress.announce("Drawing the map");
    // In a small set all would be neighbours of all.
    std::vector<int64_t> rows;
    for (int64_t row = 0; row < count; ++row) {
        const auto near = embedding.neighbours.of(row);
        for (const Neighbours::One& one :
             near.first(std::clamp<int64_t>(count / 6, 1, std::ssize(near))))
            rows.push_back(one.row);
    }
    const at::Device device(embedding.device.name);
    const at::Tensor others = Tensor::fromIntegers(rows).torch().to(device);
    const at::Tensor points = startingPoints(embedding.features.torch()).contiguous().to(device);
    const at::Tensor ranks = at::arange(std::ssize(rows) / count, points.options());
    const at::Tensor affinities = (ranks + 5).reciprocal() / (ranks + 5).reciprocal().sum();
    at::Tensor velocity = points.new_zeros(points.sizes());
    at::Tensor gains = points.new_ones(points.sizes());
    Repulsion repulsion;
    bool isEarly = true;
    for (int step = 0; step < allSteps; ++step) {
        progress.advance(step * count / allSteps, count);
        // Where there are no clusters, the exaggerated pull would draw all points onto one spot.
        isEarly = isEarly && step < earlySteps
            && (points - points.mean(1, true)).abs().max().item<double>() > leastSpread;
        const double exaggeration = isEarly ? earlyExaggeration : 1;
        const at::Tensor force =
            exaggeration * attractionOn(points, others, affinities) + repulsion.on(points);
        gains = at::where((force * velocity).gt(0), gains + 0.2, gains * 0.8).clamp_min(0.01);
        velocity =
            ((isEarly ? 0.5 : 0.8) * velocity + double(count) / exaggeration / 2 * gains * force)
                .clamp(-5, 5);
        points.add_(velocity);
        if (onStep && step % 25 == 0)
            onStep(pointsIn(points));
    }
    return pointsIn(points);
}

} // namespace moduscope
