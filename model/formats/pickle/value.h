#pragma once

#include "model/base/limits.h"

#include <cstdint>
#include <deque>
#include <optional>

namespace moduscope::pickle {

/// What a pickle describes, as inert data. Values refer to each other freely, in cycles too, and
/// all belong to one Heap.
struct Value {
    enum class Kind : uint8_t {
        None,
        Bool,
        Integer,
        Real,
        Text,
        Bytes,
        Tuple,
        List,
        Set,
        Dict,
        /// A class or function that the pickle names. It is never looked up.
        Global,
        /// A call that the pickle asks for. It is never made.
        Object,
        /// A reference to something outside the pickle; `arguments` is its id.
        Persistent,
    };
    struct Entry {
        const Value* key = nullptr;
        const Value* value = nullptr;
    };

    Kind kind = Kind::None;
    /// Of a Bool or an Integer.
    int64_t integer = 0;
    double real = 0;
    /// Of Text and Bytes. For a Global, and an Object made by one, "module.name".
    std::string_view text;
    /// An Object has these too if its class derives from list or dict.
    std::vector<const Value*> items;
    std::vector<Entry> entries;
    /// What an Object was called with, and what `__setstate__` would get.
    const Value* arguments = nullptr;
    const Value* state = nullptr;

    bool isCallOf(std::string_view name) const { return kind == Kind::Object && text == name; }
    /// The value under a text key. Null if there is none.
    const Value* find(std::string_view key) const;
    /// What would be in an Object's `__dict__` under this name. Null if there is none.
    const Value* attribute(std::string_view name) const;
    /// The dict of an Object's attributes. Null if its state is something else.
    const Value* attributes() const;

    // These throw Error for a value of another kind or length.
    const Value& at(size_t index) const;
    const Value& argument(size_t index) const;
    size_t argumentCount() const { return arguments == nullptr ? 0 : arguments->items.size(); }
    int64_t toInteger() const;
    std::vector<int64_t> toIntegers() const;
};

/// Owns values, so that neither a cycle nor deep nesting troubles their destruction. It throws
/// Error past amounts that no checkpoint comes near.
class Heap {
public:
    Value& make(Value::Kind kind);
    std::string_view keep(std::string text);
    /// Counts instructions and copied members, which take memory without making values.
    void countSteps(size_t count) { m_steps.spend(int64_t(count)); }
    /// Each byte that was read may be kept once more, in another encoding.
    void allowText(size_t bytes) { m_textBytes.raise(int64_t(bytes)); }

    const std::deque<Value>& values() const { return m_values; }

private:
    std::deque<Value> m_values;
    std::deque<std::string> m_texts;
    Allowance m_steps{limit::pickleSteps, "instructions and copies", "its pickle"};
    Allowance m_textBytes{limit::nameBytes, "bytes of names and copied text", "its pickle"};
};

/// The value much as Python would print it, cut short after about `limit` bytes.
std::string repr(const Value& value, size_t limit = 200);

} // namespace moduscope::pickle
