#include "model/formats/torchscript/reader.h"

#include "model/core/torch_types.h"
#include "model/formats/operator_policy.h"
#include "model/formats/torchscript/arguments.h"
#include "model/formats/torchscript/flatten.h"
#include "model/formats/torchscript/loader.h"
#include "model/formats/torchscript/nodes.h"
#include "model/formats/torchscript/objects.h"
#include "model/formats/torchscript/script_program.h"
#include "model/graph/provenance.h"
#include "model/runtime/run_support.h"

#include <ATen/ops/zeros.h>
#include <caffe2/serialize/inline_container.h>
#include <torch/csrc/jit/serialization/import_read.h>

namespace moduscope::torchscript {
namespace {

/// These are written into the code without their values.
bool hasMkldnnConstants(const ZipReader& archive)
{
    return std::ranges::any_of(archive.names(), [&](const std::string& name) {
        return name.starts_with("code/") && name.ends_with(".py")
            && archive.read(name).find("ConstantMKLDNNTensor") != std::string::npos;
    });
}

jit::Module load(const ModelSource& source)
{
    try {
        return loadGuarded(source);
    } catch (const std::exception& exception) {
        source.progress.throwIfCancelled();
        constexpr std::string_view unknown = "Unknown builtin op: ";
        const Error error = toError(exception);
        std::string_view cause = error.what();
        // Classes and signatures of extensions, and of other versions of PyTorch.
        const auto mentions = [&](std::string_view part) { return cause.find(part) != cause.npos; };
        if (hasMkldnnConstants(source.archive))
            fail("it was saved after torch.jit.optimize_for_inference, which PyTorch cannot load "
                 "again; save the model before that call");
        if (mentions("torch.classes") || mentions("Arguments for call are not valid")
            || mentions("maximum supported"))
            throw CannotCompile(concat("LibTorch cannot load its code: ",
                                       cause.substr(0, cause.find_last_not_of(".:") + 1)),
                                error.details());
        if (!cause.starts_with(unknown))
            throw Error(concat("the TorchScript archive cannot be read: ", cause), error.details());
        cause.remove_prefix(unknown.size());
        const std::string_view name = cause.substr(0, cause.rfind('.'));
        if (reachesOutside(name))
            fail("refused: its code uses the operator ", name,
                 ", which reaches files or other processes");
        throw CannotCompile(concat("unknown operator ", name, ": it is not part of LibTorch"),
                            error.details());
    }
}

std::vector<c10::IValue> readTracedInputs(const ModelSource& source)
{
    if (!source.archive.contains("traced_inputs.pkl"))
        return {};
    try {
        caffe2::serialize::PyTorchStreamReader reader(source.path.string());
        const c10::IValue byMethod =
            jit::readArchiveAndTensors("traced_inputs", "", "traced_inputs/", std::nullopt,
                                       std::nullopt, at::Device(at::kCPU), reader);
        // Their values are not saved, and the tensors read have no memory behind them.
        const auto standIn = [](const at::Tensor& tensor) {
            checkInputShape(tensor.sizes().vec());
            return at::zeros({}, tensor.scalar_type()).expand(tensor.sizes());
        };
        tensorsIn(byMethod); // which refuses a list that contains itself
        return copyWithTensors(byMethod.toGenericDict().at("forward"), standIn).toListRef().vec();
    } catch (const std::exception&) {
        return {}; // the model runs without them, like a scripted one
    }
}

void fillTree(const c10::ivalue::Object& object, const std::string& path, Archive& archive,
              TreeBuilder& tree)
{
    const c10::ClassTypePtr type = object.type();
    tree.addModule(path, qualifiedTypeOf(*type));
    std::vector<Setting> constants;
    for (size_t i = 0; i < type->numConstants(); ++i) {
        if (const auto text = settingText(type->getConstant(i)))
            constants.push_back({type->getConstantName(i), *text});
    }
    std::ranges::sort(constants, {}, &Setting::name); // they are saved in no fixed order
    if (!constants.empty())
        tree.describeModule(path, qualifiedTypeOf(*type), std::move(constants));
    for (size_t slot = 0; slot < type->numAttributes(); ++slot) {
        const c10::IValue& value = object.getSlot(slot);
        const std::string name = joinPath(path, type->getAttributeName(slot));
        if (value.isModule()) {
            fillTree(value.toObjectRef(), name, archive, tree);
        } else if (value.isTensor() && value.toTensor().defined()
                   && (type->is_parameter(slot) || type->is_buffer(slot))) {
            const at::Tensor& tensor = value.toTensor();
            const bool isParameter = type->is_parameter(slot);
            archive.tensorNames.emplace(viewIdentity(tensor), name);
            tree.addTensor(name,
                           {Tensor(tensor.detach()),
                            isParameter ? TensorKind::Parameter : TensorKind::Buffer,
                            isParameter && tensor.requires_grad()});
        }
    }
}

/// Whether the archive has weights that are not parameters: constants, or packed by quantisation.
bool hidesWeights(const ZipReader& archive, const TreeBuilder& tree)
{
    const auto isConstant = [](const std::string& name) { return name.starts_with("constants/"); };
    return archive.read("data.pkl").find("torch.classes.quantized") != std::string::npos
        || (!tree.hasTensors() && std::ranges::any_of(archive.names(), isConstant));
}

} // namespace

std::shared_ptr<const Program> read(const ModelSource& source, TreeBuilder& tree, Origin& origin)
{
    origin.format = Format::TorchScript;
    // LibTorch ignores checksums, and would load damaged weights without a word.
    int64_t done = 0;
    for (const std::string& name : source.archive.names()) {
        source.progress.advance(done++, std::ssize(source.archive.names()));
        source.archive.verify(name);
    }
    auto archive = std::make_shared<Archive>();
    archive->module = archive->original = load(source);
    archive->tracedInputs = readTracedInputs(source);
    archive->extraFiles = source.extraFiles;
    source.progress.throwIfCancelled();
    fillTree(*archive->module._ivalue(), {}, *archive, tree);

    origin.hidesWeights = hidesWeights(source.archive, tree);
    // Freezing removes even the `training` attribute.
    if (archive->tensorNames.empty() && !archive->module.hasattr("training")) {
        origin.warnings.emplace_back(
            "torch.jit.freeze or mobile optimisation has turned the weights into "
            "constants, so there is nothing to freeze or unfreeze.");
    }
    if (!archive->module.find_method("forward")) {
        archive->listing.addCall({}, 0);
        archive->listing.obstacle = "it has no forward method";
        return makeProgram(std::move(archive));
    }

    FlatGraph flat = flattenForListing(*archive);
    archive->listing = std::move(flat.listing);
    archive->locations = std::move(flat.locations);
    archive->sites = std::move(flat.sites);
    archive->borrowed = std::move(flat.borrowed);
    describeArguments(*archive);
    return makeProgram(std::move(archive));
}

} // namespace moduscope::torchscript
