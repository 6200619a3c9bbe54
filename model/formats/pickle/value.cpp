#include "model/formats/pickle/value.h"

#include "model/base/error.h"

#include <algorithm>
#include <utility>

namespace moduscope::pickle {
namespace {

using Kind = Value::Kind;

/// Every level of nesting adds a bracket, so the limit also ends the recursion.
class Printer {
public:
    explicit Printer(size_t limit)
        : m_limit(limit)
    {
    }

    std::string textOf(const Value& value) &&
    {
        print(value);
        return shortened(m_text, m_limit);
    }

private:
    bool isFull() const { return m_text.size() > m_limit; }

    void printMembers(const Value& value, char open, char close, bool isCall = false)
    {
        m_text += open;
        const char* separator = "";
        for (auto at = value.items.begin(); at != value.items.end() && !isFull(); ++at) {
            m_text += std::exchange(separator, ", ");
            print(**at);
        }
        for (auto at = value.entries.begin(); at != value.entries.end() && !isFull(); ++at) {
            m_text += std::exchange(separator, ", ");
            print(*at->key);
            m_text += ": ";
            print(*at->value);
        }
        m_text += value.kind == Kind::Tuple && value.items.size() == 1 && !isCall ? "," : "";
        m_text += close;
    }

    void print(const Value& value)
    {
        switch (isFull() ? Kind::None : value.kind) {
        case Kind::None:
            m_text += "None";
            break;
        case Kind::Bool:
            m_text += value.integer != 0 ? "True" : "False";
            break;
        case Kind::Integer:
            m_text += std::to_string(value.integer);
            break;
        case Kind::Real:
            m_text += realText(value.real);
            break;
        case Kind::Text:
            m_text += inQuotes(value.text.substr(0, m_limit));
            break;
        case Kind::Bytes:
            m_text += concat('<', counted(std::ssize(value.text), "byte"), '>');
            break;
        case Kind::Tuple:
            printMembers(value, '(', ')');
            break;
        case Kind::List:
            printMembers(value, '[', ']');
            break;
        case Kind::Set:
        case Kind::Dict:
            printMembers(value, '{', '}');
            break;
        case Kind::Global:
            m_text += value.text.substr(0, m_limit);
            break;
        case Kind::Object:
            m_text += value.text.substr(0, m_limit);
            printMembers(*value.arguments, '(', ')', /*isCall=*/true);
            break;
        case Kind::Persistent:
            m_text += "<storage>";
            break;
        }
    }

    size_t m_limit;
    std::string m_text;
};

} // namespace

const Value* Value::find(std::string_view key) const
{
    const auto found = std::ranges::find_if(entries, [&](const Entry& entry) {
        return entry.key->kind == Kind::Text && entry.key->text == key;
    });
    return found == entries.end() ? nullptr : found->value;
}

const Value* Value::attributes() const
{
    // A class with __slots__ has a pair of dicts.
    const bool isPair = state != nullptr && state->kind == Kind::Tuple && state->items.size() == 2;
    const Value* dict = !isPair ? state : state->items[state->items[0]->kind == Kind::None ? 1 : 0];
    return dict != nullptr && dict->kind == Kind::Dict ? dict : nullptr;
}

const Value* Value::attribute(std::string_view name) const
{
    const Value* dict = attributes();
    return dict == nullptr ? nullptr : dict->find(name);
}

const Value& Value::at(size_t index) const
{
    if (index >= items.size())
        fail("expected a sequence of at least ", index + 1, ", not ", repr(*this, 60));
    return *items[index];
}

const Value& Value::argument(size_t index) const
{
    if (arguments == nullptr)
        fail("expected a call, not ", repr(*this, 60));
    return arguments->at(index);
}

int64_t Value::toInteger() const
{
    if (kind != Kind::Integer && kind != Kind::Bool)
        fail("expected an integer, not ", repr(*this, 60));
    return integer;
}

std::vector<int64_t> Value::toIntegers() const
{
    const Value& sequence = isCallOf("torch.Size") ? argument(0) : *this;
    if (sequence.kind != Kind::Tuple && sequence.kind != Kind::List)
        fail("expected integers, not ", repr(*this, 60));
    std::vector<int64_t> integers;
    integers.reserve(sequence.items.size());
    for (const Value* item : sequence.items)
        integers.push_back(item->toInteger());
    return integers;
}

Value& Heap::make(Value::Kind kind)
{
    checkLimit(std::ssize(m_values) + 1, limit::pickleValues, "values", "its pickle");
    return m_values.emplace_back(Value{.kind = kind});
}

std::string_view Heap::keep(std::string text)
{
    m_textBytes.spend(std::ssize(text));
    return m_texts.emplace_back(std::move(text));
}

std::string repr(const Value& value, size_t limit)
{
    return Printer(limit).textOf(value);
}

} // namespace moduscope::pickle
