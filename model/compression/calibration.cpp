#include "model/transforms/calibration.h"

#include "model/compression/reading.h"
#include "model/core/torch_types.h"
#include "model/data/batch_reader.h"
#include "model/graph/traits.h"
#include "model/runtime/runner.h"

#include <bit>
#include <cmath>
#include <numeric>

namespace moduscope {
namespace {

/// Counts values by the leading bits of their float32 form, so it needs no range beforehand. A bin
/// is about 3% wide.
class ValueCounts {
public:
    void add(const at::Tensor& tensor)
    {
        at::Tensor values = tensor.to(at::kFloat);
        values = values.is_non_overlapping_and_dense() ? values : values.contiguous();
        for (const float value : std::span(values.const_data_ptr<float>(), values.numel()))
            ++m_counts[std::bit_cast<uint32_t>(value) >> droppedBits];
    }

    /// Of the ranges that end at a value, the one for which clipping and rounding together do least
    /// harm. Nothing if there are no values.
    std::optional<ByteGrid> bestGrid() const
    {
        if (std::reduce(m_counts.begin(), m_counts.end()) == 0)
            return std::nullopt;
        const std::vector<End> highs = endsOf(0);
        const std::vector<End> lows = endsOf(binCount / 2);
        double least = INFINITY;
        ByteGrid best;
        for (const End& high : highs) {
            for (const End& low : lows) {
                const double step = double(float((high.reach + low.reach) / UINT8_MAX));
                const double error =
                    high.clipped + low.clipped + (high.inside + low.inside) * step * step / 12;
                if (step > 0 && error < least) {
                    least = error;
                    best = {step, std::lround(low.reach / step)};
                }
            }
        }
        return best;
    }

private:
    static constexpr int droppedBits = 18;
    static constexpr size_t binCount = size_t{1} << (32 - droppedBits);

    /// One end of a range.
    struct End {
        double reach = 0;
        /// The squared error of the values beyond it.
        double clipped = 0;
        /// How many others have its sign. A 0 is always exact.
        double inside = 0;
    };

    static double edgeOf(size_t bin) { return std::bit_cast<float>(uint32_t(bin << droppedBits)); }

    /// For the values of one sign, whose bins start at `first`.
    std::vector<End> endsOf(size_t first) const
    {
        const auto counts = std::span(m_counts).subspan(first, binCount / 2);
        double inside = double(std::reduce(counts.begin() + 1, counts.end()));
        // Of the values beyond: how many, their sum, and that of their squares.
        std::array<double, 3> beyond{};
        std::vector<End> ends;
        for (size_t bin = counts.size() - 1; bin > 0; --bin) {
            const auto count = double(counts[bin]);
            if (count == 0)
                continue;
            const double reach = edgeOf(bin + 1);
            if (!std::isfinite(reach))
                fail("it gives NaN or infinity");
            ends.push_back(
                {reach, beyond[2] - 2 * reach * beyond[1] + reach * reach * beyond[0], inside});
            const double value = (edgeOf(bin) + reach) / 2;
            beyond = {beyond[0] + count, beyond[1] + count * value,
                      beyond[2] + count * value * value};
            inside -= count;
        }
        return ends.empty() ? std::vector<End>(1) : ends;
    }

    std::vector<int64_t> m_counts = std::vector<int64_t>(binCount);
};

/// Of what a layer reads, over all samples and positions.
class ChannelMeans {
public:
    void add(const at::Tensor& input, const std::string& op)
    {
        if (input.dim() == 0 || input.numel() == 0)
            return;
        const at::Tensor last = hasTrait(op, Trait::Convolution) ? input.movedim(1, -1) : input;
        const at::Tensor rows = last.reshape({-1, last.size(-1)});
        const at::Tensor sums = rows.sum(0, /*keepdim=*/false, at::kFloat);
        // Layers that share a weight may still differ in their groups.
        if (m_sums.defined() && m_sums.numel() != sums.numel())
            return;
        m_sums = m_sums.defined() ? m_sums.add(sums) : sums;
        m_count += rows.size(0);
    }

    Tensor result() const { return m_count > 0 ? Tensor(m_sums.div(m_count)) : Tensor(); }

private:
    at::Tensor m_sums;
    int64_t m_count = 0;
};

/// The first BatchNorm that has been trained knows how large its inputs are meant to be.
struct ScaleCheck {
    explicit ScaleCheck(const Network& network)
    {
        const std::vector<Site>& sites = network.program().listing().sites;
        const auto first = std::ranges::find_if(
            sites, [](const Site& one) { return hasTrait(one.op, Trait::BatchNorm); });
        const std::string path = first == sites.end() ? "" : first->path;
        if (first == sites.end()
            || !network.outline().findTensor(joinPath(path, "num_batches_tracked"))
            || !network.outline().findTensor(joinPath(path, "running_var"))
            || network.tensor(joinPath(path, "num_batches_tracked"))
                   .value.torch()
                   .eq(0)
                   .all()
                   .item<bool>())
            return;
        const auto stored = [&](const char* name) {
            return network.tensor(joinPath(path, name)).value.torch().to(at::kFloat);
        };
        site = SiteId(first - sites.begin());
        usualSquare =
            stored("running_var").add(stored("running_mean").square()).mean().item<double>();
    }

    void require(int64_t samples) const
    {
        // Another normalisation is within a factor of 10, and bytes for fractions are at 255.
        constexpr double mostOff = 40;
        if (const double factor = std::sqrt(squares / double(samples) / usualSquare);
            site != 0 && factor > mostOff)
            fail("its values are about ", std::lround(factor),
                 " times as large as those that the model's first BatchNorm was trained on. Scale "
                 "them as in training");
    }

    /// 0 if there is none.
    SiteId site = 0;
    double usualSquare = 1;
    double squares = 0;
};

} // namespace

Calibrated calibrate(const Network& network, const CalibrationRequest& request,
                     const Progress& progress)
{
    const auto data = openAsRead(request.data, network, request.reading, progress);
    Taps taps;
    std::multimap<SiteId, std::pair<size_t, size_t>> placesAndGroups;
    for (size_t group = 0; group < request.groups.size(); ++group) {
        for (const auto& [site, place] : request.groups[group]) {
            taps.keptInputs.insert(site);
            placesAndGroups.emplace(site, std::pair(place, group));
        }
    }
    ScaleCheck scale(network);
    if (scale.site != 0)
        taps.keptInputs.insert(scale.site);
    std::vector<ValueCounts> counts(request.groups.size());
    std::vector<ChannelMeans> means(request.groups.size());
    // On the CPU, so that a recipe gives the same model with a GPU and without.
    Runner runner(network, {}, taps);
    Calibrated result;
    inContext(request.data.string(), [&] {
        data->requireNoQuestion();
        Strings unreadable;
        bool hasValues = false;
        const std::vector<int64_t> samples = spreadOver(*data, request.samples);
        // One at a time, so that no padding counts, and few activations are held.
        for (const int64_t sample : samples) {
            const Batch batch = data->read(sample, 1);
            std::ranges::copy(batch.unreadable, std::back_inserter(unreadable));
            if (batch.samples.empty())
                continue;
            for (const NamedTensor& input : batch.inputs) {
                if (!input.value.torch().isfinite().all().item<bool>())
                    fail(data->sourceOf(sample), " has NaN or infinity");
                hasValues = hasValues || input.value.torch().ne(0).any().item<bool>();
            }
            for (const CallRecord& record : runner.run(batch.inputs, progress).records) {
                if (record.site == scale.site && !record.inputs.empty())
                    scale.squares +=
                        record.inputs.front().torch().to(at::kFloat).square().mean().item<double>();
                for (auto [at, end] = placesAndGroups.equal_range(record.site); at != end; ++at) {
                    const auto [place, group] = at->second;
                    if (place >= record.inputs.size()
                        || !record.inputs[place].torch().is_floating_point())
                        continue;
                    counts[group].add(record.inputs[place].torch());
                    means[group].add(record.inputs[place].torch(),
                                     network.program().listing().sites[record.site].op);
                }
            }
            ++result.samples;
        }
        reportUnreadable(unreadable, std::ssize(samples), result.warnings);
        if (!hasValues)
            fail("its samples are all 0, and so tell nothing about the ranges of the activations");
        scale.require(result.samples);
        for (size_t group = 0; group < counts.size(); ++group) {
            const auto& operands = request.groups[group];
            const SiteId site = operands.empty() ? 0 : operands.front().first;
            result.grids.push_back(inContext(
                "what comes before " + describePath(network.program().listing().sites[site].path),
                [&] { return counts[group].bestGrid(); }));
            result.means.push_back(means[group].result());
        }
    });
    return result;
}

} // namespace moduscope
