#include "model/formats/pickle/unpickler.h"

#include "model/base/error.h"
#include "model/formats/pickle/calls.h"
#include "model/formats/pickle/opcodes.h"

#include <bit>
#include <charconv>
#include <cstring>
#include <map>

namespace moduscope::pickle {
namespace {

using Kind = Value::Kind;

template <typename... Parts> [[noreturn]] void damaged(const Parts&... parts)
{
    fail("its pickle is damaged: ", parts...);
}

class Unpickler {
public:
    Unpickler(std::string_view& bytes, Heap& heap)
        : m_bytes(bytes)
        , m_heap(heap)
    {
    }

    const Value& run()
    {
        for (;;) {
            m_heap.countSteps(1);
            const auto opcode = Opcode(number(1));
            if (opcode == Opcode::Stop)
                return pop();
            if (!readNumber(opcode) && !readText(opcode) && !buildContainer(opcode)
                && !buildObject(opcode) && !manageStack(opcode))
                damaged("unknown opcode 0x", std::hex, int(opcode));
        }
    }

private:
    uint64_t number(size_t width) { return takeNumber(m_bytes, width); }

    std::string_view sized(size_t width)
    {
        const std::string_view text = take(m_bytes, number(width));
        m_heap.allowText(text.size());
        return text;
    }

    std::string_view line()
    {
        const std::string_view text = take(m_bytes, m_bytes.find('\n'));
        take(m_bytes, 1);
        return text;
    }

    Value& push(Kind kind) { return *m_stack.emplace_back(&m_heap.make(kind)); }

    Value& top()
    {
        if (m_stack.size() <= (m_marks.empty() ? 0 : m_marks.back()))
            damaged("an instruction lacks its operand");
        return *m_stack.back();
    }

    Value& pop()
    {
        Value& value = top();
        m_stack.pop_back();
        return value;
    }

    std::vector<const Value*> popSome(size_t count)
    {
        std::vector<const Value*> values(count);
        while (count > 0)
            values[--count] = &pop();
        return values;
    }

    std::vector<const Value*> popToMark()
    {
        if (m_marks.empty())
            damaged("an instruction lacks its mark");
        auto values = popSome(m_stack.size() - m_marks.back());
        m_marks.pop_back();
        return values;
    }

    void pushSequence(Kind kind, std::vector<const Value*> items)
    {
        push(kind).items = std::move(items);
    }

    /// An integer too large for 64 bits becomes a real number.
    void pushDecimal(std::string_view digits, bool isReal)
    {
        Value& value = push(digits == "00" || digits == "01" ? Kind::Bool : Kind::Integer);
        if (!isReal
            && std::from_chars(digits.begin(), digits.end(), value.integer).ec == std::errc())
            return;
        value.kind = Kind::Real;
        if (std::from_chars(digits.begin(), digits.end(), value.real).ec
            == std::errc::invalid_argument)
            damaged("a number has no digits");
    }

    void pushTwosComplement(std::string_view bytes)
    {
        Value& value = push(bytes.size() <= sizeof(int64_t) ? Kind::Integer : Kind::Real);
        for (auto at = bytes.rbegin(); at != bytes.rend(); ++at) {
            const int digit = at == bytes.rbegin() ? int(int8_t(*at)) : int(uint8_t(*at));
            value.integer = int64_t((uint64_t(value.integer) << 8) + uint64_t(int64_t(digit)));
            value.real = value.real * 256 + digit;
        }
    }

    bool readNumber(Opcode opcode)
    {
        switch (opcode) {
        case Opcode::None:
            push(Kind::None);
            return true;
        case Opcode::NewTrue:
        case Opcode::NewFalse:
            push(Kind::Bool).integer = opcode == Opcode::NewTrue ? 1 : 0;
            return true;
        case Opcode::Int:
        case Opcode::Long:
        case Opcode::Float:
            pushDecimal(line(), opcode == Opcode::Float);
            return true;
        case Opcode::BinInt:
            push(Kind::Integer).integer = int32_t(number(4));
            return true;
        case Opcode::BinInt1:
        case Opcode::BinInt2:
            push(Kind::Integer).integer = int64_t(number(opcode == Opcode::BinInt1 ? 1 : 2));
            return true;
        case Opcode::Long1:
        case Opcode::Long4:
            pushTwosComplement(sized(opcode == Opcode::Long1 ? 1 : 4));
            return true;
        case Opcode::BinFloat:
            push(Kind::Real).real = std::bit_cast<double>(__builtin_bswap64(number(8)));
            return true;
        default:
            return false;
        }
    }

    bool readText(Opcode opcode)
    {
        const auto pushText = [this](Kind kind, std::string_view text) {
            push(kind).text = text;
            return true;
        };
        switch (opcode) {
        case Opcode::ShortBinString:
        case Opcode::ShortBinUnicode:
            return pushText(Kind::Text, sized(1));
        case Opcode::BinString:
        case Opcode::BinUnicode:
            return pushText(Kind::Text, sized(4));
        case Opcode::BinUnicode8:
            return pushText(Kind::Text, sized(8));
        case Opcode::ShortBinBytes:
            return pushText(Kind::Bytes, sized(1));
        case Opcode::BinBytes:
            return pushText(Kind::Bytes, sized(4));
        case Opcode::BinBytes8:
        case Opcode::ByteArray8:
            return pushText(Kind::Bytes, sized(8));
        // Protocol 0, which torch.save cannot write. Its escapes are left as they are.
        case Opcode::Unicode:
            return pushText(Kind::Text, line());
        case Opcode::String:
            take(m_bytes, 1);
            {
                const std::string_view quoted = line();
                return pushText(Kind::Text, quoted.substr(0, quoted.size() - 1));
            }
        default:
            return false;
        }
    }

    void append(const std::vector<const Value*>& items)
    {
        top().items.insert(top().items.end(), items.begin(), items.end());
    }

    static void setItems(const std::vector<const Value*>& pairs, Value& target)
    {
        if (pairs.size() % 2 != 0)
            damaged("a key has no value");
        for (size_t i = 0; i < pairs.size(); i += 2)
            target.entries.push_back({pairs[i], pairs[i + 1]});
    }

    bool buildContainer(Opcode opcode)
    {
        switch (opcode) {
        case Opcode::EmptyTuple:
            push(Kind::Tuple);
            return true;
        case Opcode::EmptyList:
            push(Kind::List);
            return true;
        case Opcode::EmptySet:
            push(Kind::Set);
            return true;
        case Opcode::EmptyDict:
            push(Kind::Dict);
            return true;
        case Opcode::Tuple1:
        case Opcode::Tuple2:
        case Opcode::Tuple3:
            pushSequence(Kind::Tuple, popSome(size_t(opcode) - size_t(Opcode::Tuple1) + 1));
            return true;
        case Opcode::Tuple:
            pushSequence(Kind::Tuple, popToMark());
            return true;
        case Opcode::List:
            pushSequence(Kind::List, popToMark());
            return true;
        case Opcode::FrozenSet:
            pushSequence(Kind::Set, popToMark());
            return true;
        case Opcode::Append:
            append(popSome(1));
            return true;
        case Opcode::Appends:
        case Opcode::AddItems:
            append(popToMark());
            return true;
        case Opcode::Dict:
        case Opcode::SetItem:
        case Opcode::SetItems: {
            const auto pairs = opcode == Opcode::SetItem ? popSome(2) : popToMark();
            setItems(pairs, opcode == Opcode::Dict ? push(Kind::Dict) : top());
            return true;
        }
        default:
            return false;
        }
    }

    void pushGlobal(std::string_view module, std::string_view name)
    {
        constexpr size_t longestName = 1000;
        if (module.size() + name.size() > longestName)
            damaged("a class has a name of more than ", longestName, " letters");
        push(Kind::Global).text = m_heap.keep(std::string(module).append(".").append(name));
    }

    void readGlobal()
    {
        const std::string_view module = line();
        pushGlobal(module, line());
    }

    void pushCall(const Value& callee, const Value& arguments)
    {
        m_stack.push_back(&describeCall(callee, arguments, m_heap));
    }

    bool buildObject(Opcode opcode)
    {
        switch (opcode) {
        case Opcode::Global:
            readGlobal();
            return true;
        case Opcode::StackGlobal: {
            const auto names = popSome(2);
            pushGlobal(names[0]->text, names[1]->text);
            return true;
        }
        case Opcode::Ext1:
        case Opcode::Ext2:
        case Opcode::Ext4:
            pushGlobal(
                "copyreg",
                concat("extension_", number(size_t{1} << (size_t(opcode) - size_t(Opcode::Ext1)))));
            return true;
        case Opcode::Reduce:
        case Opcode::NewObj:
        case Opcode::NewObjEx: {
            const auto call = popSome(opcode == Opcode::NewObjEx ? 3 : 2);
            pushCall(*call[0], *call[1]);
            return true;
        }
        case Opcode::Inst:
        case Opcode::Obj: {
            if (opcode == Opcode::Inst)
                readGlobal();
            Value& arguments = m_heap.make(Kind::Tuple);
            arguments.items = popToMark();
            const Value& callee =
                arguments.at(opcode == Opcode::Obj ? 0 : arguments.items.size() - 1);
            std::erase(arguments.items, &callee);
            pushCall(callee, arguments);
            return true;
        }
        case Opcode::Build: {
            const Value& state = pop();
            top().state = &state;
            return true;
        }
        case Opcode::PersistentId:
            push(Kind::Text).text = line();
            [[fallthrough]];
        case Opcode::BinPersistentId: {
            const Value& id = pop();
            push(Kind::Persistent).arguments = &id;
            return true;
        }
        default:
            return false;
        }
    }

    uint64_t memoKey(Opcode opcode)
    {
        if (opcode == Opcode::Memoize)
            return m_memo.size();
        if (opcode != Opcode::Get && opcode != Opcode::Put)
            return number(opcode == Opcode::BinGet || opcode == Opcode::BinPut ? 1 : 4);
        pushDecimal(line(), false);
        return pop().toInteger();
    }

    bool manageStack(Opcode opcode)
    {
        switch (opcode) {
        case Opcode::Proto:
            if (const uint64_t protocol = number(1); protocol > 5)
                fail("its pickle has protocol ", protocol, ", and only 0 to 5 are known");
            return true;
        case Opcode::Frame:
            number(8);
            return true;
        case Opcode::Mark:
            m_marks.push_back(m_stack.size());
            return true;
        case Opcode::Dup:
            m_stack.push_back(&top());
            return true;
        case Opcode::PopMark:
            popToMark();
            return true;
        case Opcode::Pop:
            !m_marks.empty() && m_marks.back() == m_stack.size() ? popToMark() : popSome(1);
            return true;
        case Opcode::Put:
        case Opcode::BinPut:
        case Opcode::LongBinPut:
        case Opcode::Memoize: {
            const uint64_t key = memoKey(opcode);
            m_memo.insert_or_assign(m_memo.end(), key, &top());
            return true;
        }
        case Opcode::Get:
        case Opcode::BinGet:
        case Opcode::LongBinGet: {
            const auto found = m_memo.find(memoKey(opcode));
            if (found == m_memo.end())
                damaged("it refers to a value that it never stored");
            m_stack.push_back(found->second);
            return true;
        }
        default:
            return false;
        }
    }

    std::string_view& m_bytes;
    Heap& m_heap;
    std::vector<Value*> m_stack;
    std::vector<size_t> m_marks;
    /// Not hashed, as a file could choose keys that collide.
    std::map<uint64_t, Value*> m_memo;
};

} // namespace

std::string_view take(std::string_view& bytes, uint64_t count)
{
    if (count > bytes.size())
        fail("the file is truncated");
    const std::string_view front = bytes.substr(0, count);
    bytes.remove_prefix(count);
    return front;
}

uint64_t takeNumber(std::string_view& bytes, size_t width)
{
    static_assert(std::endian::native == std::endian::little);
    uint64_t number = 0;
    std::memcpy(&number, take(bytes, width).data(), width);
    return number;
}

const Value& unpickle(std::string_view& bytes, Heap& heap)
{
    return Unpickler(bytes, heap).run();
}

} // namespace moduscope::pickle
