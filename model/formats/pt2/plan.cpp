#include "model/formats/pt2/plan.h"

namespace moduscope::pt2 {

std::vector<Slot> slotsIn(const std::vector<Operand>& operands)
{
    std::vector<Slot> slots;
    for (const Operand& operand : operands)
        operand.collectSlots(slots);
    return slots;
}

void Operand::collectSlots(std::vector<Slot>& slots) const
{
    if (kind == Kind::Value)
        slots.push_back(slot);
    for (const Operand& member : members)
        member.collectSlots(slots);
}

std::vector<Slot> Instruction::readSlots() const
{
    return slotsIn(arguments);
}

std::vector<Slot> Instruction::resultSlots() const
{
    return slotsIn(results);
}

} // namespace moduscope::pt2
