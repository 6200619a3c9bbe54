#include "model/formats/pt2/writer.h"

#include "model/core/network.h"
#include "model/formats/pt2/nodes.h"

#include <ATen/core/Tensor.h>
#include <caffe2/serialize/inline_container.h>

namespace moduscope::pt2 {
namespace {

using caffe2::serialize::PyTorchStreamWriter;

/// One of the two folders of raw storages, with its table.
class Store {
public:
    Store(PyTorchStreamWriter& writer, const Archive& archive, std::string name, std::string prefix)
        : m_writer(writer)
        , m_archive(archive)
        , m_name(std::move(name))
        , m_prefix(std::move(prefix))
    {
    }

    /// Tensors that share a storage share a file, which is how Python finds them tied.
    void add(const std::string& name, const TensorEntry& entry)
    {
        const at::Tensor& tensor = entry.value.torch();
        const auto [file, isNew] = m_files.emplace(tensor.storage().unsafeGetStorageImpl(),
                                                   concat(m_prefix, m_files.size()));
        if (isNew) {
            m_writer.writeRecord(concat("data/", m_name, '/', file->second),
                                 tensor.storage().data(), tensor.storage().nbytes());
        }
        Json meta = metaOf(tensor);
        meta["requires_grad"] = entry.requiresGrad;
        if (const auto device = m_archive.devices.find(name); device != m_archive.devices.end())
            meta["device"] = device->second;
        m_config[name] = {{"path_name", file->second},
                          {"is_param", entry.isParameter()},
                          {"use_pickle", false},
                          {"tensor_meta", meta}};
    }

    void finish()
    {
        const std::string text = jsonText(OrderedJson{{"config", m_config}});
        m_writer.writeRecord(m_archive.configEntry(m_name), text.data(), text.size());
    }

private:
    PyTorchStreamWriter& m_writer;
    const Archive& m_archive;
    std::string m_name;
    std::string m_prefix;
    std::map<const c10::StorageImpl*, std::string> m_files;
    OrderedJson m_config = OrderedJson::object();
};

} // namespace

void write(const Archive& archive, const Network& network, const ExtraFiles& extraFiles,
           std::ostream& stream)
{
    PyTorchStreamWriter writer([&](const void* bytes, size_t count) {
        stream.write(static_cast<const char*>(bytes), std::streamsize(count));
        return count;
    });
    Store weights(writer, archive, "weights", "weight_");
    Store constants(writer, archive, "constants", "tensor_");

    Json model = archive.model;
    Json& graph = model.at("graph_module").at("graph");
    Json& specs = model.at("graph_module").at("signature").at("input_specs");
    for (size_t i = 0; i < specs.size();) {
        const auto [kind, spec] = untag(specs[i]);
        if (kind == "parameter" || kind == "buffer") {
            const auto name = spec.at(kind + "_name").get<std::string>();
            const auto value = spec.at("arg").at("name").get<std::string>();
            const auto id = network.outline().findTensor(name);
            if (!id) { // it left the model with the module that owned it
                graph.at("tensor_values").erase(value);
                graph.at("inputs").erase(i);
                specs.erase(i);
                continue;
            }
            graph.at("tensor_values").at(value)["requires_grad"] = network.tensor(*id).requiresGrad;
            (spec.value("persistent", true) ? weights : constants).add(name, network.tensor(*id));
        }
        ++i;
    }
    for (const auto& [name, tensor] : archive.constants)
        constants.add(name, {tensor, TensorKind::Buffer});
    weights.finish();
    constants.finish();

    std::ranges::for_each(graph.at("nodes"), removeMarks);
    std::map<std::string, std::string> entries = archive.otherEntries;
    entries[archive.modelEntry()] = jsonText(model);
    for (const auto& [name, content] : extraFiles)
        entries["extra/" + name] = content;
    for (const auto& [name, content] : entries)
        writer.writeRecord(name, content.data(), content.size());
    writer.writeEndOfFile();
}

} // namespace moduscope::pt2
