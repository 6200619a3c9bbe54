#include "model/formats/torchscript/conversions.h"

#include "model/formats/torchscript/nodes.h"

#include <torch/csrc/jit/api/function_impl.h>
#include <torch/csrc/jit/frontend/resolver.h>
#include <torch/csrc/jit/passes/inliner.h>

namespace moduscope::torchscript {
namespace {

constexpr const char* source = R"(
def floating_type(x: Tensor, otherwise: int) -> int:
    return x.dtype if x.is_floating_point() and x.dim() > 0 else otherwise

def tensor(x: Tensor, dtype: int) -> Tensor:
    return x.to(dtype) if x.is_floating_point() and x.dim() > 0 else x

def optional(x: Optional[Tensor], dtype: int) -> Optional[Tensor]:
    return None if x is None else tensor(x, dtype)

def in_list(x: List[Tensor], dtype: int) -> List[Tensor]:
    return [tensor(member, dtype) for member in x]

def in_dict(x: Dict[str, Tensor], dtype: int) -> Dict[str, Tensor]:
    return {key: tensor(x[key], dtype) for key in x.keys()}
)";

/// Inlines a function of `source`. Null if it does not take a value of this type.
jit::Value* insertCall(const std::string& name, jit::Value* value, jit::Value* dtype)
{
    // Each archive has a lock of its own, and all share these graphs.
    static std::mutex mutex;
    const std::scoped_lock lock(mutex);
    static const jit::CompilationUnit unit(source);
    const std::shared_ptr<jit::Graph> body = jit::toGraphFunction(unit.get_function(name)).graph();
    if (!value->type()->isSubtypeOf(*body->inputs().front()->type()))
        return nullptr;
    jit::Inline(*body);
    return jit::insertGraph(*value->owningGraph(), *body, {value, dtype}).front();
}

} // namespace

jit::Value* insertConversion(jit::Value* value, jit::Value* dtype)
{
    jit::Graph& graph = *value->owningGraph();
    const jit::Node* producer = value->node();
    if (!holdsTensors(value->type()) || value->mustBeNone()
        || producer->kind() == c10::prim::NumToTensor)
        return value;
    const auto convert = [&](jit::Value* member) { return insertConversion(member, dtype); };
    if (const auto tuple = value->type()->cast<c10::TupleType>()) {
        const auto members = producer->kind() == c10::prim::TupleConstruct
            ? value->node()->inputs()
            : jit::createTupleUnpack(value);
        return graph
            .insertNode(
                graph.createTuple(c10::fmap(members, convert), tuple->name() ? tuple : nullptr))
            ->output();
    }
    for (const char* name : {"tensor", "optional", "in_list", "in_dict"}) {
        if (jit::Value* converted = insertCall(name, value, dtype))
            return converted;
    }
    return value;
}

jit::Value* insertFloatingType(jit::Value* tensor, jit::Value* otherwise)
{
    return insertCall("floating_type", tensor, otherwise);
}

bool isConverted(const jit::Value& value)
{
    return std::ranges::any_of(value.uses(), [](const jit::Use& use) {
        return use.user->kind() == c10::aten::is_floating_point;
    });
}

} // namespace moduscope::torchscript
