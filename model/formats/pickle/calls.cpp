#include "model/formats/pickle/calls.h"

namespace moduscope::pickle {
namespace {

using Kind = Value::Kind;

/// Legacy checkpoints refer to a module's class as ('module', class, file, source code).
std::string_view nameOf(const Value& callee)
{
    if (callee.kind == Kind::Persistent && callee.arguments->items.size() > 1)
        return callee.arguments->at(1).text;
    return callee.kind == Kind::Global ? callee.text : "object";
}

/// Protocol 2 stores bytes as the text whose Latin-1 encoding they are.
std::string latin1(std::string_view utf8)
{
    std::string bytes;
    for (size_t i = 0; i < utf8.size(); ++i) {
        if (uint8_t(utf8[i]) < 0x80 || i + 1 == utf8.size()) {
            bytes += utf8[i];
        } else {
            bytes += char((uint8_t(utf8[i]) << 6) | (uint8_t(utf8[i + 1]) & 0x3F));
            ++i;
        }
    }
    return bytes;
}

} // namespace

Value& describeCall(const Value& callee, const Value& arguments, Heap& heap)
{
    const std::string_view name = nameOf(callee);
    const Value* first = arguments.items.empty() ? nullptr : arguments.items.front();
    const std::string_view package = parentPath(name);
    const std::string_view builtin =
        package == "builtins" || package == "__builtin__" ? lastComponent(name) : "";

    Value& result = heap.make(Kind::Object);
    result.text = name;
    result.arguments = &arguments;
    if (builtin == "set" || builtin == "frozenset") {
        result.kind = Kind::Set;
        if (first != nullptr)
            result.items = first->items;
    } else if (builtin == "bytes" || builtin == "bytearray") {
        result.kind = Kind::Bytes;
        result.text = first != nullptr ? first->text : "";
    } else if (name == "_codecs.encode" && first != nullptr) {
        result.kind = Kind::Bytes;
        result.text = heap.keep(latin1(first->text));
    } else if (name == "collections.OrderedDict" || name == "collections.defaultdict") {
        result.kind = Kind::Dict;
        for (size_t i = 0; first != nullptr && i < first->items.size(); ++i) // from Python 2
            result.entries.push_back({&first->at(i).at(0), &first->at(i).at(1)});
    } else if (name == "copy_reg._reconstructor" || name == "copyreg._reconstructor") {
        // Protocols 0 and 1: (class, built-in base, the base's value).
        const Value& base = arguments.at(2);
        result.text = nameOf(arguments.at(0));
        result.items = base.items;
        result.entries = base.entries;
        result.arguments = &heap.make(Kind::Tuple);
    }
    heap.countSteps(result.items.size() + result.entries.size());
    return result;
}

} // namespace moduscope::pickle
