#pragma once

#include "model/formats/pt2/symbolic.h"
#include "model/graph/listing.h"

#include <ATen/core/dispatch/Dispatcher.h>

#include <set>

namespace moduscope::pt2 {

/// An index into the values of one run.
using Slot = int;
inline constexpr Slot noSlot = -1;

/// How to get one argument, or where to put one result.
struct Operand {
    enum class Kind { Constant, Value, List, Device };

    Kind kind = Kind::Constant;
    c10::IValue constant;
    Slot slot = noSlot;
    std::vector<Operand> members;
    c10::TypePtr memberType;
    /// The operator takes a tensor here, so a number has to be wrapped as Python would.
    bool wantsTensor = false;

    static Operand value(Slot slot) { return {.kind = Kind::Value, .slot = slot}; }
    void collectSlots(std::vector<Slot>& slots) const;
};

std::vector<Slot> slotsIn(const std::vector<Operand>& operands);

struct Instruction;

struct Block {
    std::vector<Slot> parameters;
    std::vector<Instruction> instructions;
    std::vector<Operand> results;
};

/// A module call that is over once an instruction has run.
struct Exit {
    SiteId call = 0;
    std::vector<Slot> outputs;
};

/// A site that starts with an instruction, and the tensors from outside that it reads.
struct Entry {
    SiteId site = 0;
    std::vector<Slot> inputs;
};

struct Instruction {
    enum class Kind {
        Operator,
        Symbolic,
        EnterAutocast,
        LeaveAutocast,
        EnterGradMode,
        LeaveGradMode,
        Cond,
        WhileLoop,
        Map,
        Scan,
    };

    Kind kind = Kind::Operator;
    std::string name;
    std::optional<c10::OperatorHandle> handle;
    SymbolicFunction function = nullptr;
    std::vector<Operand> arguments;
    std::vector<Operand> results;
    std::vector<Block> blocks;

    /// Set on instructions that give tensors. Only the last node of a replaced operator has a site.
    std::optional<SiteId> call;
    std::optional<SiteId> site;
    /// The result is the first argument itself, changed in place or not at all.
    bool returnsFirstArgument = false;
    /// Outermost first.
    std::vector<Entry> entries;
    /// Innermost first.
    std::vector<Exit> exits;
    /// Values that nothing reads after this instruction.
    std::vector<Slot> released;

    std::vector<Slot> readSlots() const;
    std::vector<Slot> resultSlots() const;
};

/// A graph made ready to run: operators looked up, arguments decoded, names turned into slots.
/// Subgraphs that only set a context are inlined.
struct Plan {
    /// What feeds one parameter of the main block.
    struct Source {
        /// An input that the export turned into a constant is unused: the graph has its value.
        enum class Kind { Input, Tensor, Constant, Unused };
        Kind kind = Kind::Unused;
        /// The tensor's or the constant's name.
        std::string name;
        size_t input = 0;
    };

    Block main;
    std::vector<Source> sources;
    /// One for each result of the main block.
    Strings outputNames;
    /// By slot.
    std::vector<bool> holdsTensor;
    /// The parameters of the main block that the graph may write to.
    std::set<Slot> written;
    bool recordedInTraining = false;
    /// Why the plan cannot run; empty if it can.
    std::string obstacle;
};

} // namespace moduscope::pt2
