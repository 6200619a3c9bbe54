#include "model/formats/pt2/reader.h"

#include "model/core/torch_types.h"
#include "model/formats/pt2/exported_program.h"
#include "model/formats/pt2/signature.h"
#include "model/formats/pt2/sites.h"
#include "model/formats/pt2/sources.h"
#include "model/formats/pt2/weight_uses.h"
#include "model/formats/weights/storage.h"

#include <ATen/ops/empty.h>
#include <ATen/ops/empty_strided.h>

namespace moduscope::pt2 {
namespace {

constexpr int schemaMajor = 8;

struct StoredTensor {
    Tensor value;
    bool requiresGrad = false;
};
using StoredTensors = std::map<std::string, StoredTensor>;

std::string findModel(const ZipReader& zip, Origin& origin)
{
    Strings names;
    bool hasNativeCode = false;
    for (const std::string& entry : zip.names()) {
        if (entry.starts_with("models/") && entry.ends_with(".json"))
            names.push_back(std::filesystem::path(entry).stem());
        hasNativeCode = hasNativeCode || entry.starts_with("data/aotinductor/");
    }
    if (names.empty() && hasNativeCode) {
        fail("this AOTInductor package holds native code and no graph, and that code is never "
             "loaded. Save the model with torch.export.save");
    }
    if (names.empty())
        fail("the archive is incomplete: it holds no model");
    std::string chosen = zip.contains("models/model.json") ? "model" : names.front();
    if (names.size() > 1 || hasNativeCode) {
        origin.warnings.push_back(concat("The archive holds more than the model ", inQuotes(chosen),
                                         ". Only that one is shown and exported."));
    }
    return chosen;
}

Shape integersOf(const Json& symbolic)
{
    Shape values;
    for (const Json& value : symbolic)
        values.push_back(value.at("as_int").get<int64_t>());
    return values;
}

at::Tensor viewOf(const at::Tensor& bytes, const Json& meta)
{
    const at::ScalarType type = scalarTypeOf(meta.at("dtype"));
    const Shape sizes = integersOf(meta.at("sizes"));
    if (bytes.numel() == 0 && std::ranges::count(sizes, 0) > 0)
        return at::empty_strided(sizes, weights::checkedStrides(0, type, sizes, {}, 0), type);
    if (bytes.numel() == 0)
        fail("it has no values, as happens when a model is exported from meta or fake tensors");
    const auto offset = meta.at("storage_offset").at("as_int").get<int64_t>();
    const Shape strides =
        weights::checkedStrides(bytes.numel(), type, sizes, integersOf(meta.at("strides")), offset);
    return bytes.view(type).as_strided(sizes, strides, offset);
}

void readStore(const ModelSource& source, std::string_view store, Archive& archive,
               StoredTensors& tensors)
{

    const Json config =
        parseJson<Json>(source.archive.read(archive.configEntry(store))).at("config");

    std::map<std::string, at::Tensor> storages;
    int64_t done = 0;
    for (const auto& item : config.items()) {
        source.progress.advance(done++, std::ssize(config));
        inContext(concat("the tensor ", item.key()), [&] {
            const Json& payload = item.value();
            if (payload.at("use_pickle").get<bool>())
                fail("it is a pickled Python object, which only Python can load");
            const auto name = payload.at("path_name").get<std::string>();
            at::Tensor& bytes = storages[name];
            if (!bytes.defined()) {
                ZipReader::Entry entry = source.archive.open(concat("data/", store, '/', name));
                bytes = at::empty({int64_t(entry.size())}, at::kByte);
                entry.read({static_cast<char*>(bytes.data_ptr()), entry.size()});
            }
            const Json& meta = payload.at("tensor_meta");
            tensors[item.key()] = {Tensor(viewOf(bytes, meta)),
                                   meta.at("requires_grad").get<bool>()};
            archive.devices[item.key()] = meta.at("device");
        });
    }
}

void fillTree(Archive& archive, StoredTensors stored, TreeBuilder& tree)
{
    const Json& graphModule = archive.model.at("graph_module");
    for (const Json& entry : listAt(graphModule, "module_call_graph")) {
        // "fc@1" stands for a second call of fc.
        if (const auto path = entry.at("fqn").get<std::string>(); path.find('@') == path.npos)
            tree.addModule(path);
    }
    for (const Json& spec : listAt(graphModule.at("signature"), "input_specs")) {
        const auto [kind, value] = untag(spec);
        if (kind != "parameter" && kind != "buffer" && kind != "tensor_constant")
            continue;
        const auto name = value.at(kind + "_name").get<std::string>();
        const auto found = stored.find(name);
        if (found == stored.end())
            fail("the archive is incomplete: it has no values for ", name);
        if (kind == "tensor_constant")
            continue;
        const bool isParameter = kind == "parameter";
        tree.addTensor(name,
                       {.value = found->second.value,
                        .kind = isParameter ? TensorKind::Parameter : TensorKind::Buffer,
                        .requiresGrad = isParameter && found->second.requiresGrad,
                        .persistent = value.value("persistent", true)});
        stored.erase(found);
    }
    for (auto& [name, tensor] : stored)
        archive.constants.emplace(name, std::move(tensor.value));
}

} // namespace

std::shared_ptr<const Program> read(const ModelSource& source, TreeBuilder& tree, Origin& origin)
{
    origin.format = Format::Pt2;
    const ZipReader& zip = source.archive;
    if (zip.contains("byteorder") && zip.read("byteorder") != "little")
        fail("it was saved on a big-endian machine");

    auto archive = std::make_shared<Archive>();
    archive->name = findModel(zip, origin);
    archive->extraFiles = source.extraFiles;
    for (const std::string& name :
         Strings{"archive_format", "archive_version", archive->sampleEntry()}) {
        if (zip.contains(name))
            archive->otherEntries[name] = zip.read(name);
    }

    StoredTensors stored;
    readStore(source, "weights", *archive, stored);
    readStore(source, "constants", *archive, stored);
    for (const auto& [name, value] : source.supplied)
        stored[name] = {value};

    const std::string text = zip.read(archive->modelEntry());
    return inContext("its graph cannot be read", [&] {
        archive->model = parseJson<Json>(text);
        if (const Json& major = archive->model.at("schema_version").at("major");
            major != schemaMajor)
            fail("it has schema version ", major, ", and only version ", schemaMajor, " is known");
        listSites(archive->model.at("graph_module"), archive->listing);
        std::map<std::string, std::string> views;
        for (const auto& [name, tensor] : stored)
            views[name] = viewIdentity(tensor.value.torch());
        attributeWeights(archive->model.at("graph_module"), views, archive->listing);
        noteSources(archive->model.at("graph_module"), archive->listing);
        archive->listing.inputs = readInputs(*archive);
        fillTree(*archive, std::move(stored), tree);
        return makeProgram(std::move(archive));
    });
}

} // namespace moduscope::pt2
