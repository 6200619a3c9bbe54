#include "model/inspect/health.h"

#include "model/core/torch_types.h"

namespace moduscope {
namespace {

using Kind = Finding::Kind;

constexpr double largestFloat16 = 65504;
/// Beside the tensor's largest value, a channel this small is lost in float32's rounding.
constexpr double negligible = 1e-8;

/// What one pass over a tensor's values shows. Its channels are the slices along axis 0.
struct Scan {
    int64_t count = 0;
    int64_t nans = 0;
    int64_t infinities = 0;
    int64_t overflows = 0;
    double min = HUGE_VAL;
    double max = -HUGE_VAL;
    std::vector<double> channelPeaks;

    Scan(const Tensor& tensor, const Progress& progress)
    {
        const Shape shape = tensor.shape();
        channelPeaks.resize(shape.size() > 1 ? shape[0] : 1);
        const int64_t channelSize = realCount(tensor.torch()) / std::ssize(channelPeaks);
        forEachPiece(tensor.torch(), progress, [&](std::span<const double> piece) {
            while (!piece.empty()) {
                const size_t length =
                    std::min<size_t>(piece.size(), channelSize - count % channelSize);
                add(piece.first(length), channelPeaks[count / channelSize]);
                count += int64_t(length);
                piece = piece.subspan(length);
            }
        });
    }

    void add(std::span<const double> values, double& peak)
    {
        for (const double value : values) {
            if (!std::isfinite(value)) {
                ++(std::isnan(value) ? nans : infinities);
                peak = HUGE_VAL;
                continue;
            }
            min = std::min(min, value);
            max = std::max(max, value);
            peak = std::max(peak, std::abs(value));
            overflows += std::abs(value) > largestFloat16 ? 1 : 0;
        }
    }
};

void examine(const std::string& name, const TensorEntry& entry, const Progress& progress,
             std::vector<Finding>& findings)
{
    const Scan scan(entry.value, progress);
    const double peak = std::max(-scan.min, scan.max);
    const auto note = [&](Kind kind, int64_t count, const std::string& text) {
        if (count > 0)
            findings.push_back({kind, name, count, text});
    };
    const auto fraction = [&](int64_t count) {
        return concat(groupedDigits(count), " of ", counted(scan.count, "value"));
    };
    note(Kind::NotANumber, scan.nans, "NaN in " + fraction(scan.nans));
    note(Kind::Infinity, scan.infinities, "Infinity in " + fraction(scan.infinities));
    note(Kind::Overflow, scan.overflows,
         concat("Too large for float16: ", fraction(scan.overflows), ", up to ",
                std::setprecision(4), peak));

    if (scan.min == scan.max && scan.nans + scan.infinities == 0) {
        if (scan.count > 1 && !(peak == 0 && name.find("lora_B.") != name.npos)) // it starts so
            note(peak == 0 ? Kind::AllZero : Kind::Constant, scan.count,
                 peak == 0 ? "All zero" : "Constant: " + entry.value.valueText(0));
    } else if (entry.isParameter() && scan.channelPeaks.size() > 1) {
        Strings dead;
        for (size_t channel = 0; channel < scan.channelPeaks.size(); ++channel) {
            if (scan.channelPeaks[channel] <= peak * negligible)
                dead.push_back(std::to_string(channel));
        }
        note(Kind::DeadChannels, std::ssize(dead),
             concat("Dead channels, ", groupedDigits(std::ssize(dead)), " of ",
                    groupedDigits(std::ssize(scan.channelPeaks)), ": ", abridged(dead)));
    }
}

} // namespace

std::string_view findingName(Kind kind)
{
    return std::array{"nan", "inf", "float16_overflow", "dead_channels", "all_zero", "constant"}.at(
        size_t(kind));
}

std::vector<Finding> checkHealth(const Network& network, const Progress& progress)
{
    return network.origin().reading([&] {
        std::vector<Finding> findings;
        std::vector<bool> isDone(network.tensorCount());
        const int64_t total = network.byteCount();
        int64_t done = 0;
        for (const Outline::TensorName& name : network.outline().tensorNames()) {
            if (isDone[name.tensor])
                continue;
            isDone[name.tensor] = true;
            const TensorEntry& entry = network.tensor(name.tensor);
            if (entry.value.isDifferentiable() && entry.value.elementCount() > 0)
                examine(name.name, entry, progress, findings);
            progress.advance(done += entry.value.byteCount(), total);
        }
        std::ranges::stable_sort(findings, {}, &Finding::kind);
        return findings;
    });
}

} // namespace moduscope
