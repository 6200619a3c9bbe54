#pragma once

#include "model/formats/pickle/opcodes.h"

#include <string>
#include <vector>

namespace moduscope::pickle {

/// Writes a pickle of protocol 2, instruction by instruction, in the subset that
/// `torch.load(weights_only=True)` accepts.
class Pickler {
public:
    Pickler() { put(Opcode::Proto).putNumber(2, 1); }

    Pickler& put(Opcode opcode) { return putNumber(uint8_t(opcode), 1); }
    Pickler& boolean(bool value) { return put(value ? Opcode::NewTrue : Opcode::NewFalse); }
    Pickler& integer(int64_t value)
    {
        return put(Opcode::Long1).putNumber(8, 1).putNumber(value, 8);
    }

    Pickler& integers(const std::vector<int64_t>& values)
    {
        put(Opcode::Mark);
        for (const int64_t value : values)
            integer(value);
        return put(Opcode::Tuple);
    }

    Pickler& text(std::string_view utf8)
    {
        put(Opcode::BinUnicode).putNumber(utf8.size(), 4).m_bytes.append(utf8);
        return *this;
    }

    Pickler& global(std::string_view module, std::string_view name)
    {
        put(Opcode::Global).m_bytes.append(module).append("\n").append(name).append("\n");
        return *this;
    }

    Pickler& orderedDict()
    {
        return global("collections", "OrderedDict").put(Opcode::EmptyTuple).put(Opcode::Reduce);
    }

    const std::string& finish() { return put(Opcode::Stop).m_bytes; }

private:
    Pickler& putNumber(uint64_t number, int width)
    {
        for (int byte = 0; byte < width; ++byte)
            m_bytes += char(number >> (8 * byte));
        return *this;
    }

    std::string m_bytes;
};

} // namespace moduscope::pickle
