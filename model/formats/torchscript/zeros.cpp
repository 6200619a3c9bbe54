#include "model/formats/torchscript/zeros.h"

#include "model/formats/torchscript/nodes.h"
#include "model/graph/rewrite_rules.h"

namespace moduscope::torchscript {
namespace {

/// Of an operator or a method. Null for other nodes.
const c10::FunctionSchema* schemaOf(const jit::Node& node)
{
    if (node.kind() != c10::prim::CallMethod)
        return node.maybeSchema();
    const auto type = node.input(0)->type()->cast<c10::ClassType>();
    const jit::Function* method = type ? type->findMethod(node.s(c10::attr::name)) : nullptr;
    return method != nullptr ? &method->getSchema() : nullptr;
}

/// The old node is left for the removal of dead code.
void supersede(jit::Node& old, jit::Value* result)
{
    if (markOf(old) != 0 && result->node()->kind() != c10::prim::GetAttr
        && markOf(*result->node()) == 0)
        result->node()->i_(markKey, markOf(old));
    old.output()->replaceAllUsesWith(result);
}

/// Simplifies what reads `zeros`. Any reader that remains gets them.
void simplifyReaders(jit::Value* zeros)
{
    jit::Graph& graph = *zeros->owningGraph();
    for (const jit::Use& use : jit::use_list(zeros->uses())) {
        jit::Node& reader = *use.user;
        const c10::FunctionSchema* schema = schemaOf(reader);
        if (schema == nullptr || use.offset >= schema->arguments().size())
            continue;
        const c10::Argument& formal = schema->arguments()[use.offset];
        const std::string_view op = reader.kind().toUnqualString();
        const auto bias = schema->argumentIndexWithName("bias");
        const jit::WithInsertPoint before(&reader);
        if (formal.name() == "bias" && formal.type()->cast<c10::OptionalType>()) {
            reader.replaceInput(use.offset, graph.insertConstant(c10::IValue()));
        } else if (!isTensorOperator(reader)) {
            continue;
        } else if (keepsZero(op, formal.name())
                   && (!bias || !reader.input(*bias)->type()->cast<c10::TensorType>())) {
            simplifyReaders(reader.output());
        } else if (op == "addmm" && use.offset == 0
                   && jit::toIValue(reader.namedInput("alpha")) == c10::IValue(1)) {
            supersede(reader, graph.insert(c10::aten::mm, {reader.input(1), reader.input(2)}));
        } else if (op == "add" && use.offset == 1
                   && reader.input(0)->node()->kind() == c10::prim::GetAttr) {
            // Any other operand has no known shape, and the sum may be what broadcasts it.
            supersede(reader, reader.input(0));
        }
    }
}

} // namespace

void dropTensor(jit::Node& attribute, const at::Tensor& old, bool ownerIsGone)
{
    jit::Graph& graph = *attribute.owningGraph();
    const std::vector<jit::NamedValue> dtype = {{"dtype", c10::IValue(old.scalar_type())}};
    const c10::IValue shape(old.sizes().vec());

    // Made from a neighbour, they are on the module's device.
    const auto owner = attribute.input()->type()->expect<c10::ClassType>();
    jit::Value* zeros = nullptr;
    for (size_t slot = 0; !ownerIsGone && zeros == nullptr && slot < owner->numAttributes();
         ++slot) {
        if (owner->is_parameter(slot) && owner->getAttribute(slot)->cast<c10::TensorType>()) {
            jit::Value* neighbour =
                graph.insertGetAttr(attribute.input(), owner->getAttributeName(slot));
            zeros = graph.insert(c10::Symbol::aten("new_zeros"), {neighbour, shape}, dtype);
        }
    }
    if (zeros == nullptr)
        zeros = graph.insert(c10::aten::zeros, {shape}, dtype);
    attribute.output()->replaceAllUsesWith(zeros);
    simplifyReaders(zeros);
}

} // namespace moduscope::torchscript
