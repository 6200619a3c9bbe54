#include "model/formats/torchscript/debug_records.h"

#include "model/formats/pickle/unpickler.h"

#include <map>

namespace moduscope::torchscript {
namespace {

namespace jit = torch::jit;
using pickle::Value;

class DebugRecords : public jit::SourceRangeUnpickler {
public:
    explicit DebugRecords(std::string_view bytes)
    {
        pickle::Heap heap;
        const Value& root = pickle::unpickle(bytes, heap);
        const bool hasTable = root.at(0).text == "FORMAT_WITH_STRING_TABLE";
        const Value* table = hasTable ? &root.at(1) : nullptr;
        std::map<const Value*, std::shared_ptr<jit::Source>> sources;
        for (const Value* record : (hasTable ? root.at(2) : root).items) {
            const Value& range = record->at(1); // source, start, end
            std::shared_ptr<jit::Source>& source = sources[&range.at(0)];
            if (!source)
                source = sourceOf(range.at(0), table);
            const auto within = [&](const Value& offset) {
                return std::min<size_t>(offset.toInteger(), source->size());
            };
            const size_t start = within(range.at(1));
            m_ranges.insert_or_assign(
                record->at(0).toInteger(),
                jit::SourceRange(source, start, std::max(start, within(range.at(2)))));
        }
    }

    std::optional<jit::SourceRange>
    findSourceRangeThatGenerated(const jit::SourceRange& range) override
    {
        const auto after = m_ranges.upper_bound(range.start());
        return after == m_ranges.begin() ? std::nullopt : std::optional(std::prev(after)->second);
    }

private:
    /// Its text, its file and its first line. With a table, the first two are indices into that.
    std::shared_ptr<jit::Source> sourceOf(const Value& source, const Value* table)
    {
        const auto textOf = [&](const Value& piece) {
            const Value& text = table != nullptr ? table->at(piece.toInteger()) : piece;
            m_bytes.spend(std::ssize(text.text) + 1);
            return text.text;
        };
        std::string text(table != nullptr ? std::string_view() : textOf(source.at(0)));
        // TorchScript pickles a list of integers as a call that takes the list.
        const Value& pieces =
            source.at(0).argumentCount() > 0 ? source.at(0).argument(0) : source.at(0);
        for (const Value* piece : pieces.items)
            text += textOf(*piece);
        return std::make_shared<jit::Source>(text, std::string(textOf(source.at(1))),
                                             source.at(2).toInteger());
    }

    /// By where they start in the file of code.
    std::map<size_t, jit::SourceRange> m_ranges;
    Allowance m_bytes{limit::growthBytes, "bytes of source code"};
};

} // namespace

std::shared_ptr<jit::SourceRangeUnpickler> readDebugRecords(std::string_view bytes)
{
    try {
        return std::make_shared<DebugRecords>(bytes);
    } catch (const Error&) {
        return nullptr;
    }
}

} // namespace moduscope::torchscript
