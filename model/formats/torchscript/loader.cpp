#include "model/formats/torchscript/loader.h"

#include "model/base/limits.h"
#include "model/base/stop_scope.h"
#include "model/core/torch_types.h"
#include "model/formats/operator_policy.h"
#include "model/formats/torchscript/debug_records.h"
#include "model/formats/torchscript/defaults.h"
#include "model/formats/torchscript/guard.h"
#include "model/formats/vision_operators.h"
#include "model/formats/weights/storage.h"

#include <caffe2/serialize/inline_container.h>
#include <torch/csrc/jit/operator_upgraders/upgraders_entry.h>
#include <torch/csrc/jit/runtime/operator.h>
#include <torch/csrc/jit/runtime/print_handler.h>
#include <torch/csrc/jit/serialization/import.h>
#include <torch/csrc/jit/serialization/import_read.h>
#include <torch/csrc/jit/serialization/import_source.h>
#include <torch/custom_class.h>

namespace moduscope::torchscript {
namespace {

/// For the whole process, as there is one registry. Searching the code would not do: it has many
/// ways to spell a name, and the compiler already runs the defaults of arguments.
void withdrawOperators()
{
    for (const std::shared_ptr<jit::Operator>& op : jit::getAllOperators()) {
        if (reachesOutside(op->schema().name()))
            jit::deregisterOperator(op->schema());
    }
    for (const c10::FunctionSchema& method : torch::customClassSchemasForBCCheck()) {
        const auto type = method.arguments().empty()
            ? nullptr
            : method.arguments().front().type()->cast<c10::ClassType>();
        if (type && type->findMethod(method.name()) != nullptr
            && isOutsideClass(type->name().value().qualifiedName()))
            type->unsafeRemoveMethod(method.name());
    }
    // Standard output is for results.
    jit::setPrintHandler([](const std::string& /*text*/) {});
}

/// The file `code/a/b.py` declares what is in `a.b`.
std::shared_ptr<jit::Source> findCode(const ModelSource& source, const std::string& package)
{
    source.progress.throwIfCancelled();
    const std::string entry = concat("code/", join(split(package, '.'), "/"), ".py");
    if (!source.archive.contains(entry))
        return nullptr;
    const std::string records = entry + ".debug_pkl";
    return std::make_shared<jit::Source>(source.archive.read(entry), entry, 1,
                                         source.archive.contains(records)
                                             ? readDebugRecords(source.archive.read(records))
                                             : nullptr);
}

void checkTensor(const at::Tensor& tensor)
{
    if (lacksValues(tensor))
        fail("the archive is incomplete: a tensor has no values");
    // Some quantised types have several values in a byte.
    if (tensor.has_storage() && tensor.layout() == at::kStrided && !tensor.is_nested()
        && tensor.scalar_type() != at::kQUInt4x2 && tensor.scalar_type() != at::kQUInt2x4) {
        inContext("a tensor", [&] {
            weights::checkedStrides(int64_t(tensor.storage().nbytes()), tensor.scalar_type(),
                                    tensor.sizes(), tensor.strides(), tensor.storage_offset());
        });
    }
}

void checkValues(const c10::IValue& value, int depth, Allowance& count)
{
    count.spend();
    if (depth > limit::depth)
        fail("its attributes are nested more than ", limit::depth, " deep");
    const auto checkAll = [&](c10::ArrayRef<c10::IValue> members) {
        for (const c10::IValue& member : members)
            checkValues(member, depth + 1, count);
    };
    if (value.isTensor() && value.toTensor().defined()) {
        checkTensor(value.toTensor());
    } else if (value.isTuple()) {
        checkAll(value.toTupleRef().elements());
    } else if (value.isList()) {
        checkAll(value.toListRef());
    } else if (value.isObject()) {
        checkAll(value.toObjectRef().slots());
    } else if (value.isGenericDict()) {
        for (const auto& entry : value.toGenericDict())
            checkAll({entry.key(), entry.value()});
    }
}

/// Throws Error for a value that contains itself, is too large to copy, or has a tensor that
/// reaches outside its storage. LibTorch's unpickler makes all of those.
void checkValues(const c10::IValue& value)
{
    Allowance count(limit::pickleValues, "values in its attributes");
    checkValues(value, 0, count);
}

} // namespace

jit::Module loadGuarded(const ModelSource& source)
{
    static std::once_flag once;
    std::call_once(once, withdrawOperators);
    jit::populate_upgraders_graph_map();
    const StopScope stoppable(source.progress);
    const c10::AutoGradMode restored(c10::GradMode::is_enabled()); // a script can switch it

    caffe2::serialize::PyTorchStreamReader reader(source.path.string());
    const auto unit = std::make_shared<GuardedUnit>();
    std::vector<c10::IValue> constants;
    const auto findCheckedCode = [&](const std::string& package) {
        std::shared_ptr<jit::Source> code = findCode(source, package);
        if (code && code->text_str().str().find("ops.torchvision.") != std::string::npos
            && !loadVisionOperators().empty())
            fail(loadVisionOperators());
        if (code)
            checkDefaults(code, std::bind_front(findCode, std::cref(source)));
        return code;
    };
    const jit::SourceImporter importer(unit, &constants, findCheckedCode, reader.version());
    const auto findType = [&](const c10::QualifiedName& name) {
        c10::TypePtr type = importer.loadType(name);
        if (!type)
            fail("its code has no class ", name.qualifiedName());
        unit->guardNewMethods();
        return c10::StrongTypePtr(unit, std::move(type));
    };
    const auto makeObject = [](const c10::StrongTypePtr& type, c10::IValue state) {
        // Otherwise they are checked with the rest, and not once more for each ancestor.
        if (type.type_->expectRef<c10::ClassType>().findMethod("__setstate__") != nullptr)
            checkValues(state);
        return jit::ObjLoaderFunc(type, std::move(state));
    };
    const auto read = [&](const std::string& name) {
        c10::IValue value = jit::readArchiveAndTensors(name, "", "", findType, makeObject,
                                                       at::Device(at::kCPU), reader);
        checkValues(value);
        return value;
    };
    constants = read("constants").toTupleRef().elements().vec();
    const c10::IValue root = read("data");
    if (!root.isModule())
        fail("it holds no module");
    return {root.toObject()};
}

} // namespace moduscope::torchscript
