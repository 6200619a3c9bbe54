#include "model/transforms/channels/choice.h"
#include "model/transforms/registry.h"
#include "model/transforms/step_check.h"
#include "model/transforms/surgery.h"
#include "model/transforms/value_edit.h"
#include <ATen/ops/cat.h>

namespace moduscope {
namespace {

using TensorAxis = Coupling::TensorAxis;

class ChannelPruner {
public:
    ChannelPruner(Edit& edit, Coupling coupling)
        : m_edit(edit)
        , m_surgery(edit.network)
        , m_outline(m_surgery.before().outline())
        , m_coupling(std::move(coupling))
    {
        for (size_t name = 0; name < m_outline.tensorNames().size(); ++name) {
            if (edit.selection.tensors[name])
                m_selected.insert(m_outline.tensorNames()[name].tensor);
        }
    }

    void run(double amount, int64_t multiple)
    {
        m_removed = chooseUnits(m_surgery.before(), m_coupling, m_selected, amount, multiple);
        const Strings thinned = reviewLayers(multiple);
        // The inputs of a grouped convolution go by its groups, which are equal only beforehand.
        for (const bool isGrouped : {true, false}) {
            for (const TensorAxis& axis : m_coupling.axes) {
                if ((axis.groups > 1) == isGrouped)
                    shrink(axis);
            }
        }
        for (auto [site, size, channels, divisor, isInferred] : m_coupling.sizes) {
            const int64_t kept = std::ssize(keptPlaces(channels));
            size.counts = {size.value == -1 ? -1 : std::ssize(channels) / divisor, kept / divisor};
            size.value = isInferred ? -1 : kept / divisor;
            if (kept < std::ssize(channels))
                m_surgery.rewrite.sizes.emplace(site, size);
        }
        m_surgery.finish();
        const int64_t before = m_surgery.before().countParameters().total;
        m_edit.summary =
            concat("Thinned ", abridged(thinned, 3), ". With what is coupled, that changes ",
                   counted(std::ssize(m_changed), "module"), " and leaves ",
                   groupedDigits(m_edit.network.countParameters().total), " of ",
                   counted(before, "parameter"), '.');
    }

private:
    std::vector<int64_t> keptPlaces(const Channels& channels)
    {
        std::vector<int64_t> places;
        for (int64_t place = 0; place < std::ssize(channels); ++place) {
            if (!m_removed.contains(m_coupling.unitOf(channels[place])))
                places.push_back(place);
        }
        return places;
    }

    /// Says why selected layers stay whole, and returns how the others change.
    Strings reviewLayers(int64_t multiple)
    {
        const Strings terms = parseList(m_edit.step.select);
        Strings thinned;
        Strings heads;
        Strings refusals;
        bool hasLayers = false;
        bool isOnlyTooLittle = false;
        for (const TensorAxis& axis : m_coupling.axes) {
            if (axis.role != TensorAxis::Role::Outputs || !m_selected.contains(axis.tensor))
                continue;
            hasLayers = true;
            const std::string path(parentPath(m_outline.namesOf(axis.tensor).front()));
            const std::string& obstacle = m_coupling.obstacleTo(axis.channels.front());
            if (const size_t kept = keptPlaces(axis.channels).size(); kept < axis.channels.size())
                thinned.push_back(
                    concat(describePath(path), " (", axis.channels.size(), " → ", kept, ')'));
            else if (!obstacle.empty() && std::ranges::count(terms, path) > 0)
                fail(describePath(path), ' ', obstacle, ", so its channels must stay");
            else if (!obstacle.empty())
                (obstacle == feedsOutput ? heads : refusals)
                    .push_back(concat(describePath(path), ' ', obstacle));
            else
                isOnlyTooLittle = true;
        }
        if (!hasLayers)
            fail(inQuotes(m_edit.step.select),
                 " runs no convolution or linear layer with several outputs");
        if (thinned.empty() && isOnlyTooLittle)
            fail("no channel goes, as each layer keeps a multiple of ", multiple,
                 " ('round_to'). Remove a larger share");
        if (thinned.empty())
            fail("no channel can go: ", abridged(refusals.empty() ? heads : refusals, 3));
        if (!refusals.empty())
            m_edit.warnings.push_back(
                concat("These keep their channels: ", abridged(refusals, 3), '.'));
        return thinned;
    }

    void shrink(const TensorAxis& axis)
    {
        const std::vector<int64_t> kept = keptPlaces(axis.channels);
        if (kept.size() == axis.channels.size())
            return;
        Tensor& value = m_edit.network.tensor(axis.tensor).value;
        const at::Tensor old = value.torch();
        const at::Tensor places = Tensor::fromIntegers(kept).torch();
        if (axis.groups > 1) {
            const at::Tensor rows = places.remainder(old.size(1)).view({axis.groups, -1});
            std::vector<at::Tensor> parts = old.chunk(axis.groups);
            for (int64_t group = 0; group < axis.groups; ++group)
                parts[group] = parts[group].index_select(1, rows[group]);
            value = Tensor(at::cat(parts).contiguous());
        } else {
            value = Tensor(old.index_select(axis.axis, places).contiguous());
        }
        for (const std::string& name : m_outline.namesOf(axis.tensor)) {
            // They name the old sizes. Without them the shapes and the operators tell.
            if (const std::string path(parentPath(name)); m_changed.insert(path).second)
                std::erase_if(m_surgery.module(path).settings, [](const Setting& setting) {
                    return setting.name.empty() || setting.name.ends_with("groups");
                });
        }
    }

    Edit& m_edit;
    Surgery m_surgery;
    const Outline& m_outline;
    Coupling m_coupling;
    std::set<TensorId> m_selected;
    std::unordered_set<Channel> m_removed;
    std::set<std::string> m_changed;
};

void pruneChannels(Edit& edit)
{
    const double amount = edit.option<double>("amount");
    if (!(amount > 0 && amount < 1))
        fail("'amount' is a share between 0 and 1, such as 0.25, and not ", amount);
    const int64_t multiple = integerOption(edit, "round_to", 1, 1 << 20);
    edit.network.requireRunnable();
    const StepCheck check(edit.network, edit.progress);
    if (!check.ran())
        fail("channels are followed through a forward pass, and there is no input on which the "
             "file is "
             "known to run. Trace the model, or export it as a .pt2");
    ChannelPruner(edit, findCoupling(edit.network, check.inputs(), edit.progress))
        .run(amount, multiple);
    const auto shapeOf = [](const NamedTensor& output) { return output.value.shape(); };
    if (!std::ranges::equal(check.after(edit.network).outputs, check.before().outputs, {}, shapeOf,
                            shapeOf))
        fail(
            "the model's code depends on the old sizes, and its outputs would change their shapes");
}

} // namespace

Transform pruneChannelsTransform()
{
    return {
        .name = "prune_channels",
        .title = "Remove channels",
        .help =
            "Removes each selected layer's weakest output channels, or attention heads, from it "
            "and from all "
            "that is coupled to it. The model gets smaller and faster.",
        .options = {{"amount", "Share to remove", 0.25, /*required=*/true},
                    {"round_to", "Keep a multiple of", 8.0}},
        .apply = pruneChannels,
        .needsProgram = true,
        .needsFloatWeights = true};
}

} // namespace moduscope
