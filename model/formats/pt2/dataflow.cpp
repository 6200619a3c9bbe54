#include "model/formats/pt2/dataflow.h"

#include <algorithm>
#include <map>

namespace moduscope::pt2 {
namespace {

/// A graph does not record what a module returned. It is taken to be what the call computed and
/// something after it reads.
class ExitFinder {
public:
    ExitFinder(Block& block, SiteId enclosing, const Plan& plan, const Listing& listing)
        : m_block(block)
        , m_enclosing(enclosing)
        , m_plan(plan)
        , m_listing(listing)
    {
    }

    void run()
    {
        for (Instruction& instruction : m_block.instructions) {
            if (!instruction.call)
                continue;
            for (const Slot slot : instruction.readSlots())
                noteRead(slot, *instruction.call);
            for (const Slot slot : instruction.resultSlots()) {
                if (m_plan.holdsTensor[slot])
                    m_producers[slot] = &instruction;
            }
            for (SiteId call = *instruction.call; call > m_enclosing; call = callerOf(call))
                m_calls[call].last = &instruction;
        }
        for (const Slot slot : slotsIn(m_block.results))
            noteRead(slot, m_enclosing);
        addIgnoredResults();

        for (auto call = m_calls.rbegin(); call != m_calls.rend(); ++call)
            call->second.last->exits.push_back({call->first, outputsOf(call->first, call->second)});
    }

private:
    struct Call {
        Instruction* last = nullptr;
        std::set<Slot> escaping;
    };

    SiteId callerOf(SiteId call) const { return m_listing.sites[call].caller; }

    /// The innermost call that computed a value.
    SiteId ownerOf(Slot slot) const
    {
        const auto found = m_producers.find(slot);
        return found == m_producers.end() ? m_enclosing : found->second->call.value_or(m_enclosing);
    }

    void noteRead(Slot slot, SiteId reader)
    {
        m_read.insert(slot);
        for (SiteId call = ownerOf(slot); call > m_enclosing && !m_listing.isWithin(reader, call);
             call = callerOf(call))
            m_calls[call].escaping.insert(slot);
    }

    /// These classes are known to return all that they compute, even what the caller drops.
    void addIgnoredResults()
    {
        static const std::set<std::string_view> classes = {"LSTM", "GRU", "RNN", "LSTMCell",
                                                           "MultiheadAttention"};
        for (const auto& entry : m_producers) {
            const SiteId call = ownerOf(entry.first);
            if (call > m_enclosing && !m_read.contains(entry.first) && isClass(call, classes))
                m_calls[call].escaping.insert(entry.first);
        }
    }

    bool isClass(SiteId call, const std::set<std::string_view>& classes) const
    {
        const std::string& type = m_listing.sites[call].qualifiedType;
        return type.starts_with("torch.nn.") && classes.contains(lastComponent(type));
    }

    /// After `x.to(x.dtype)` or `x.relu_()` the exporter calls x by the new name everywhere, so
    /// a module's own input can seem to leave it.
    bool isRenamedInput(Slot slot, SiteId call) const
    {
        while (m_listing.isWithin(ownerOf(slot), call)) {
            const Instruction& producer = *m_producers.at(slot);
            if (!producer.returnsFirstArgument || producer.arguments.empty())
                return false;
            slot = producer.arguments.front().slot;
        }
        return true;
    }

    std::vector<Slot> outputsOf(SiteId id, const Call& call) const
    {
        std::vector<Slot> outputs;
        std::ranges::copy_if(call.escaping, std::back_inserter(outputs),
                             [&](Slot slot) { return !isRenamedInput(slot, id); });
        if (outputs.empty())
            return call.last->resultSlots();
        if (outputs.size() == 2
            && returnsSwapped(m_listing.sites[id], m_producers.at(outputs[1])->name))
            std::swap(outputs[0], outputs[1]);
        return outputs;
    }

    Block& m_block;
    SiteId m_enclosing;
    const Plan& m_plan;
    const Listing& m_listing;
    std::unordered_map<Slot, const Instruction*> m_producers;
    std::set<Slot> m_read;
    std::map<SiteId, Call> m_calls;
};

/// A call takes what it reads from outside, in the order of first use. `weights` do not count.
void findEntries(Block& block, SiteId enclosing, const std::set<Slot>& weights, const Plan& plan,
                 const Listing& listing)
{
    std::map<SiteId, std::pair<Instruction*, size_t>> open;
    std::unordered_map<Slot, SiteId> owners;
    for (Instruction& instruction : block.instructions) {
        if (!instruction.call)
            continue;
        std::vector<SiteId> calls;
        for (SiteId call = *instruction.call; call > enclosing; call = listing.sites[call].caller)
            calls.insert(calls.begin(), call);
        std::vector<Slot> read = instruction.readSlots();
        std::erase_if(read,
                      [&](Slot slot) { return !plan.holdsTensor[slot] || weights.contains(slot); });

        for (const SiteId call : calls) {
            if (open.try_emplace(call, &instruction, instruction.entries.size()).second)
                instruction.entries.push_back({call});
            std::vector<Slot>& inputs = open[call].first->entries[open[call].second].inputs;
            for (const Slot slot : read) {
                if (!listing.isWithin(owners[slot], call) && std::ranges::count(inputs, slot) == 0)
                    inputs.push_back(slot);
            }
        }
        if (instruction.site)
            instruction.entries.push_back({*instruction.site, read});
        for (const Slot slot : instruction.resultSlots())
            owners[slot] = *instruction.call;
    }
}

void findReleases(Block& block)
{
    const std::vector<Slot> results = slotsIn(block.results);
    std::set<Slot> neededLater(results.begin(), results.end());
    for (auto at = block.instructions.rbegin(); at != block.instructions.rend(); ++at) {
        std::vector<Slot> touched = at->readSlots();
        std::ranges::copy(at->resultSlots(), std::back_inserter(touched));
        for (const Exit& exit : at->exits)
            std::ranges::copy(exit.outputs, std::back_inserter(touched));
        for (const Slot slot : touched) {
            if (neededLater.insert(slot).second)
                at->released.push_back(slot);
        }
    }
}

/// The slots that a block may write to, directly or through a view.
std::set<Slot> findWrites(const Block& block)
{
    std::set<Slot> written;
    const auto mark = [&](const Operand& operand) {
        std::vector<Slot> slots;
        operand.collectSlots(slots);
        written.insert(slots.begin(), slots.end());
    };
    const auto isWritten = [&](Slot slot) { return written.contains(slot); };
    for (auto at = block.instructions.rbegin(); at != block.instructions.rend(); ++at) {
        const bool resultIsWritten = std::ranges::any_of(at->resultSlots(), isWritten);
        if (at->handle) {
            const auto& formals = at->handle->schema().arguments();
            for (size_t i = 0; i < formals.size(); ++i) {
                const c10::AliasInfo* alias = formals[i].alias_info();
                const bool aliasesResult = alias != nullptr || (i == 0 && at->returnsFirstArgument);
                if ((alias != nullptr && alias->isWrite()) || (aliasesResult && resultIsWritten))
                    mark(at->arguments[i]);
            }
        }
        for (const Block& nested : at->blocks) {
            const std::set<Slot> inner = findWrites(nested);
            if (resultIsWritten || std::ranges::any_of(nested.parameters, [&](Slot s) {
                    return inner.contains(s);
                }))
                std::ranges::for_each(at->arguments, mark);
        }
    }
    return written;
}

void analyseBlock(Block& block, SiteId enclosing, const std::set<Slot>& weights, const Plan& plan,
                  const Listing& listing)
{
    ExitFinder(block, enclosing, plan, listing).run();
    findEntries(block, enclosing, weights, plan, listing);
    findReleases(block);
    for (Instruction& instruction : block.instructions) {
        for (Block& nested : instruction.blocks)
            analyseBlock(nested, instruction.call.value_or(enclosing), weights, plan, listing);
    }
}

} // namespace

void analyseDataflow(Plan& plan, const Listing& listing)
{
    std::set<Slot> weights;
    for (size_t i = 0; i < plan.sources.size(); ++i) {
        if (plan.sources[i].kind == Plan::Source::Kind::Tensor)
            weights.insert(plan.main.parameters[i]);
    }
    analyseBlock(plan.main, 0, weights, plan, listing);
    plan.written = findWrites(plan.main);
}

} // namespace moduscope::pt2
