#include "model/capture/language_head.h"

#include "model/graph/arguments.h"
#include "model/graph/derived_program.h"
#include "model/graph/traits.h"
#include "model/inspect/blocks.h"
#include "model/inspect/classifier.h"
#include "model/inspect/language_kind.h"
#include "model/runtime/passes/registry.h"

#include <algorithm>

namespace moduscope {
namespace {

/// The calls of the blocks that run last, which of an encoder and a decoder are the decoder's.
std::set<SiteId> lastBlockCalls(const Network& network)
{
    std::set<SiteId> last;
    for (const std::vector<size_t>& list : findBlockLists(network)) {
        std::set<SiteId> calls;
        for (const size_t node : list) {
            const std::vector<SiteId>& sites = network.outline().nodes()[node].module->sites;
            calls.insert(sites.begin(), sites.end());
        }
        if (!calls.empty() && (last.empty() || *calls.rbegin() > *last.rbegin()))
            last = std::move(calls);
    }
    return last;
}

/// A block may also hand on its position bias or its keys, which have four axes.
void pickHiddenState(ir::Stack& stack)
{
    std::vector<Tensor> tensors = tensorsAmong(stack);
    std::erase_if(tensors, [](const Tensor& one) { return one.shape().size() != 3; });
    if (tensors.empty())
        fail("a block gives no tensor of [samples, positions, features]");
    stack = {tensors.back().torch().clone()}; // the next block may work in place
}

/// The graph up to its last mark, with an output for each block.
ir::Graph bodyOf(ir::Graph graph)
{
    while (!graph.nodes.empty() && graph.nodes.back().role != ir::Node::Role::Leave)
        graph.nodes.pop_back();
    graph.outputs.clear();
    for (ir::Node& node : std::exchange(graph.nodes, {})) {
        if (node.role == ir::Node::Role::Leave) {
            graph.outputs.push_back(graph.add({"block output", 0, pickHiddenState, node.inputs}));
        } else if (!node.isMark()) {
            graph.nodes.push_back(std::move(node));
        }
    }
    graph.outputNames.assign(graph.outputs.size(), {});
    return graph;
}

bool treatsPositionsApart(const ir::Node& node)
{
    return std::ranges::any_of(std::array{Trait::Tokenwise, Trait::Featurewise, Trait::Elementwise,
                                          Trait::Activation, Trait::Dropout},
                               [&](Trait trait) { return hasTrait(node.op, trait); });
}

/// What lies between the last mark and an output, for any number of positions. Throws
/// UnsupportedGraph if that reads anything else but weights, or mixes positions.
ir::Graph headOf(ir::Graph graph, size_t output)
{
    const auto mark = std::ranges::find(graph.nodes.rbegin(), graph.nodes.rend(),
                                        ir::Node::Role::Leave, &ir::Node::role);
    if (mark == graph.nodes.rend() || output >= graph.outputs.size())
        throw ir::UnsupportedGraph("its blocks do not run");
    const std::set<ir::ValueId> ofBlock(mark->inputs.begin(), mark->inputs.end());
    std::set<ir::ValueId> varying = ofBlock;
    for (auto node = mark.base(); node != graph.nodes.end(); ++node) {
        if (std::ranges::any_of(node->inputs, [&](ir::ValueId id) { return varying.contains(id); }))
            varying.insert(node->outputs.begin(), node->outputs.end());
    }

    std::set<ir::ValueId> wanted = {graph.outputs[output]};
    std::vector<ir::Node> nodes;
    for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
        const auto isWanted = [&](ir::ValueId id) {
            return wanted.contains(id) && !ofBlock.contains(id);
        };
        if (std::ranges::none_of(node->outputs, isWanted))
            continue;
        const bool varies = varying.contains(node->outputs.front());
        if (varies && hasTrait(node->op, Trait::Regroups)) {
            // Its sizes are those of the whole text.
            *node = {.op = "same",
                     .kernel = [](ir::Stack&) {},
                     .inputs = {node->inputs.front()},
                     .outputs = node->outputs,
                     .mayAlias = true};
        } else if (varies && !treatsPositionsApart(*node)) {
            throw ir::UnsupportedGraph(node->op + " follows its last block");
        }
        std::erase_if(wanted,
                      [&](ir::ValueId id) { return std::ranges::count(node->outputs, id) > 0; });
        wanted.insert(node->inputs.begin(), node->inputs.end());
        nodes.push_back(std::move(*node));
    }
    std::erase_if(wanted, [&](ir::ValueId id) { return graph.values[id].constant.has_value(); });
    if (wanted.size() != 1 || !ofBlock.contains(*wanted.begin()))
        throw ir::UnsupportedGraph("its scores come from more than its last block");

    graph.outputs = {graph.outputs[output]};
    graph.outputNames = {{}};
    graph.nodes.clear();
    graph.unpackInput({*wanted.begin()});
    std::ranges::move(nodes.rbegin(), nodes.rend(), std::back_inserter(graph.nodes));
    return graph;
}

} // namespace

LanguageHead::LanguageHead(const Network& network, RunOptions run, bool optimises, Outputs outputs,
                           const LanguageHead* earlier)
    : m_body(network)
    , m_run(std::move(run))
    , m_optimises(optimises)
    // About 64 MB of logits, and enough rows that reading the head's weights does not dominate.
    , m_positionsAtOnce(
          std::max<int64_t>(128, (int64_t{1} << 24) / (likelyClassCount(network) + 1)))
{
    const std::vector<ScoreOutput> scores = rankOutputs(network);
    m_lastOutput = scores.empty() ? 0 : scores.front().index;
    std::set<SiteId> calls = lastBlockCalls(network);
    if (calls.empty() || languageKindOf(network) == LanguageKind::None)
        return;
    if (outputs == Outputs::LastBlock)
        calls = {*calls.rbegin()};
    const Listing& listing = network.program().listing();
    std::vector<bool> taps(listing.sites.size());
    for (const SiteId call : calls)
        taps[call] = true;

    // Lowering takes a while, so it is done again only for another device.
    const auto whole = std::make_shared<ir::Graph>();
    try {
        *whole = network.program().lower(network, {m_run, taps, /*isFlat=*/true});
        headOf(*whole, m_lastOutput);
    } catch (const ir::UnsupportedGraph&) {
        return;
    }
    const auto lowered = [network, taps, whole,
                          device = m_run.device](const GraphRequest& request) {
        return request.run.device == device
            ? *whole
            : network.program().lower(network, {request.run, taps, true});
    };
    m_body = withGraph(network,
                       [lowered](const GraphRequest& request) { return bodyOf(lowered(request)); });
    m_head = withGraph(network, [lowered, output = m_lastOutput](const GraphRequest& request) {
        return headOf(lowered(request), output);
    });
    for (const SiteId call : calls)
        m_blocks.push_back(listing.sites[call].path);
    m_lastOutput = calls.size() - 1;

    if (earlier != nullptr && earlier->m_run == m_run && m_optimises) {
        const std::scoped_lock lock(earlier->m_mutex);
        if (const auto old = earlier->m_executors.find(m_run.device.name);
            old != earlier->m_executors.end())
            m_executors.try_emplace(old->first, ir::compile(*m_head, m_run, ir::Use::Optimised),
                                    m_run, old->second.prepared());
    }
}

const at::Tensor& LanguageHead::lastOf(const NamedTensors& outputs) const
{
    return outputs.at(m_lastOutput).value.torch();
}

const ir::Executor& LanguageHead::executorOn(const at::Device& device) const
{
    const std::scoped_lock lock(m_mutex);
    const RunOptions run{device.is_cpu() ? Device() : m_run.device, m_run.precision};
    if (!m_executors.contains(run.device.name)) {
        const ir::Use use = m_optimises ? ir::Use::Optimised : ir::Use::Exact;
        m_executors.try_emplace(run.device.name, ir::compile(m_head.value(), run, use), run);
    }
    return m_executors.at(run.device.name);
}

void LanguageHead::forLogits(const at::Tensor& features, const std::stop_token& stop,
                             const std::function<void(const at::Tensor&, int64_t)>& use) const
{
    // In equal portions, so that the last is no short one.
    const int64_t portions = (features.size(0) + m_positionsAtOnce - 1) / m_positionsAtOnce;
    int64_t first = 0;
    for (at::Tensor part : portions > 0 ? features.chunk(portions) : std::vector<at::Tensor>()) {
        if (m_head) {
            const auto arguments = [&] { return ir::Stack{part.unsqueeze(0).clone()}; };
            part = executorOn(part.device())
                       .compute({arguments, {.progress = {stop}}})
                       .at(0)
                       .toTensor()[0];
        }
        use(part.to(at::kFloat), first);
        first += part.size(0);
    }
}

} // namespace moduscope
